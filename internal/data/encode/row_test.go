package encode

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

func (r *Row) spread(e *Encoding) [][]float64 {
	if e.Sparse {
		return spread(nil, &rows.Block{N: 1, Cols: e.Width(), Starts: []int{0, len(r.Index)}, Index: r.Index, Values: r.Values})
	}
	return [][]float64{r.X}
}

func byName(lines []string, i int) map[string]string {
	values, cells := map[string]string{}, strings.Split(lines[i+1], "|")
	for f, heading := range strings.Split(lines[0], "|") {
		values[strings.Split(heading, ":")[0]] = cells[f]
	}
	return values
}

func TestRowsEqualTheTable(t *testing.T) {
	for _, text := range []bool{false, true} {
		lines := messy(200, text)
		e, test := must(Learn(ctx, tab(lines[:80]...), Options{DropFirst: true})), tab(lines...)
		var all sync.WaitGroup
		for range 3 {
			all.Go(func() {
				var row Row
				flags := flagsOf(e, test)
				for i, x := range applied(e, test, false) {
					must(0, e.Strings(&row, byName(lines, i)))
					want(t, fmt.Sprint(row.spread(e)[0], row.Flags), fmt.Sprint(x, flags[i]))
				}
			})
		}
		all.Wait()
	}
}

func TestRowsAllocateNothing(t *testing.T) {
	e := must(Learn(ctx, tab(messy(100, true)...), Options{DropFirst: true}))
	plain := must(Learn(ctx, must(table.New(numeric(10, 3))), Options{}))
	texts := map[string]string{"AGE": "1,234.5", "city": " CITY1", "member": "Yes", "joined": "March 4, 2020 10:30", "note": "Word1 and É word1"}
	values := map[string]any{"age": 3, "city": "nowhere", "member": true, "joined": time.Now(), "note": nil}
	unnamed, numbers, index := map[string]string{"x1": "1", "x2": "NA", "x3": "3"}, x{1, nan, 3}, []int32{2, 0, 1}
	var row Row
	want(t, testing.AllocsPerRun(10, func() {
		must(0, e.Strings(&row, texts))
		must(0, e.Values(&row, values))
		must(0, plain.Strings(&row, unnamed))
		must(0, plain.Numbers(&row, numbers))
		must(0, plain.SparseNumbers(&row, index, numbers))
	}), 0)
}

func TestRowsOfNumbers(t *testing.T) {
	e := must(Learn(ctx, tab("same|a|rank:c|on:b", "1|2|1|yes", "1||2|no", "1|4|2|no"), free))
	var row Row
	for _, values := range []x{{nan, 2, 1}, {9, nan, 2, 1}} {
		must(0, e.Numbers(&row, values))
		wantRows(t, row.spread(e), x{3, 0, 1, 1, 1})
	}
	must(0, e.Values(&row, map[string]any{"a": json.Number("1.5"), "rank": uint8(1), "on": false}))
	wantRows(t, row.spread(e), x{1.5, 1, 0, 0, 0})
	wantError(t, e.Numbers(&row, x{1}), "has 1 values, but the model takes 3")
	wantError(t, e.Numbers(&row, x{math.Inf(-1), 1, 1}), `column "a": "-Inf" is not a finite number`)
	wantError(t, e.SparseNumbers(&row, nil, nil), "not plain numbers")
	wantError(t, e.Strings(&row, map[string]string{"a": "1"}), `no value named "rank"`)
	wantError(t, e.Strings(&row, map[string]string{"a": "one"}), `column "a": "one"`)
	wantError(t, e.Values(&row, map[string]any{"a": time.Now()}), `column "a"`, "time.Time")
	wantError(t, must(Learn(ctx, tab("c:c", "a", "b"), free)).Numbers(&row, x{0}), "raw values by name")

	e = must(Learn(ctx, libsvm(1, 3, []int32{0}, 1), free))
	must(0, e.SparseNumbers(&row, []int32{7, 2}, x{1, 5}))
	wantRows(t, row.spread(e), x{0, 0, 5})
	want(t, row.Flags, Unseen)
	wantError(t, e.SparseNumbers(&row, []int32{2, 0, 2}, x{1, 1, 1}), "index 2 is given twice")
	wantError(t, e.SparseNumbers(&row, []int32{-1}, x{1}), "index -1 is outside")
}

func BenchmarkRow(b *testing.B) {
	lines := messy(100, false)
	e, values := must(Learn(ctx, tab(lines...), Options{})), byName(lines, 1)
	s, c := numeric(10, 30)
	plain := must(Learn(ctx, must(table.New(s, c)), Options{}))
	var row Row
	b.Run("strings", func(b *testing.B) {
		for b.Loop() {
			must(0, e.Strings(&row, values))
		}
	})
	b.Run("numbers", func(b *testing.B) {
		for b.Loop() {
			must(0, plain.Numbers(&row, c.F64[:30]))
		}
	})
}
