package table

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/data/rows"
)

// check reads a new table once, to refuse bad cells and to learn its statistics.
func (t *Table) check(weighted bool) error {
	if t.schema.Width > MaxSize {
		return fmt.Errorf("%d columns are past the limit of %d", t.schema.Width, MaxSize)
	}
	sum := newTally(t.schema, nil)
	sum.findSerials()
	err := t.Each(context.Background(), func(p Piece) error {
		if err := t.checkVectors(&p.Block, p.First); err != nil {
			return err
		}
		if t.schema.Sparse {
			gaps, err := t.checkSparse(p)
			if err != nil {
				return err
			}
			sum.Gaps = sum.Gaps || gaps
		}
		unweighted := *p.Chunk
		unweighted.W = nil
		if sum.add(Piece{Chunk: &unweighted}); !sum.infinite {
			return nil
		}
		for i := range p.N {
			for j := range t.schema.Width {
				if v := p.Cell(i, j); infinite(v) {
					return t.errInfinite(p.First+i, j, v)
				}
			}
		}
		return nil
	})
	t.whole, t.memo = sum.finish(), new(memo)
	if !weighted {
		t.memo.stats = t.whole
	}
	return err
}

func infinite(v float64) bool { return math.Abs(v) > math.MaxFloat64 }

func (t *Table) errInfinite(row, column int, v float64) error {
	return fmt.Errorf("%s, column %q: the value is infinite (%v); give a finite one, or mark the cell as missing",
		t.Where(row), t.schema.Column(column).Name, v)
}

// checkVectors refuses a bad weight, offset, cluster or target in a block that starts at the given row.
func (t *Table) checkVectors(b *rows.Block, first int) error {
	if i := slices.IndexFunc(b.W, func(w float64) bool { return !(w >= 0) || infinite(w) }); i >= 0 {
		return fmt.Errorf("%s: the weight is %s; a weight must be finite and not negative", t.Where(first+i), describe(b.W[i]))
	}
	if i := slices.IndexFunc(b.Offset, func(v float64) bool { return v-v != 0 }); i >= 0 {
		return fmt.Errorf("%s: the offset is %s; it must be a finite number", t.Where(first+i), describe(b.Offset[i]))
	}
	if i := slices.IndexFunc(b.Cluster, math.IsNaN); i >= 0 {
		return fmt.Errorf("%s: the cluster is missing; every row must be in one", t.Where(first+i))
	}
	if i := slices.IndexFunc(b.Y, infinite); i >= 0 {
		return fmt.Errorf("%s: the target is %v; it must be finite", t.Where(first+i), b.Y[i])
	}
	return nil
}

func describe(v float64) string {
	if math.IsNaN(v) {
		return "missing"
	}
	return fmt.Sprint(v)
}

// checkSparse vouches for what the sparse kernels take on trust.
func (t *Table) checkSparse(p Piece) (gaps bool, err error) {
	tasks := min(len(p.Index)>>16+1, 64, p.N)
	results := make([]struct {
		gaps bool
		err  error
	}, tasks)
	scratch := make([][]int32, team.Size())
	team.Run(team.Func(func(worker, task int) {
		r := &results[task]
		for i, end := team.Boundary(p.N, task, tasks), team.Boundary(p.N, task+1, tasks); i < end && r.err == nil; i++ {
			r.err = t.checkSparseRow(p, i, &r.gaps, &scratch[worker])
		}
	}), tasks, len(scratch))
	for _, r := range results {
		if r.err != nil {
			return false, r.err
		}
		gaps = gaps || r.gaps
	}
	return gaps, nil
}

func (t *Table) checkSparseRow(p Piece, i int, gaps *bool, scratch *[]int32) error {
	lo, hi, width := p.Starts[i], p.Starts[i+1], t.schema.Width
	if lo < 0 || lo > hi || hi > len(p.Index) {
		return fmt.Errorf("%s: it runs from %d to %d, but row starts must ascend from 0 to at most %d", t.Where(p.First+i), lo, hi, len(p.Index))
	}
	index, last, ascending := p.Index[lo:hi], int32(-1), true
	for k, v := range p.Values[lo:hi] {
		j := index[k]
		if j <= last || int(j) >= width || v-v != 0 {
			switch {
			case j < 0 || int(j) >= width:
				return fmt.Errorf("%s: index %d is outside the %d columns, which count from 0", t.Where(p.First+i), j, width)
			case infinite(v):
				return t.errInfinite(p.First+i, int(j), v)
			}
			ascending, *gaps = ascending && j > last, *gaps || math.IsNaN(v)
		}
		last = j
	}
	if ascending {
		return nil
	}
	sorted := append((*scratch)[:0], index...)
	slices.Sort(sorted)
	*scratch = sorted
	for k, j := range sorted[1:] {
		if j == sorted[k] {
			return fmt.Errorf("%s: column %q is given twice; add the values up or keep one", t.Where(p.First+i), t.schema.Column(int(j)).Name)
		}
	}
	return nil
}
