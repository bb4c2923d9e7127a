package rows

import (
	"slices"

	"github.com/expit-go/expit/internal/cpu/team"
)

// A Packer copies scattered sparse rows side by side, into memory that it uses again.
// Its loops are short, so that the processor waits for many rows at once.
type Packer struct {
	block  Block
	places []int // in the source, of each stored value
}

// Pack returns the given stored rows of src, valid until the next call.
func (p *Packer) Pack(src *Block, pick []int32) *Block {
	b := &p.block
	b.N, b.Cols, b.Starts = len(pick), src.Cols, slices.Grow(b.Starts[:0], len(pick)+1)[:len(pick)+1]
	for i, row := range pick {
		b.Starts[i+1] = b.Starts[i] + src.Starts[row+1] - src.Starts[row]
	}
	p.places = p.places[:0]
	for _, row := range pick {
		for k := src.Starts[row]; k < src.Starts[row+1]; k++ {
			p.places = append(p.places, k)
		}
	}
	const tasks = 3
	team.Run(team.Func(func(_, task int) {
		switch task {
		case 0:
			b.Values = gather(b.Values, src.Values, p.places)
		case 1:
			b.Index = gather(b.Index, src.Index, p.places)
		default:
			b.GatherVectors(src, pick)
		}
	}), tasks, team.Size())
	return b
}

// GatherVectors sets b's vectors and targets to those of the given stored rows of src, in the memory that b has.
func (b *Block) GatherVectors(src *Block, pick []int32) {
	for k, to := range b.Vectors() {
		*to = gather(*to, *src.Vectors()[k], pick)
	}
	b.Targets = slices.Grow(b.Targets[:0], len(src.Targets))[:len(src.Targets)]
	for j, target := range src.Targets {
		b.Targets[j] = gather(b.Targets[j], target, pick)
	}
}

// gather returns src at the places, in the memory of dst, or nil if src is.
func gather[T float64 | int32, I int | int32](dst, src []T, places []I) []T {
	if src == nil {
		return nil
	}
	dst = slices.Grow(dst[:0], len(places))[:len(places)]
	for i, at := range places {
		dst[i] = src[at]
	}
	return dst
}
