package engine

import (
	"math"
	"math/rand/v2"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// ringSize is the number of factors in a mask's ring.
const ringSize = 1 << 13

// A mask is that of a Drop. Each column reads a ring of factors row by row, from a place that is a hash of its
// number. So a line is one vector product, and the backward pass finds the same factors again, on any thread.
type mask[F kernel.Float] struct {
	key  uint32
	ring []F
}

// newRing has the share of its factors at 0, in a fixed random order, and a mean of 1.
func newRing[F kernel.Float](share float64) []F {
	ring, kept := make([]F, ringSize), max(1, math.Round((1-share)*ringSize))
	for _, at := range rand.New(rand.NewPCG(1, 1)).Perm(ringSize)[:int(kept)] {
		ring[at] = F(ringSize / kept)
	}
	return ring
}

func (f *frame[F]) maskOf(node *ir.Node) mask[F] {
	share := node.Data[0]
	if f.rings == nil {
		f.rings = map[float64][]F{}
	}
	if f.rings[share] == nil {
		f.rings[share] = newRing[F](share)
	}
	m := mask[F]{key: uint32(node.Dims[0]), ring: f.rings[share]}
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

// from returns the factors of a column from a row on, up to the end of the ring.
func (m *mask[F]) from(column, row int) []F {
	return m.ring[(hash(m.key, column)+uint32(row))%ringSize:]
}

func (f *frame[F]) drop(dst []F, node *ir.Node) {
	m, src, first := f.maskOf(node), f.at(node.Args[0]), 0
	if node.Class == ir.Row {
		first = f.lo
	}
	for j := range node.Size {
		for i := 0; i < f.n; {
			factors := m.from(j, first+i)
			at, n := j*f.n+i, min(f.n-i, len(factors))
			kernel.Zip(kernel.Mul, dst[at:][:n], kernel.Operand[F]{Data: src[at:][:n]}, kernel.Operand[F]{Data: factors[:n]}, 1, n)
			i += n
		}
	}
}

func (f *frame[F]) dropSparse(dst []F, node *ir.Node) {
	m, x := f.maskOf(node), f.sparseMatrix(node.Args[0])
	for i := range f.n {
		for k := x.Starts[i]; k < x.Starts[i+1]; k++ {
			dst[k] = x.Values[k] * m.from(int(x.Index[k]), f.lo+i)[0]
		}
	}
}
