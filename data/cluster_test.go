package data

import (
	"fmt"
	"strings"
	"testing"

	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Row i has x = i and is in school i mod 7, so that x tells which cluster a row must have.
func TestClustersReachTheEncodedRows(t *testing.T) {
	const n, schools = 9000, 7
	text, labels, backwards := "x,kind,school,y\n", make([]string, n), make([]int, n/2)
	for i := range n {
		labels[i], backwards[i/2] = fmt.Sprint(100+i%schools), n-1-i
		text += fmt.Sprintf("%d,%c,%s,%d\n", i, 'a'+i%3, labels[i], i%5)
	}
	for _, memory := range []int64{0, 1} {
		for _, features := range [][]string{nil, {"x"}} {
			o := Options{Target: "y", Cluster: "school", Features: features, MaxMemory: memory}
			read := must(Read(strings.NewReader(text), o))
			o.Cluster, o.Ignore = "", []string{"school"}
			given := must(must(Read(strings.NewReader(text), o)).WithClusters(labels))
			for _, ds := range []*Dataset{read, given, must(read.Subset(backwards)), must(given.Subset(backwards))} {
				e := must(encode.Learn(t.Context(), ds.table(), encode.Options{}))
				seen := 0
				must(0, must(e.Apply(t.Context(), ds.table(), true)).Shuffled(t.Context(), 1, func(b *rows.Block) error {
					for r := range b.N {
						if i := b.Stored(r); int(b.Cluster[i]) == int(b.F64[i*b.Stride])%schools {
							seen++
						}
					}
					return nil
				}))
				if s := ds.table().Schema(); seen != ds.Rows() || s.Clusters != schools || s.Width > 2 {
					t.Errorf("%+v: %d of %d rows are in the right one of %d clusters", o, seen, ds.Rows(), s.Clusters)
				}
			}
		}
	}
	_, err := Read(strings.NewReader("x,school,y\n1,a,0\n2,,1\n"), Options{Target: "y", Cluster: "school"})
	if err == nil || !strings.Contains(err.Error(), "line 3: the cluster is missing") {
		t.Errorf("a row in no cluster: got %v", err)
	}
}
