package table

import (
	"context"
	"errors"
	"maps"
	"math"
	"math/bits"
	"slices"
)

// A SparseSum describes the stored values of one column of a sparse table.
type SparseSum struct {
	Sum     float64 // of weight times value
	Missing float64 // weight
}

// Column describes the column in rows of the given weight.
func (s SparseSum) Column(weight float64) ColumnStats {
	present := max(weight-s.Missing, 0)
	// A sparse column is never left out as constant, so Varies need not be exact.
	return ColumnStats{Sum: s.Sum, Present: present, Missing: s.Missing, Varies: present > 0}
}

// eachStored yields the stored values of each row that has weight.
func (t *Table) eachStored(ctx context.Context, visit func(index []int32, values []float64, weight float64) error) error {
	return t.Each(ctx, func(p Piece) (err error) {
		for r := 0; r < p.N && err == nil; r++ {
			if i := p.Stored(r); p.Weight(i) > 0 {
				err = visit(p.Index[p.Starts[i]:p.Starts[i+1]], p.Values[p.Starts[i]:p.Starts[i+1]], p.Weight(i))
			}
		}
		return err
	})
}

func (t *Table) sparseSums(ctx context.Context) (map[int32]SparseSum, error) {
	sums := map[int32]SparseSum{}
	return sums, t.eachStored(ctx, func(index []int32, values []float64, weight float64) error {
		for k, j := range index {
			s := sums[j]
			if math.IsNaN(values[k]) {
				s.Missing += weight
			} else {
				s.Sum += weight * values[k]
			}
			sums[j] = s
		}
		return nil
	})
}

// Occurring lists the columns of a sparse table that have a stored value. It
// returns nil if there are more than most, or none.
func (t *Table) Occurring(ctx context.Context, most int) (columns []int32, err error) {
	if t.remote != nil {
		if len(t.whole.Sums) > most {
			return nil, nil
		}
		return slices.Sorted(maps.Keys(t.whole.Sums)), nil
	}
	tooMany := errors.New("too many columns occur")
	seen, n := make([]uint64, t.schema.Width/64+1), 0
	err = t.eachStored(ctx, func(index []int32, _ []float64, _ float64) error {
		for _, j := range index {
			n += int(^seen[j/64] >> (j % 64) & 1)
			seen[j/64] |= 1 << (j % 64)
		}
		if n > most {
			return tooMany
		}
		return nil
	})
	if errors.Is(err, tooMany) {
		return nil, nil
	}
	for k, word := range seen {
		for ; word != 0; word &= word - 1 {
			columns = append(columns, int32(64*k+bits.TrailingZeros64(word)))
		}
	}
	return columns, err
}

// mergeSparse lines columns up by their numbers.
func (m *Stats) mergeSparse(a, b *Stats) {
	s := m.Schema
	s.Base = min(a.Schema.Base, b.Schema.Base)
	s.Width = max(a.Schema.Base+a.Schema.Width, b.Schema.Base+b.Schema.Width) - s.Base
	m.Sums = make(map[int32]SparseSum, len(a.Sums))
	for _, shard := range []*Stats{a, b} {
		for j, sum := range shard.Sums {
			j += int32(shard.Schema.Base - s.Base)
			m.Sums[j] = SparseSum{m.Sums[j].Sum + sum.Sum, m.Sums[j].Missing + sum.Missing}
		}
	}
}
