package objective

import (
	"cmp"
	"math"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// A row's loss depends on θ through its scores and through the loss's own parameters. A vector
// with a number for each of both is called wide. Taken as wide, J and H give all the curvature.

// Width is the size of a wide vector.
func (f *Form) Width() int { return f.Outputs() + f.Own }

// ParamsOfF lists the parameters but for the loss's.
func (f *Form) ParamsOfF() []trace.Param { return f.Params[:len(f.Params)-min(f.Own, 1)] }

// ByClass reports whether the scores are those of classes, and are all that the loss depends on.
func (f *Form) ByClass() bool {
	return f.Classes > 0 && (f.Scales == nil || f.Classes == 2 && f.Width() == 1)
}

// ScoreScale is a change in score c that is neither small nor large.
func (f *Form) ScoreScale(c int) float64 {
	if f.Scales != nil {
		return f.Scales[c]
	}
	return math.Sqrt(cmp.Or(f.TargetVariance, 1))
}

// WideUnit is the wide vector that is 1 at position c.
func (f *Form) WideUnit(c int) ir.Value {
	u := make([]float64, f.Width())
	u[c] = 1
	return f.B.Const(u...)
}

// WideSeed is the wide gradient of a row's weighted loss.
func (f *Form) WideSeed() ir.Value {
	if f.Own == 0 {
		return f.Seed
	}
	b := f.B
	return b.Concat(f.Seed, b.Unsum(b.Replace(map[ir.Value]ir.Value{b.Arg(ir.Scales, 1, 1): b.Const(0)}, f.Grads[len(f.Grads)-1])[0]))
}

// Widen returns the scores followed by what a slot holds in the place of the loss's parameters.
func (f *Form) Widen(scores ir.Value, slot int) ir.Value {
	if f.Own == 0 {
		return scores
	}
	return f.B.Concat(scores, f.B.Arg(slot, len(f.Start)-f.Own, f.Own))
}

// split takes a vector apart. The second part is 0 unless it is wide.
func (f *Form) split(v ir.Value) (scores, own ir.Value) {
	if f.B.Size(v) <= f.Outputs() {
		return v, f.B.Const(0)
	}
	return f.B.Slice(v, 0, f.Outputs()), f.B.Slice(v, f.Outputs(), f.Width())
}

// withOwn makes the sum of each row's value the gradient of the loss's parameters, if it has any.
func (f *Form) withOwn(grads []ir.Value, each ir.Value) []ir.Value {
	if b := f.B; f.Own > 0 && b.Is(each, 0) {
		grads[len(grads)-1] = b.Zero(f.Own)
	} else if f.Own > 0 {
		grads[len(grads)-1] = b.SumRows(b.PerRow(each))
	}
	return grads
}

// AlongWide is the derivative of a row's value along a wide vector.
func (f *Form) AlongWide(value, u ir.Value) ir.Value {
	b, first := f.B, len(f.Start)-f.Own
	scores, own := f.split(u)
	return b.PerRow(b.Tangent(func(v ir.Value) (ir.Value, bool) {
		if n := b.Node(v); n.Op == ir.Arg && n.Dims[0] == ir.Theta && n.Dims[1] >= first {
			return b.Slice(own, n.Dims[1]-first, n.Dims[1]-first+n.Size), true
		}
		return scores, v == f.Scores
	}, value)[0])
}

// Intercept returns the position in Params of a bias that is added to the scores, or −1.
func (f *Form) Intercept() int {
	for i, grad := range f.PullBack(f.Seed) {
		if grad == f.B.SumRows(f.Seed) {
			return i
		}
	}
	return -1
}

// Canonical reports whether the loss is a likelihood of one score whose curvature does not depend on the target, as Poisson's is.
func (f *Form) Canonical() bool {
	return f.Scales != nil && f.Width() == 1 && !f.B.Uses(f.ScoreHessian(f.B.Const(1)), func(n ir.Node) bool { return n.Op == ir.Target })
}

// Cornered reports whether the loss is a regression's that is straight but for corners, as a quantile's is.
func (f *Form) Cornered() bool { return f.Classes == 0 && f.Width() == 1 && f.PiecewiseLinear() }
