package strata

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

// hashes identify rows, so that a model is never tested on a copy of a row that it was trained on.
type hashes struct {
	// Of each row: its even columns, its odd columns, and its target.
	even, odd, target []uint64
	skipped           []bool // columns that no model sees, or nil
}

// scramble is the finaliser of SplitMix64.
func scramble(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (h *hashes) add(b *rows.Block) {
	h.even, h.odd, h.target = slices.Grow(h.even, b.N), slices.Grow(h.odd, b.N), slices.Grow(h.target, b.N)
	index, values := make([]int32, 0, b.Stride), make([]float64, 0, b.Stride)
	for r := range b.N {
		var halves [2]uint64
		i := b.Stored(r)
		// Zeros add nothing, so that dense and sparse rows agree.
		columns, cells := b.Nonzeros(index, values, i)
		for n, j := range columns {
			if cells[n] != 0 && (h.skipped == nil || !h.skipped[j]) {
				halves[j&1] += scramble(math.Float64bits(cells[n]) + uint64(j)*0x9e3779b97f4a7c15)
			}
		}
		if b.Weight(i) == 0 {
			halves[0], halves[1] = scramble(uint64(len(h.even)+1)), scramble(^uint64(len(h.even))) // it is a copy of nothing
		}
		var target uint64
		if b.Y != nil {
			target = scramble(^math.Float64bits(b.Y[i] + 0)) // unlike the first column, or the two could swap
		}
		h.even, h.odd, h.target = append(h.even, halves[0]), append(h.odd, halves[1]), append(h.target, target)
	}
}

// repeatsIn is [hashes.repeats] for a block. Most rows of plain numbers differ within their first few, and need no more reading.
func repeatsIn(b *rows.Block) (originals []int32, frequencyTable bool) {
	const few = 8
	if b.Starts == nil && b.Cols > 2*few {
		first, h := *b, new(hashes)
		first.Cols = few
		h.add(&first)
		if _, pairs := h.group(h.columns); pairs == 0 {
			return nil, false
		}
	}
	h := new(hashes)
	h.add(b)
	return h.repeats()
}

// columns is the key of row i's columns, and row that of those and its target.
func (h *hashes) columns(i int) uint64 { return h.even[i] + h.odd[i] }
func (h *hashes) row(i int) uint64     { return h.columns(i) + h.target[i] }

// group returns each row's first with the same key, and counts the pairs of rows that share one.
func (h *hashes) group(key func(i int) uint64) (first []int32, pairs float64) {
	n := len(h.even)
	first = make([]int32, n)
	// The keys are hashes already, so an open table of rows, counted from 1, is several times faster than a map.
	slots, sizes := make([]int32, 2<<bits.Len(uint(n))), make([]int32, n)
	mask := uint64(len(slots) - 1)
	for i := range first {
		k := key(i)
		slot := k & mask
		for slots[slot] != 0 && key(int(slots[slot]-1)) != k {
			slot = (slot + 1) & mask
		}
		if slots[slot] == 0 {
			slots[slot] = int32(i + 1)
		}
		at := slots[slot] - 1
		first[i] = at
		pairs += float64(sizes[at])
		sizes[at]++
	}
	return first, pairs
}

// repeats returns, for each row, the first one that it is a copy of, or nil if there
// are no copies. It also reports whether the rows are those of a frequency table.
//
// Rows of a few coarse columns also coincide by chance. Those are separate observations, and to hold
// them out together would hide their whole cell from the fit. So equal rows count as copies only if
// they agree in their target, and are far commoner than the two halves of the columns would make them.
func (h *hashes) repeats() (originals []int32, frequencyTable bool) {
	const agreement, aboveChance = 0.9, 4
	const fewestPairs, mostRepeats = 0.25, 0.1 // of a frequency table: for each row; and for each pair
	n := float64(len(h.even))
	_, equal := h.group(h.columns)
	if equal == 0 {
		return nil, false
	}
	first, copies := h.group(h.row)
	if copies < agreement*equal {
		return nil, equal >= fewestPairs*n && copies <= mostRepeats*equal
	}
	_, even := h.group(func(i int) uint64 { return h.even[i] })
	_, odd := h.group(func(i int) uint64 { return h.odd[i] })
	if byChance := even * odd / (n * (n - 1) / 2); equal < aboveChance*byChance {
		return nil, false
	}
	return first, false
}

// HasCopies reports whether equal rows of b are copies, and not chance.
func HasCopies(b *rows.Block) bool {
	originals, _ := repeatsIn(b)
	return originals != nil
}

// RowsPerOriginal is 1 unless b has copies.
func RowsPerOriginal(b *rows.Block) float64 {
	originals, _ := repeatsIn(b)
	return float64(b.N) / float64(b.N-countCopies(originals))
}

func countCopies(originals []int32) (copies int) {
	for row, original := range originals {
		if int(original) != row {
			copies++
		}
	}
	return copies
}

// FindCopies makes the strata of a data set keep the copies of a row together, and counts them.
func (s *Strata) FindCopies(ctx context.Context, ds *data.Dataset) (copies int, _ error) {
	t := (*table.Table)(ds)
	var h hashes
	// Rows that differ only in an identifier are copies too. A fault in the data comes up again in the fit.
	if e, err := encode.Learn(ctx, t, encode.Options{Task: encode.Unsupervised}); err == nil && e.Inputs != nil {
		h.skipped = slices.Repeat([]bool{true}, t.Schema().Width)
		for _, in := range e.Inputs {
			h.skipped[in.Position] = false
		}
	}
	err := t.Each(ctx, func(p table.Piece) error {
		h.add(&p.Block)
		return nil
	})
	s.original, s.FrequencyTable = h.repeats()
	return countCopies(s.original), err
}

// originals returns those of the rows that are no copies.
func (s *Strata) originals(rows []int) []int {
	if s.original == nil {
		return rows
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return int(s.original[row]) != row })
}

// withCopies returns some originals and their copies, in ascending order.
func (s *Strata) withCopies(originals []int) []int {
	slices.Sort(originals)
	all := slices.Clip(originals)
	for row, original := range s.original {
		if _, found := slices.BinarySearch(originals, int(original)); found && int(original) != row {
			all = append(all, row)
		}
	}
	slices.Sort(all)
	return all
}
