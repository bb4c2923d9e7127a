package objective

import (
	"math/bits"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/data/rows"
)

// copyColumns copies the narrowing's columns of all stored rows, into the memory of the narrowing before if it can.
func (n *Narrowing) copyColumns(b *rows.Block) {
	stored, narrow := len(b.Y), &n.block
	n.of, narrow.Cols = &b.Y[0], len(n.Columns)
	if b.Starts == nil {
		narrow.F64, narrow.F32, narrow.Stride = pickColumns(b.F64, stored, b.Stride, n.Columns), pickColumns(b.F32, stored, b.Stride, n.Columns), narrow.Cols
		return
	}
	number, kept, lengths := make([]int32, b.Cols), make([]uint8, b.Cols), make([]int32, stored)
	for k, j := range n.Columns {
		number[j], kept[j] = int32(k), 1
	}
	inParts(stored, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			var count int32
			for _, j := range b.Index[b.Starts[i]:b.Starts[i+1]] {
				count += int32(kept[j])
			}
			lengths[i] = count
		}
	})
	n.places, narrow.Starts = byLength(lengths)
	size := narrow.Starts[stored]
	if cap(narrow.Index) < size { // the next narrowing is likely to be wider
		room := min(2*size, len(b.Index))
		narrow.Index, narrow.Values = make([]int32, room), make([]float64, room)
	}
	narrow.Index, narrow.Values = narrow.Index[:size], narrow.Values[:size]
	inParts(stored, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			at, from := narrow.Starts[n.places[i]], b.Starts[i]
			keepColumns(narrow.Index[at:][:lengths[i]], narrow.Values[at:], b.Index[from:b.Starts[i+1]], b.Values[from:], number, kept)
		}
	})
}

// keepColumns fills a sparse row from a wider one. It marks the values to keep in a word, since a branch would be mispredicted.
func keepColumns(index []int32, values []float64, fromIndex []int32, fromValues []float64, number []int32, kept []uint8) {
	const word = 64
	for from, to := 0, 0; to < len(index); from += word {
		var marks uint64
		for _, j := range slices.Backward(fromIndex[from:min(from+word, len(fromIndex))]) {
			marks = 2*marks + uint64(kept[j])
		}
		for ; marks != 0; marks, to = marks&(marks-1), to+1 {
			k := from + bits.TrailingZeros64(marks)
			index[to], values[to] = number[fromIndex[k]], fromValues[k]
		}
	}
}

// byLength returns the place of each sparse row once they are sorted by length, and where each then starts.
// Short rows take half the time if the processor can foresee where they end.
func byLength(lengths []int32) (places []int32, starts []int) {
	next := make([]int32, slices.Max(lengths)+2)
	for _, length := range lengths {
		next[length+1]++
	}
	for length := range len(next) - 1 {
		next[length+1] += next[length]
	}
	places, starts = make([]int32, len(lengths)), make([]int, len(lengths)+1)
	for i, length := range lengths {
		places[i], starts[next[length]+1] = next[length], int(length)
		next[length]++
	}
	for i := range lengths {
		starts[i+1] += starts[i]
	}
	return places, starts
}

// rowsOf returns the rows of all, with the narrowing's columns and in its order.
func (n *Narrowing) rowsOf(all *rows.Block) *rows.Block {
	b := *all
	b.Cols, b.F64, b.F32, b.Stride = n.block.Cols, n.block.F64, n.block.F32, n.block.Stride
	b.Starts, b.Index, b.Values = n.block.Starts, n.block.Index, n.block.Values
	if n.places == nil {
		return &b
	}
	for _, vector := range b.Vectors() {
		*vector = scatter(*vector, n.places)
	}
	b.Targets = nil
	for _, target := range all.Targets {
		b.Targets = append(b.Targets, scatter(target, n.places))
	}
	if all.Pick != nil {
		b.Pick = ir.Table(all.N, func(i int) int { return int(n.places[all.Pick[i]]) })
		slices.Sort(b.Pick)
	}
	return &b
}

// scatter returns x with each number moved to its place, or nil if x is.
func scatter(x []float64, places []int32) []float64 {
	moved := slices.Clone(x)
	for i, v := range x {
		moved[places[i]] = v
	}
	return moved
}

func pickColumns[F kernel.Float](x []F, rows, stride int, columns []int) []F {
	if x == nil {
		return nil
	}
	picked := make([]F, 0, rows*len(columns))
	for i := range rows {
		for _, j := range columns {
			picked = append(picked, x[i*stride+j])
		}
	}
	return picked
}
