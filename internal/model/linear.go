package model

import (
	"context"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// A Linear form states scores as a constant plus a weighted sum of features.
type Linear struct {
	// Features are nodes of the program. Number i of feature f adds itself times
	// Weights[f][i*scores+k] to score k.
	Features []ir.Value
	Weights  [][]float64
	Constant []float64
	// Magnitude is the sum of the sizes of what was added into Constant, which bounds its rounding error.
	Magnitude float64
}

// Linearize multiplies out the linear steps of a program from its output back,
// as far as a step that is not linear or at which stop is true. It reports false
// if that would be too much work, or give a number that is not finite.
func Linearize(q *ir.Program, theta []float64, stop func(ir.Value) bool) (*Linear, bool) {
	const mostNumbers, mostProducts = 1 << 22, 1 << 28
	shared, err := SharedValues(q, theta)
	out := q.Outputs[0]
	m := q.Nodes[out].Size
	numbers, products := mostNumbers+8*int64(len(theta))-int64(m)*int64(m), mostProducts+8*int64(len(theta))
	if err != nil || numbers < 0 {
		return nil, false
	}
	l, weights := &Linear{Constant: make([]float64, m)}, make([][]float64, len(q.Nodes))
	weights[out] = make([]float64, m*m)
	for k := range m {
		weights[out][k*m+k] = 1
	}
	for v := out; v >= 0; v-- {
		n, w := &q.Nodes[v], weights[v]
		switch {
		case w == nil:
		case !finite(w):
			return nil, false
		case n.Class == ir.Shared:
			for i, weight := range w {
				term := weight * shared[v][i/m]
				l.Constant[i%m] += term
				l.Magnitude += math.Abs(term)
			}
		case !isLinear(q, n) || stop(v):
			l.Features, l.Weights = append(l.Features, v), append(l.Weights, w)
		default:
			for i, a := range n.Args {
				if isFactor(q, n, i) {
					products -= int64(max(q.Nodes[a].Size, n.Size)) * int64(m)
					continue
				}
				size := int64(q.Nodes[a].Size) * int64(m)
				products -= size
				if weights[a] == nil {
					numbers -= size
					if numbers < 0 {
						return nil, false
					}
					weights[a] = make([]float64, size)
				}
			}
			if products < 0 {
				return nil, false
			}
			pullBack(q, n, w, m, weights, shared)
		}
	}
	slices.Reverse(l.Features)
	slices.Reverse(l.Weights)
	return l, finite(l.Constant)
}

// SharedValues returns the numbers of each Shared node, which must not be changed, and nil for the others.
func SharedValues(q *ir.Program, theta []float64) ([][]float64, error) {
	shared := ir.Program{Nodes: q.Nodes}
	for v := range q.Nodes {
		if q.Nodes[v].Class == ir.Shared {
			shared.Outputs = append(shared.Outputs, ir.Value(v))
		}
	}
	var b ir.Builder
	results, err := engine.SumValues(context.Background(), &b, nil, [][]float64{theta}, b.Import(&shared, nil)...)
	values := make([][]float64, len(q.Nodes))
	for i, result := range results {
		values[shared.Outputs[i]] = result
	}
	return values, err
}

// isLinear reports whether a Row value is affine in its Row arguments.
func isLinear(q *ir.Program, n *ir.Node) bool {
	switch n.Op {
	case ir.Add, ir.Sub, ir.Neg, ir.Spread, ir.PerRow, ir.Gather, ir.Scatter, ir.Concat, ir.SumAxis, ir.MatMul:
		return true
	case ir.Mul, ir.Div:
		return isFactor(q, n, 0) || isFactor(q, n, 1)
	}
	return false
}

// isFactor reports whether argument i is a Shared value that multiplies or divides the other.
func isFactor(q *ir.Program, n *ir.Node, i int) bool {
	return q.Nodes[n.Args[i]].Class == ir.Shared && (n.Op == ir.Mul || i == 1 && (n.Op == ir.Div || n.Op == ir.MatMul))
}

// pullBack adds to the weights of n's arguments what follows from its own, w, for m scores.
func pullBack(q *ir.Program, n *ir.Node, w []float64, m int, weights, shared [][]float64) {
	start := 0
	for side, a := range n.Args {
		if isFactor(q, n, side) {
			continue
		}
		size, other, into := q.Nodes[a].Size, shared[n.Args[len(n.Args)-1-side]], weights[a]
		add := func(from, to int, factor float64) {
			for k, weight := range w[from*m:][:m] {
				into[to*m+k] += factor * weight
			}
		}
		switch n.Op {
		case ir.MatMul:
			matrix := kernel.Matrix[float64]{Data: other, Rows: size, Cols: n.Size, RowStride: n.Size, ColStride: 1}
			if n.Trans[1] {
				matrix.RowStride, matrix.ColStride = 1, size
			}
			kernel.MatMul(kernel.Matrix[float64]{Data: into, Rows: size, Cols: m, RowStride: m, ColStride: 1}, matrix,
				kernel.Matrix[float64]{Data: w, Rows: n.Size, Cols: m, RowStride: m, ColStride: 1}, true, new(kernel.Scratch))
		case ir.Gather:
			for i, j := range n.Index {
				add(i, int(j), 1)
			}
		case ir.Scatter:
			for j, i := range n.Index {
				add(int(i), j, 1)
			}
		case ir.Concat:
			for j := range size {
				add(start+j, j, 1)
			}
			start += size
		case ir.SumAxis:
			k, inner := n.Dims[1], n.Dims[2]
			for j := range size {
				add(j/(k*inner)*inner+j%inner, j, 1)
			}
		default:
			for i := range n.Size {
				factor := 1.0
				switch {
				case n.Op == ir.Neg, n.Op == ir.Sub && side == 1:
					factor = -1
				case n.Op == ir.Mul:
					factor = other[i%len(other)]
				case n.Op == ir.Div:
					factor = 1 / other[i%len(other)]
				}
				add(i, i%size, factor)
			}
		}
	}
}
