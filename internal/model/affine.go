package model

import (
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
)

// An affine f is multiplied out into one dot product for each score.
type affine struct {
	width        int
	weights      []float64 // of x[j] in score k at j*scores+k, as sparse rows and batches need them
	byScore      []float64 // the same at k*width+j, for a single dense row
	bias, offset []float64 // for each score; offset is the weight of the row's offset, or nil
	magnitude    float64   // of the terms that were added into a bias
}

// Multiplying out (x − μ)/σ cancels digits where μ dwarfs σ. Up to these
// magnitudes a score keeps 11 decimals in float64, and 5 in float32.
const mostMagnitude, mostMagnitude32 = 1e5, 1e2

// fold returns nil if f is not affine in x.
func fold(p *Parts) *affine {
	l, ok := Linearize(p.Scores, p.Theta, func(ir.Value) bool { return false })
	if !ok || l.Magnitude > mostMagnitude*float64(len(l.Constant)) {
		return nil
	}
	a := &affine{width: p.Encoding.Width(), bias: l.Constant, magnitude: l.Magnitude / float64(len(l.Constant))}
	for f, v := range l.Features {
		switch op := p.Scores.Nodes[v].Op; {
		case op == ir.Input:
			a.weights = l.Weights[f]
		case op == ir.Offset && a.offset == nil:
			a.offset = l.Weights[f]
		default:
			return nil
		}
	}
	if a.weights == nil {
		return nil
	}
	a.byScore = a.weights
	if len(a.bias) > 1 {
		a.byScore = make([]float64, len(a.weights))
		kernel.Transpose(a.byScore, a.width, a.weights, len(a.bias), a.width, len(a.bias))
	}
	return a
}

// build states f as a program that reads the weights from slot ir.Extra.
func (a *affine) build(b *ir.Builder) ir.Value {
	v := b.Add(b.Linear(b.Input(a.width), b.Arg(ir.Extra, 0, len(a.weights))), b.Const(a.bias...))
	if a.offset != nil {
		v = b.Add(v, b.Mul(b.Offset(), b.Const(a.offset...)))
	}
	return v
}

// dense writes the scores of x, less any offset, and reports whether they are
// finite. They are not if any value of x is missing or infinite.
func (a *affine) dense(dst, x []float64) bool {
	zero := 0.0
	for k, bias := range a.bias {
		dst[k] = bias + dot(x, a.byScore[k*a.width:])
		zero += dst[k] - dst[k]
	}
	return zero == 0
}

// dot keeps short rows out of the kernel, whose call costs as much as a few dozen products.
func dot[F kernel.Float](x, w []F) F {
	if len(x) > 32 {
		return kernel.Dot(x, w)
	}
	var a, b, c, d F
	j := 0
	for w = w[:len(x)]; j < len(x)-3; j += 4 {
		a, b, c, d = a+x[j]*w[j], b+x[j+1]*w[j+1], c+x[j+2]*w[j+2], d+x[j+3]*w[j+3]
	}
	for ; j < len(x); j++ {
		a += x[j] * w[j]
	}
	return (a + b) + (c + d)
}

// encoded writes the scores of an encoded row.
func (a *affine) encoded(dst []float64, x *encode.Row, offset float64) {
	if x.X != nil {
		a.dense(dst, x.X)
	} else {
		for k, sum := range a.bias {
			for i, j := range x.Index {
				sum += x.Values[i] * a.weights[int(j)*len(a.bias)+k]
			}
			dst[k] = sum
		}
	}
	for k, weight := range a.offset {
		dst[k] += weight * offset
	}
}

// takesAnyNumbers reports whether every row of finite numbers is its own encoding.
func takesAnyNumbers(e *encode.Encoding) bool {
	return e.Plain() && e.MissingNumbers() == nil && !slices.ContainsFunc(e.Inputs, func(in encode.Input) bool { return in.Kind == table.Boolean })
}
