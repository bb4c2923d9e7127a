package encode

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

var (
	ctx = context.Background()
	nan = math.NaN()
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

var kinds = map[string]table.Kind{"c": table.Category, "b": table.Boolean, "d": table.Date, "t": table.Text, "tfidf": table.Text}

// parts reads lines of cells between bars. A heading is a name, or name:kind; y is
// the target and w the weights.
func parts(lines ...string) (*table.Schema, *table.Chunk) {
	s, c := &table.Schema{Named: true}, &table.Chunk{Block: rows.Block{N: len(lines) - 1}, Places: []table.Place{{File: "f.csv", Line: 2}}}
	code := func(levels *[]string, text string) float64 {
		if text == "" {
			return nan
		}
		if !slices.Contains(*levels, text) {
			*levels = append(*levels, text)
		}
		return float64(slices.Index(*levels, text))
	}
	var columns [][]float64
	for f, heading := range strings.Split(lines[0], "|") {
		name, kind, _ := strings.Cut(heading, ":")
		column := table.Column{Name: name, Kind: kinds[kind], TFIDF: kind == "tfidf"}
		var cells []float64
		var texts []string
		for _, line := range lines[1:] {
			text := strings.Split(line, "|")[f]
			v, _ := table.ParseLabel(text)
			switch {
			case column.Kind == table.Text:
				v, texts = 0, append(texts, text)
			case text == "":
			case column.Kind == table.Category:
				v = code(&column.Levels, text)
			case column.Kind == table.Boolean:
				column.Levels = []string{"no", "yes"}
				v = code(&column.Levels, text)
			case column.Kind == table.Date:
				v, _ = table.ParseDate(text, table.AnyOrder, 0)
			}
			cells = append(cells, v)
		}
		switch s.Fields = append(s.Fields, name); name {
		case "y":
			s.Target, c.Y = &table.Target{Name: "y", Levels: column.Levels}, cells
		case "w":
			c.W = cells
		default:
			s.Columns, columns, c.Text = append(s.Columns, column), append(columns, cells), append(c.Text, texts)
		}
	}
	s.Width, c.Stride = len(columns), len(columns)
	for i := range c.N {
		for _, cells := range columns {
			c.F64 = append(c.F64, cells[i])
		}
	}
	return s, c
}

func tab(lines ...string) *table.Table { return must(table.New(parts(lines...))) }

func onDisk(t testing.TB, s *table.Schema, c *table.Chunk) *table.Table {
	cache := must(table.NewCache(t.TempDir()))
	must(0, cache.Append(c))
	disk := must(cache.Finish(s))
	t.Cleanup(func() { disk.Close() })
	return disk
}

// messy has every kind of column, with gaps. Its levels drift, so that parts of it differ.
func messy(n int, text bool) []string {
	rng := rand.New(rand.NewPCG(uint64(n), 0))
	maybe := func(s string) string {
		if rng.IntN(9) == 0 {
			return ""
		}
		return s
	}
	lines := []string{"id|age|city:c|member:b|joined:d|same|y:c"}
	if text {
		lines[0] += "|note:tfidf"
	}
	for i := range n {
		lines = append(lines, fmt.Sprintf("%d|%s|%s|%s|%s|3|%s|word%d and word%d", i+1, maybe(fmt.Sprint(rng.NormFloat64())),
			maybe(fmt.Sprint("city", 4*i/n+rng.IntN(3))), maybe([]string{"yes", "no"}[rng.IntN(2)]),
			maybe(fmt.Sprintf("2020-01-%02d", 1+rng.IntN(28))), []string{"spam", "ham", "eggs"}[rng.IntN(2+2*i/n)], rng.IntN(9), 9*i/n))
	}
	return lines
}

// spread appends a block's rows, each as x and then whichever of Y, W and Offset it has.
func spread(all [][]float64, b *rows.Block) [][]float64 {
	for r := range b.N {
		i, x := b.Stored(r), make([]float64, b.Cols)
		switch {
		case b.Starts != nil:
			for k := b.Starts[i]; k < b.Starts[i+1]; k++ {
				x[b.Index[k]] += b.Values[k]
			}
		case b.F32 != nil:
			for j := range x {
				x[j] = float64(b.F32[i*b.Stride+j])
			}
		default:
			copy(x, b.F64[i*b.Stride:])
		}
		for _, v := range [][]float64{b.Y, b.W, b.Offset} {
			if v != nil {
				x = append(x, v[i])
			}
		}
		all = append(all, x)
	}
	return all
}

func applied(e *Encoding, t *table.Table, labelled bool) (all [][]float64) {
	must(0, must(e.Apply(ctx, t, labelled)).Each(ctx, func(b *rows.Block) error { all = spread(all, b); return nil }))
	return all
}

func flagsOf(e *Encoding, t *table.Table) []Flags {
	all := make([]Flags, t.Rows())
	must(0, e.Each(ctx, t, false, func(first int, _ *rows.Block, flags []Flags) error { copy(all[first:], flags); return nil }))
	return all
}

func wantRows(t *testing.T, got [][]float64, want ...[]float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range want {
		if !slices.EqualFunc(got[i], want[i], func(a, b float64) bool { return math.Abs(a-b) <= 1e-12*max(1, math.Abs(b)) }) {
			t.Fatalf("row %d is %v, want %v", i, got[i], want[i])
		}
	}
}

func terms(e *Encoding) string {
	names := make([]string, e.Width())
	for j := range names {
		names[j] = e.Term(j).Name
	}
	return strings.Join(names, " ")
}

func want[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

type x = []float64

var free = Options{Task: Unsupervised}
