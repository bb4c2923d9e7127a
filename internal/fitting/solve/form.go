package solve

import (
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// form is what the graph says about a model, and the programs made from it.
type form struct {
	*trace.Graph
	Options
	// Linear is set if f is linear in θ.
	Linear bool
	// Design is nil unless the Jacobian of the scores has its structure.
	Design *Design
	layers []Layer

	targetMean, targetVariance float64

	objective                objective
	loss                     widths
	penalty                  pass[float64]
	mistakes                 pass[float64]
	priorProduct, priorSlope pass[float64]
	product                  pass[float64]
	geometry                 geometry
}

// A Design says that the derivative of score c by θ[At[k]+c] is feature k, and
// by other parameters zero. Any f with one score has one, and so has φ(x)·W + b.
type Design struct {
	// Parts hold the features, but for an intercept, which is feature 0.
	Parts     []ir.Value
	At        []int
	Intercept bool
}

// A Layer is a matrix of weights that multiplies values of the data alone.
type Layer struct {
	Input   ir.Value
	Weights trace.Param
	Bias    int  // where in θ the bias of the same outputs starts, or −1
	Hidden  bool // its outputs are not the scores
}

func analyse(g *trace.Graph, o Options) *form {
	f, b := &form{Graph: g, Options: o}, g.B
	f.Linear = !b.UsesSlot(b.Tangent(b.AlongSlot(ir.Direction), g.Scores)[0], ir.Theta)
	if f.outputs() == 1 {
		f.Design = f.findDesign(f.pullBack(b.Const(1)), func(v ir.Value) (ir.Value, bool) { return b.Unsum(v), true })
	} else {
		f.Design = f.findDesign(f.pullBack(g.Seed), func(v ir.Value) (ir.Value, bool) {
			phi, seed, ok := f.factors(v)
			return phi, ok && seed == g.Seed
		})
	}
	return f
}

func (f *form) outputs() int { return f.B.Size(f.Scores) }

// pullBack returns, for each parameter, the sum over rows of Jᵀ·seed.
func (f *form) pullBack(seed ir.Value) []ir.Value {
	b := f.B
	return b.Replace(map[ir.Value]ir.Value{f.Seed: b.PerRow(seed), b.Arg(ir.Scales, 1, 1): b.Const(0)}, f.Grads...)
}

// factors takes a gradient of the form Σ φ·seedᵀ apart.
func (f *form) factors(grad ir.Value) (phi, seed ir.Value, ok bool) {
	switch n := f.B.Node(grad); n.Op {
	case ir.Outer:
		return n.Args[0], n.Args[1], true
	case ir.SumRows:
		return f.B.Const(1), n.Args[0], true
	}
	return 0, 0, false
}

func (f *form) findDesign(grads []ir.Value, features func(grad ir.Value) (ir.Value, bool)) *Design {
	d := &Design{At: make([]int, 1, 1+len(f.Start)/f.outputs())}
	for i, param := range f.Params {
		phi, ok := features(grads[i])
		switch {
		case !ok:
			return nil
		case !d.Intercept && f.B.Size(phi) == 1 && f.B.Is(phi, 1):
			d.Intercept, d.At[0] = true, param.At
		default:
			d.Parts = append(d.Parts, phi)
			for k := range f.B.Size(phi) {
				d.At = append(d.At, param.At+k*f.outputs())
			}
		}
	}
	if !d.Intercept {
		d.At = d.At[1:]
	}
	return d
}

// Layers lists the weights that multiply the data.
func (f *form) Layers() []Layer {
	if f.layers != nil {
		return f.layers
	}
	f.layers = []Layer{}
	grads, biased := f.pullBack(f.Seed), map[int]bool{}
	for i, param := range f.Params {
		phi, seed, ok := f.factors(grads[i])
		if !ok || f.B.Class(phi) != ir.Row || f.B.UsesSlot(phi, ir.Theta) {
			continue
		}
		layer := Layer{Input: phi, Weights: param, Bias: -1, Hidden: seed != f.Seed}
		if j := slices.Index(grads, f.B.SumRows(seed)); j >= 0 && !biased[j] {
			layer.Bias, biased[j] = f.Params[j].At, true
		}
		f.layers = append(f.layers, layer)
	}
	return f.layers
}

// Network reports whether f has hidden units with random starts. Its minimum is
// then one of many, and often at a kink or infinitely far away.
func (f *form) Network() bool {
	return !f.Linear && slices.ContainsFunc(f.Layers(), func(l Layer) bool {
		return l.Hidden && !l.Weights.Given && l.Weights.Size > f.B.Size(l.Input) || len(f.Start) > maxFormula
	})
}

// kinked reports whether f is made with a step that has a corner.
func (f *form) kinked() bool {
	return f.B.Uses(f.Scores, func(n ir.Node) bool {
		return slices.Contains([]ir.Op{ir.Max, ir.Min, ir.Abs, ir.Less, ir.LessEq, ir.Mask}, n.Op)
	})
}

// penalised reports whether there is any prior.
func (f *form) penalised() bool { return f.L1 != nil || !f.B.Is(f.Penalty, 0) }

// bend is a row's Hessian of its weighted loss by its scores, times u.
func (f *form) bend(u ir.Value) ir.Value {
	return f.B.Tangent(func(v ir.Value) (ir.Value, bool) { return u, v == f.Scores }, f.Seed)[0]
}

// share is a row's weight on the objective's scale.
func (f *form) share() ir.Value { return f.B.Mul(f.B.Weight(), f.B.Arg(ir.Scales, 0, 1)) }

// unit is the constant vector that is 1 at position c of the scores.
func (f *form) unit(c int) ir.Value {
	u := make([]float64, f.outputs())
	u[c] = 1
	return f.B.Const(u...)
}

// jacobian is a row's derivative of score c by all of θ.
func (f *form) jacobian(c int) ir.Value { return f.B.Unsum(f.B.Concat(f.pullBack(f.unit(c))...)) }

// priorGradient is the gradient of the prior's term alone.
func (f *form) priorGradient() ir.Value {
	return f.B.Concat(f.B.Replace(map[ir.Value]ir.Value{f.Seed: f.B.PerRow(f.B.Zero(f.outputs()))}, f.Grads...)...)
}
