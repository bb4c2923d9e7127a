package strata

import (
	"context"
	"math"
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

// cell hashes a number in column j. A zero gives 0, so that dense and sparse rows agree.
func (h *hashes) cell(j int, x float64) uint64 {
	if x == 0 || h.skipped != nil && h.skipped[j] {
		return 0
	}
	return scramble(math.Float64bits(x) + uint64(j)*0x9e3779b97f4a7c15)
}

func (h *hashes) add(b *rows.Block) {
	for r := range b.N {
		var halves [2]uint64
		i := b.Stored(r)
		switch {
		case b.Weight(i) == 0:
			halves[0], halves[1] = scramble(uint64(len(h.even)+1)), uint64(len(h.even)) // it is a copy of nothing
		case b.Starts != nil:
			for at := b.Starts[i]; at < b.Starts[i+1]; at++ {
				halves[b.Index[at]&1] += h.cell(int(b.Index[at]), b.Values[at])
			}
		case b.F32 != nil:
			for j, x := range b.F32[i*b.Stride:][:b.Cols] {
				halves[j&1] += h.cell(j, float64(x))
			}
		default:
			for j, x := range b.F64[i*b.Stride:][:b.Cols] {
				halves[j&1] += h.cell(j, x)
			}
		}
		var target uint64
		if b.Y != nil {
			target = scramble(math.Float64bits(b.Y[i] + 0))
		}
		h.even, h.odd, h.target = append(h.even, halves[0]), append(h.odd, halves[1]), append(h.target, target)
	}
}

func hashesOf(b *rows.Block) *hashes {
	h := new(hashes)
	h.add(b)
	return h
}

// columns is the key of row i's columns, and row that of those and its target.
func (h *hashes) columns(i int) uint64 { return h.even[i] + h.odd[i] }
func (h *hashes) row(i int) uint64     { return h.columns(i) + h.target[i] }

// group returns each row's first with the same key, and counts the pairs of rows that share one.
func (h *hashes) group(key func(i int) uint64) (first []int32, pairs float64) {
	n := len(h.even)
	first = make([]int32, n)
	places, sizes := make(map[uint64]int32, n), make([]int32, n)
	for i := range first {
		at, seen := places[key(i)]
		if !seen {
			at, places[key(i)] = int32(i), int32(i)
		}
		first[i] = at
		pairs += float64(sizes[at])
		sizes[at]++
	}
	return first, pairs
}

// IsFrequencyTable reports whether b lists cells of equal columns, with one row for each target that a cell has.
func IsFrequencyTable(b *rows.Block) bool {
	const fewestPairs, mostRepeats = 0.25, 0.1 // for each row; and for each pair
	h := hashesOf(b)
	_, repeats := h.group(h.row)
	_, pairs := h.group(h.columns)
	return pairs >= fewestPairs*float64(b.N) && repeats <= mostRepeats*pairs
}

// originals returns, for each row, the first one that it is a copy of, or nil if there are no copies.
//
// Rows of a few coarse columns also coincide by chance. Those are separate observations, and to hold
// them out together would hide their whole cell from the fit. So equal rows count as copies only if
// they agree in their target, and are far commoner than the two halves of the columns would make them.
func (h *hashes) originals() []int32 {
	const agreement, aboveChance = 0.9, 4
	n := len(h.even)
	first, copies := h.group(h.row)
	if copies == 0 {
		return nil
	}
	_, equal := h.group(h.columns)
	_, even := h.group(func(i int) uint64 { return h.even[i] })
	_, odd := h.group(func(i int) uint64 { return h.odd[i] })
	byChance := even * odd / (float64(n) * float64(n-1) / 2)
	if copies < agreement*equal || equal < aboveChance*byChance {
		return nil
	}
	return first
}

// HasCopies reports whether equal rows of b are copies, and not chance.
func HasCopies(b *rows.Block) bool { return hashesOf(b).originals() != nil }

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
	s.original = h.originals()
	for row, original := range s.original {
		if int(original) != row {
			copies++
		}
	}
	return copies, err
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
