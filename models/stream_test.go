package models_test

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/encode"
	encoded "github.com/expit-go/expit/internal/data/rows"
	stored "github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// longText is longRows as CSV, as they come or sorted by label.
func longText(n int, sorted bool) string {
	x, y := longRows(n)
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	if sorted {
		slices.SortFunc(order, func(i, j int) int { return cmp.Compare(y[i], y[j]) })
	}
	text := []byte("a,b,c,d,y\n")
	for _, i := range order {
		text = fmt.Appendf(text, "%d,%d,%d,%d,%d\n", int(4*x[4*i]), int(4*x[4*i+1]), int(x[4*i+2]), int(x[4*i+3]), int(y[i]))
	}
	return string(text)
}

func TestStreamSortedByLabelTrainsAsWellAsShuffled(t *testing.T) {
	var objective [2]float64
	var least float64
	for k, sorted := range []bool{false, true} {
		// Each small file makes a page of the cache, so few rows make more pages than are shuffled at once.
		lines := slices.Collect(strings.Lines(longText(100_000, sorted)))
		dir, paths := t.TempDir(), []string(nil)
		for part := range slices.Chunk(lines[1:], 200) {
			paths = append(paths, filepath.Join(dir, fmt.Sprint(len(paths))))
			must(0, os.WriteFile(paths[len(paths)-1], []byte(lines[0]+strings.Join(part, "")), 0o600))
		}
		ds := must(data.ReadFiles(t.Context(), paths, data.Options{Target: "y", MaxMemory: 1}))
		defer ds.Close()
		windows := 0
		must(0, (*stored.Table)(ds).Shuffled(t.Context(), 0, func(stored.Piece) error { windows++; return nil }))
		if windows < 4 {
			t.Fatal("the whole file is shuffled at once, which proves nothing")
		}
		sgd := models.Logistic{Optimizer: optimizers.SGD{Rate: 0.02, Batch: 128}, Stop: optimizers.Stop{Steps: 3}}
		objective[k] = must(sgd.Fit(t.Context(), ds)).Report().Objective
		least = must(models.Logistic{}.Fit(t.Context(), ds)).Report().Objective
	}
	t.Logf("after three epochs: shuffled %.1f, sorted %.1f, minimum %.1f", objective[0], objective[1], least)
	near(t, "objective of the shuffled file", objective[0], least, 0.002*least)
	near(t, "objective of the sorted file", objective[1], least, 0.002*least)
}

func TestRowsThatOutgrowMaxMemoryOnceEncodedAreNotHeld(t *testing.T) {
	const rows, room = 4000, 400 << 10 // the table takes 160 kB, and its encoded rows more than the 200 kB that are left to them
	text := longText(rows, true)
	read := func(memory int64) *data.Dataset {
		return must(data.Read(strings.NewReader(text), data.Options{Target: "y", Categorical: []string{"a", "b"}, MaxMemory: memory}))
	}
	roomy, tight := read(math.MaxInt64), read(room)
	table := (*stored.Table)(tight)
	encoding := must(encode.Learn(t.Context(), table, encode.Options{Needs: encode.Needs{Bases: []encode.Request{{Column: "c", Intervals: 9}}}}))
	if _, held := must(encoding.Apply(t.Context(), table, true)).(*encoded.Block); held || table.Memory() == nil {
		t.Fatalf("the table is in memory: %t, and its encoded rows: %t", table.Memory() != nil, held)
	}
	if _, held := must(encoding.Apply(t.Context(), (*stored.Table)(roomy), true)).(*encoded.Block); !held {
		t.Fatal("the encoded rows are not held under the largest limit")
	}
	for name, spec := range map[string]models.Logistic{
		"curves":  {F: layers.Additive()},
		"batches": {Optimizer: optimizers.SGD{Rate: 0.02, Batch: 128}, Stop: optimizers.Stop{Steps: 3}},
	} {
		want := must(spec.Fit(t.Context(), roomy)).Report().Objective
		near(t, name, must(spec.Fit(t.Context(), tight)).Report().Objective, want, 1e-6*want)
	}
}
