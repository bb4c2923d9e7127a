// Package decode turns values of x back into a data set with the raw columns that
// an encoding reads.
package decode

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
)

const mostCells = 1 << 28

// matrix is x in compressed rows, each in the order of its columns.
type matrix struct {
	starts []int
	index  []int32
	values []float64
}

// Rows makes a data set of n rows. For each, draw adds to the values of x, which start at 0.
// An indicator need not be exactly 0 or 1: the nearest level is taken.
func Rows(e *encode.Encoding, n int, draw func(add func(j int, v float64))) (*data.Dataset, error) {
	sparse := e.Sparse && e.Inputs == nil
	tooMany := fmt.Errorf("%d rows are past the limit of %d cells", n, mostCells)
	if n < 1 {
		return nil, fmt.Errorf("the number of rows is %d; it must be at least 1", n)
	} else if n > mostCells || !sparse && n > mostCells/e.NumInputs() {
		return nil, tooMany
	}
	m, x := matrix{starts: []int{0}}, make([]float64, e.Width())
	for range n {
		start := len(m.index)
		draw(func(j int, v float64) {
			if x[j] == 0 && v != 0 && (!sparse || j < e.NumInputs()) {
				m.index = append(m.index, int32(j))
			}
			x[j] += v
		})
		slices.Sort(m.index[start:])
		for _, j := range m.index[start:] {
			m.values, x[j] = append(m.values, x[j]), 0
		}
		if m.starts = append(m.starts, len(m.index)); len(m.index) > mostCells {
			return nil, tooMany
		}
	}
	if sparse {
		for at := 0; e.Positions != nil && at < len(m.index); at++ {
			m.index[at] = e.Positions[m.index[at]]
		}
		return data.FromCSR(m.starts, m.index, m.values, e.Columns, nil)
	}
	columns := make([]data.Column, e.NumInputs())
	for k := range columns {
		columns[k] = m.column(e, k)
	}
	return data.FromColumns(columns, nil)
}

// span returns the stored values of row i from column lo up to hi.
func (m *matrix) span(i, lo, hi int) ([]int32, []float64) {
	index, values := m.index[m.starts[i]:m.starts[i+1]], m.values[m.starts[i]:]
	from, _ := slices.BinarySearch(index, int32(lo))
	to, _ := slices.BinarySearch(index, int32(hi))
	return index[from:to], values[from:to]
}

func (m *matrix) cell(i, j int) float64 {
	if _, values := m.span(i, j, j+1); len(values) > 0 {
		return values[0]
	}
	return 0
}

func (m *matrix) column(e *encode.Encoding, k int) data.Column {
	in, lo, hi, n := e.Input(k), e.Start(k), e.Start(k+1), len(m.starts)-1
	g, hasGap := slices.BinarySearch(e.Gaps, k)
	missing := func(i int) bool { return hasGap && m.cell(i, e.Start(e.NumInputs())+g) > 0.5 }
	number := func(i int) float64 {
		switch {
		case missing(i):
			return math.NaN()
		case in.GapOnly:
			return e.Mean(k)
		case in.Kind == table.Boolean:
			return math.Round(min(max(m.cell(i, lo), 0), 1))
		}
		return m.cell(i, lo)
	}
	switch in.Kind {
	case table.Category:
		return data.CategoryColumn(in.Name, each(n, func(i int) string {
			if missing(i) {
				return ""
			}
			index, values := m.span(i, lo, hi)
			return nearestLevel(&in, lo, index, values)
		}))
	case table.Text:
		return data.TextColumn(in.Name, each(n, func(i int) string {
			var text strings.Builder
			index, counts := m.span(i, lo, hi)
			for at, j := range index {
				text.WriteString(strings.Repeat(in.Levels[int(j)-lo]+" ", int(min(max(math.Round(counts[at]), 0), 1<<16))))
			}
			return strings.TrimSpace(text.String())
		}))
	case table.Date:
		return data.DateColumn(in.Name, each(n, func(i int) time.Time {
			if missing(i) {
				return time.Time{}
			}
			return time.Unix(int64(math.Round(number(i)*86400)), 0).UTC()
		}))
	case table.Boolean:
		if !slices.Contains(each(n, missing), true) {
			return data.BoolColumn(in.Name, each(n, func(i int) bool { return number(i) == 1 }))
		}
	}
	return data.NumberColumn(in.Name, each(n, number))
}

// nearestLevel returns the level with the largest indicator. A first level that has none takes what the others leave of 1.
func nearestLevel(in *encode.Input, lo int, index []int32, values []float64) string {
	dropped := len(in.Levels) - in.Width()
	level, best, rest := 0, math.Inf(-1), 1.0
	for at, v := range values {
		if rest -= v; v > best {
			level, best = int(index[at])-lo+dropped, v
		}
	}
	if dropped > 0 && rest > best {
		level = 0
	}
	return in.Levels[level]
}

func each[T any](n int, cell func(i int) T) []T {
	cells := make([]T, n)
	for i := range cells {
		cells[i] = cell(i)
	}
	return cells
}
