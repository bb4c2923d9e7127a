package table

import (
	"math"
	"sync"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/cpu/team"
)

// A tally gathers Stats piece by piece. Its cuts depend on the data alone, so its
// bits do not depend on the number of cores.
type tally struct {
	Stats
	known      *Stats // has all but the target already
	categories []int
	labels     labelTally
	parts      []part
	infinite   bool
}

// A part is the sum over one task's rows.
type part struct {
	columns        []ColumnStats
	gaps, infinite bool
}

func newTally(s *Schema, known *Stats) *tally {
	t := &tally{Stats: Stats{Schema: s}, known: known}
	t.labels.target = s.Target
	if known != nil || s.Sparse {
		return t
	}
	t.Columns = make([]ColumnStats, s.Width)
	for j, c := range s.Columns {
		if c.Kind == Category {
			if t.Levels == nil {
				t.Levels = map[int][]float64{}
			}
			t.categories, t.Levels[j] = append(t.categories, j), make([]float64, len(c.Levels))
		}
	}
	return t
}

func (t *tally) finish() *Stats {
	s := t.Stats
	if t.known != nil {
		s = *t.known
	}
	s.Target = t.labels.finish()
	return &s
}

func (t *tally) add(p Piece) {
	if t.known != nil {
		t.labels.add(p)
		return
	}
	n, width, tasks, workers := p.N, t.Schema.Width, 0, 1
	if !t.Schema.Sparse && width > 0 {
		tasks = max(min(n/256, n*width>>16, 64), 1)
	}
	if tasks > 1 {
		workers = team.Size()
	}
	t.parts = Resize(t.parts, tasks)
	team.Run(team.Func(func(_, task int) {
		switch task {
		case 0:
			t.addRows(p)
			t.labels.add(p)
		case 1:
			t.addLevels(p)
			t.addSerials(p)
		default:
			task -= 2
			t.parts[task].sum(p, team.Boundary(n, task, tasks), team.Boundary(n, task+1, tasks), width)
		}
	}), tasks+2, workers)
	for _, part := range t.parts {
		t.Gaps, t.infinite = t.Gaps || part.gaps, t.infinite || part.infinite
		for j, c := range part.columns {
			t.Columns[j].merge(c)
		}
	}
}

func (t *tally) addRows(p Piece) {
	n := p.N
	t.Rows += n
	if p.W == nil {
		t.Counted += n
		t.Weight += float64(n)
	} else {
		for r := range n {
			if w := p.W[p.Stored(r)]; w > 0 {
				t.Counted++
				t.Weight += w
			}
		}
	}
	t.Nonzeros += p.Shape().Nonzeros
}

func (t *tally) addLevels(p Piece) {
	if t.categories == nil {
		return
	}
	weights := make([][]float64, len(t.categories))
	for k, j := range t.categories {
		weights[k] = t.Levels[j]
	}
	for r := range p.N {
		i := p.Stored(r)
		for k, j := range t.categories {
			if code := p.Cell(i, j); !math.IsNaN(code) {
				weights[k][int(code)] += p.Weight(i)
			}
		}
	}
}

// A tile is a few rows of cells, small enough to stay in the cache.
type tile struct {
	cells, weights, sums, long []float64
	pick                       []int32
	product                    kernel.Scratch
}

var tiles = sync.Pool{New: func() any { return new(tile) }}

// sum adds up the piece's rows from lo to hi. Column sums come from vector code,
// and only a column whose sum is not finite is looked at cell by cell.
func (a *part) sum(p Piece, lo, hi, width int) {
	*a = part{columns: Resize(a.columns, width)}
	clear(a.columns)
	t := tiles.Get().(*tile)
	defer tiles.Put(t)
	t.sums = Resize(t.sums, width)
	for step := min(max(16384/width, 16), 2048) &^ (streams - 1); lo < hi; lo += step {
		n := min(step, hi-lo)
		cells, weights, total := t.load(p, lo, n, width)
		if weights == nil {
			t.fold(cells, n, width)
		} else {
			row := func(data []float64, rows, cols int) kernel.Matrix[float64] {
				return kernel.Matrix[float64]{Data: data, Rows: rows, Cols: cols, RowStride: cols, ColStride: 1}
			}
			kernel.MatMul(row(t.sums, 1, width), row(weights, 1, n), row(cells, n, width), false, &t.product)
		}
		for j, sum := range t.sums {
			c := &a.columns[j]
			if sum-sum != 0 {
				a.addCells(c, cells[j:], width, weights)
				continue
			}
			c.compare(cells[j:], width, weights)
			c.Sum += sum
			c.Present += total
		}
	}
}

// streams is how many runs of memory are read side by side. Going down the columns
// of a whole tile would be more than the processor can fetch ahead.
const streams = 8

func (t *tile) fold(cells []float64, n, width int) {
	if n%streams == 0 {
		n /= streams
		t.long = Resize(t.long, n*width)
		kernel.Fold(kernel.Add, t.long, cells, streams)
		cells = t.long
	}
	kernel.Fold(kernel.Add, t.sums, cells, n)
}

func (t *tile) load(p Piece, lo, n, width int) (cells, weights []float64, total float64) {
	if p.Pick == nil && p.W == nil && p.F32 == nil && p.Stride == width {
		return p.F64[lo*width:][:n*width], nil, float64(n)
	}
	t.pick, t.cells, t.weights = Resize(t.pick, n), Resize(t.cells, n*width), Resize(t.weights, n)
	for r := range n {
		i := p.Stored(lo + r)
		t.pick[r], t.weights[r] = int32(i), p.Weight(i)
		total += t.weights[r]
	}
	if p.F32 != nil {
		kernel.GatherRows(t.cells, p.F32, p.Stride, width, t.pick)
	} else {
		kernel.GatherRows(t.cells, p.F64, p.Stride, width, t.pick)
	}
	if p.W == nil {
		return t.cells, nil, total
	}
	return t.cells, t.weights, total
}

// compare sets Value and Varies from every stride-th cell, before those are added.
func (c *ColumnStats) compare(cells []float64, stride int, weights []float64) {
	seen := c.Present > 0
	for r, at := 0, 0; !c.Varies && at < len(cells); r, at = r+1, at+stride {
		switch v := cells[at]; {
		case seen && v == c.Value, math.IsNaN(v), weights != nil && weights[r] == 0:
		case seen:
			c.Varies = true
		default:
			c.Value, seen = v, true
		}
	}
}

func (a *part) addCells(c *ColumnStats, cells []float64, stride int, weights []float64) {
	c.compare(cells, stride, weights)
	sum, present := 0.0, 0.0
	for r, at := 0, 0; at < len(cells); r, at = r+1, at+stride {
		v, w := cells[at], 1.0
		if weights != nil {
			w = weights[r]
		}
		if v-v == 0 {
			sum, present = sum+w*v, present+w
		} else {
			a.gaps, a.infinite = true, a.infinite || infinite(v)
			c.Missing += w
		}
	}
	c.Sum += sum
	c.Present += present
}
