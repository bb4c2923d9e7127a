// Package rows is the boundary between data and the engine: encoded rows, and
// the sources that yield them.
package rows

import (
	"context"
	"slices"
)

// A Block is a run of rows in memory. Exactly one of F64, F32 and Starts is set.
// In the blocks of a Source every value is finite, and the slices are borrowed and never changed.
type Block struct {
	N    int // rows, after Pick
	Cols int

	// Dense: stored row i is [i*Stride : i*Stride+Cols].
	F64    []float64
	F32    []float32
	Stride int

	// Sparse: stored row i is Index and Values [Starts[i]:Starts[i+1]], with
	// no index twice in a row.
	Starts []int
	Index  []int32
	Values []float64

	// One value for each stored row, or nil. Y is the class's number from 0, or
	// a regression's target. A nil W means 1, and a nil Offset 0.
	Y, W, Offset []float64
	// Cluster is nil, or has for each stored row its cluster's number: a whole number from 0.
	Cluster []float64

	// Targets is nil, or has such a slice for each of several targets. Y is then the first, or NaN where any is missing.
	Targets [][]float64

	// Pick, unless nil, lists the N stored rows that make up the block.
	Pick []int32
}

// Stored returns the position of the block's row i in its slices.
func (b *Block) Stored(i int) int {
	if b.Pick != nil {
		return int(b.Pick[i])
	}
	return i
}

// Weight is the weight of stored row i.
func (b *Block) Weight(i int) float64 {
	if b.W == nil {
		return 1
	}
	return b.W[i]
}

// Cell returns the number in column j of stored row i.
func (b *Block) Cell(i, j int) float64 {
	if b.F64 == nil {
		return b.otherCell(i, j)
	}
	return b.F64[i*b.Stride+j]
}

func (b *Block) otherCell(i, j int) float64 {
	if b.F32 != nil {
		return float64(b.F32[i*b.Stride+j])
	}
	if k := slices.Index(b.Index[b.Starts[i]:b.Starts[i+1]], int32(j)); k >= 0 {
		return b.Values[b.Starts[i]+k]
	}
	return 0
}

// Nonzeros returns those of stored row i. Of dense rows it appends them to the given slices.
func (b *Block) Nonzeros(index []int32, values []float64, i int) ([]int32, []float64) {
	if b.Starts != nil {
		return b.Index[b.Starts[i]:b.Starts[i+1]], b.Values[b.Starts[i]:b.Starts[i+1]]
	}
	for j := range b.Cols {
		var value float64
		if b.F32 != nil {
			value = float64(b.F32[i*b.Stride+j])
		} else {
			value = b.F64[i*b.Stride+j]
		}
		if value != 0 {
			index, values = append(index, int32(j)), append(values, value)
		}
	}
	return index, values
}

// NumVectors is the number of a block's vectors.
const NumVectors = 4

// Vectors lists the slices that have one value for each stored row.
func (b *Block) Vectors() [NumVectors]*[]float64 {
	return [...]*[]float64{&b.Y, &b.W, &b.Offset, &b.Cluster}
}

// Append adds a copy of stored row i of src to a block that owns its slices.
func (b *Block) Append(src *Block, i int) {
	switch {
	case src.Starts != nil:
		if b.N == 0 {
			b.Starts = append(b.Starts, 0)
		}
		b.Index = append(b.Index, src.Index[src.Starts[i]:src.Starts[i+1]]...)
		b.Values = append(b.Values, src.Values[src.Starts[i]:src.Starts[i+1]]...)
		b.Starts = append(b.Starts, len(b.Index))
	case src.F32 != nil:
		b.F32, b.Stride = append(b.F32, src.F32[i*src.Stride:][:src.Cols]...), src.Cols
	default:
		b.F64, b.Stride = append(b.F64, src.F64[i*src.Stride:][:src.Cols]...), src.Cols
	}
	to := b.Vectors()
	for k, from := range src.Vectors() {
		if *from != nil {
			*to[k] = append(*to[k], (*from)[i])
		}
	}
	for j, from := range src.Targets {
		if j == len(b.Targets) {
			b.Targets = append(b.Targets, nil)
		}
		b.Targets[j] = append(b.Targets[j], from[i])
	}
	b.N, b.Cols = b.N+1, src.Cols
}

// A Source is a set of encoded rows that can be read again and again. A block
// given to a callback is valid until the callback returns.
type Source interface {
	// Shape describes every block.
	Shape() Shape
	// Each yields all rows in order. The cuts between blocks are the same each time.
	Each(ctx context.Context, visit func(*Block) error) error
	// Shuffled yields all rows in an order that depends on the seed alone, and
	// in which each stretch is drawn from the whole source.
	Shuffled(ctx context.Context, seed uint64, visit func(*Block) error) error
	// Sample returns min(n, Rows) different rows drawn evenly from the whole
	// source, in their order. A source that is not in memory may return fewer, to
	// keep within its memory.
	Sample(ctx context.Context, n int, seed uint64) (*Block, error)
	// Close releases what the source holds.
	Close() error
}

// Shape is the size and storage of a source.
type Shape struct {
	Rows, Cols int
	Sparse     bool
	Nonzeros   int // stored values of a sparse source
	// Latency is what each pass costs before it reads a row, in the floating-point operations that take as long.
	Latency float64
}

// A Remote is a source whose rows stay on other machines.
type Remote interface {
	Source
	// Sums runs an encoded program over all rows in float64 and returns its
	// merged row sums.
	Sums(ctx context.Context, program []byte, args [][]float64) ([]float64, error)
}
