package engine

import (
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// A mask is that of a Drop. It is a hash of the place, so the backward pass finds it again, on any thread.
type mask[F kernel.Float] struct {
	key       uint32
	threshold uint64
	factors   [2]F // of a number that is kept, and of one that is not
}

func (f *frame[F]) maskOf(node *ir.Node) mask[F] {
	share := node.Data[0]
	m := mask[F]{key: uint32(node.Dims[0]), threshold: uint64(share * (1 << 32)), factors: [2]F{F(1 / (1 - share)), 0}}
	for _, part := range f.at(node.Args[1]) {
		m.key = hash(hash(m.key, 1), int(part))
	}
	return m
}

// hash mixes a number into a key, with the finaliser of MurmurHash3.
func hash(key uint32, i int) uint32 {
	h := key + uint32(i)*0x9e3779b9
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return h ^ h>>16
}

// factor is that of a row in the column with the given key. It has no branch, which would often be mispredicted.
func (m *mask[F]) factor(column uint32, row int) F {
	return m.factors[(uint64(hash(column, row))-m.threshold)>>63]
}

func (f *frame[F]) drop(dst []F, node *ir.Node) {
	m, src, first := f.maskOf(node), f.at(node.Args[0]), 0
	if node.Class == ir.Row {
		first = f.lo
	}
	for j := range node.Size {
		column, line := hash(m.key, j), dst[j*f.n:][:f.n]
		for i, x := range src[j*f.n:][:len(line)] {
			line[i] = x * m.factor(column, first+i)
		}
	}
}

func (f *frame[F]) dropSparse(dst []F, node *ir.Node) {
	m, x := f.maskOf(node), f.sparseMatrix(node.Args[0])
	for i := range f.n {
		for k := x.Starts[i]; k < x.Starts[i+1]; k++ {
			dst[k] = x.Values[k] * m.factor(hash(m.key, int(x.Index[k])), f.lo+i)
		}
	}
}
