package encode

import (
	"fmt"
	"strings"
	"testing"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/testfile"
)

func read(t *testing.T, name string, o data.Options) *table.Table {
	ds := must(data.ReadFile(testfile.External(t, name), o))
	t.Cleanup(func() { ds.Close() })
	return (*table.Table)(ds)
}

func TestRealFiles(t *testing.T) {
	for _, c := range []struct {
		file, target, test, leftOut string
	}{
		{"messy/titanic.csv", "Survived", "", "PassengerId Name Ticket"},
		{"messy/penguins.csv", "species", "", ""},
		{"messy/bank.csv", "y", "", ""},
		{"messy/german.data", "21", "", ""},
		{"messy/adult.data", "15", "messy/adult.test", ""},
		{"messy/creditcard_sample_891.csv", "Class", "", ""},
		{"classic/vowel.train", "y", "classic/vowel.test", "row.names"},
		{"classic/letter-recognition.data", "1", "", ""},
		{"classic/SAheart.csv", "chd", "", "row.names"},
		{"sparse/a1a", "", "sparse/a1a.t", ""},
	} {
		t.Run(c.file, func(t *testing.T) {
			train := read(t, c.file, data.Options{Target: c.target})
			e := must(Learn(ctx, train, Options{}))
			want(t, e.Validate(), nil)
			var leftOut []string
			for _, column := range train.Schema().Columns {
				if !e.hasInput(column.Name) {
					leftOut = append(leftOut, column.Name)
				}
			}
			want(t, strings.Join(leftOut, " "), c.leftOut)
			reference := applied(e, train, true)
			streamed := read(t, c.file, data.Options{Target: c.target, MaxMemory: 1})
			want(t, streamed.Memory(), nil)
			wantRows(t, applied(must(Learn(ctx, streamed, Options{})), streamed, true), reference...)
			like := data.Options{Schema: (*data.Schema)(table.Seal(e.Schema()))}
			wantRows(t, applied(e, read(t, c.file, like), true), reference...)
			if c.test != "" {
				wantRows(t, applied(e, read(t, c.test, like), false), applied(e, read(t, c.test, data.Options{Target: c.target}), false)...)
			}
			t.Log(e.Width(), e.Sparse, e.Classes, e.Notes)
		})
	}
}

func TestAdultTestLabelsAreUnknown(t *testing.T) {
	e := must(Learn(ctx, read(t, "messy/adult.data", data.Options{Target: "15"}), Options{}))
	_, err := e.Apply(ctx, read(t, "messy/adult.test", data.Options{Schema: (*data.Schema)(table.Seal(e.Schema()))}), true)
	wantError(t, err, `adult.test line 2: unknown label "<=50K."`)
}

// The figures are those of scikit-learn's CountVectorizer. A later message has Chinese characters.
func TestWordsOfRealMessages(t *testing.T) {
	train := read(t, "messy/SMSSpamCollection", data.Options{Target: "1", Text: []string{"2"}})
	first := make([]int, 5400)
	for i := range first {
		first[i] = i
	}
	train = must(train.Subset(first))
	shape := must(must(Learn(ctx, train, Options{})).Apply(ctx, train, true)).Shape()
	want(t, fmt.Sprint(shape.Rows, shape.Cols, shape.Nonzeros), "5400 8570 71961")
}
