package objective

import (
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/rows"
)

// MaxSmall is the most parameters of a small nonlinear model, such as a dose-response curve.
const MaxSmall = 500

// A Form is what the graph says about a model, and the programs made from it.
type Form struct {
	*trace.Graph
	Options
	// Linear is set if f is linear in θ.
	Linear bool
	// Logit is set if the probabilities are the sigmoid or softmax of the scores, and
	// Softmax if also adding one number to all of a row's scores changes nothing.
	Logit, Softmax bool
	// Gaussian is set if the loss is half the squared residual.
	Gaussian bool
	// Centred is set if a regression's loss is least where the score equals the target, so that the score predicts it.
	Centred bool
	// Design is nil unless the Jacobian of the scores has its structure.
	Design *Design

	TargetMean, TargetVariance float64

	memo
}

// A memo holds what is worked out from a graph when it is first needed.
type memo struct {
	layers       []Layer
	low, high    []float64
	shifted      *Form
	narrowing    Narrowing
	solutions    [2]solution // the last, in order
	lastGradient struct {
		source      rows.Source
		theta, grad []float64
	}

	unitDiagonal                         []float64 // of the Hessian of a prior that is not separable, at strength 1
	plain                                differentiable
	loss                                 Precisions
	penalty, mistakes, tempered, product Pass[float64]
	priorProduct, priorGradient          Pass[float64]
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

func analyse(g *trace.Graph, o Options) *Form {
	f, b := &Form{Graph: g, Options: o}, g.B
	f.plain.values = f.costAndGradient
	f.Linear = !b.UsesSlot(b.Tangent(b.AlongSlot(ir.Direction), g.Scores)[0], ir.Theta)
	if f.Outputs() == 1 {
		f.Design = f.findDesign(f.PullBack(b.Const(1)), func(v ir.Value) (ir.Value, bool) { return b.Unsum(v), true })
	} else {
		f.Design = f.findDesign(f.PullBack(g.Seed), func(v ir.Value) (ir.Value, bool) {
			phi, seed, ok := f.factors(v)
			return phi, ok && seed == g.Seed
		})
	}
	return f
}

// withGraph returns the form of the same loss and prior on other features.
func (f *Form) withGraph(g *trace.Graph) *Form {
	same := *f
	same.Graph, same.Design, same.memo = g, analyse(g, f.Options).Design, memo{}
	same.plain.values = same.costAndGradient
	return &same
}

// Outputs is the number of scores.
func (f *Form) Outputs() int { return f.B.Size(f.Scores) }

// PullBack returns, for each parameter, the sum over rows of Jᵀ·seed. The seed may be wide.
func (f *Form) PullBack(seed ir.Value) []ir.Value {
	b := f.B
	seed, own := f.split(seed)
	grads := b.Replace(map[ir.Value]ir.Value{f.Seed: b.PerRow(seed), b.Arg(ir.Scales, 1, 1): b.Const(0)}, f.Grads...)
	return f.withOwn(grads, own)
}

// factors takes a gradient of the form Σ φ·seedᵀ apart.
func (f *Form) factors(grad ir.Value) (phi, seed ir.Value, ok bool) {
	switch n := f.B.Node(grad); n.Op {
	case ir.Outer:
		return n.Args[0], n.Args[1], true
	case ir.SumRows:
		return f.B.Const(1), n.Args[0], true
	}
	return 0, 0, false
}

func (f *Form) findDesign(grads []ir.Value, features func(grad ir.Value) (ir.Value, bool)) *Design {
	d := &Design{At: make([]int, 1, 1+len(f.Start)/f.Outputs())}
	for i, param := range f.ParamsOfF() {
		phi, ok := features(grads[i])
		switch {
		case !ok:
			return nil
		case !d.Intercept && f.B.Size(phi) == 1 && f.B.Is(phi, 1):
			d.Intercept, d.At[0] = true, param.At
		default:
			d.Parts = append(d.Parts, phi)
			for k := range f.B.Size(phi) {
				d.At = append(d.At, param.At+k*f.Outputs())
			}
		}
	}
	if !d.Intercept {
		d.At = d.At[1:]
	}
	return d
}

// Layers lists the weights that multiply the data.
func (f *Form) Layers() []Layer {
	if f.layers != nil {
		return f.layers
	}
	f.layers = []Layer{}
	grads, biased := f.PullBack(f.Seed), map[int]bool{}
	for i, param := range f.Params {
		phi, seed, ok := f.factors(grads[i])
		if !ok || f.B.Class(phi) != ir.Row || f.B.UsesSlot(phi, ir.Theta) {
			continue
		}
		layer := Layer{Input: phi, Weights: param, Bias: -1, Hidden: seed != f.Seed}
		if j := slices.Index(grads, f.B.SumRows(seed)); j >= 0 && !biased[j] && !param.Table() {
			layer.Bias, biased[j] = f.Params[j].At, true
		}
		f.layers = append(f.layers, layer)
	}
	return f.layers
}

// GivesScores reports whether parameter i has a column for each score, as an output layer's weights and bias do.
func (f *Form) GivesScores(i int) bool {
	_, seed, ok := f.factors(f.PullBack(f.Seed)[i])
	return ok && seed == f.Seed
}

// FreeSums lists where a softmax has a feature's coefficients on which the prior has no curvature,
// and that are not held otherwise. Nothing depends on their sum.
func (f *Form) FreeSums(priorDiagonal []float64, held func(trace.Param) bool) (at []int) {
	for i, param := range f.ParamsOfF() {
		if !f.Softmax || !f.GivesScores(i) || held(param) {
			continue
		}
		for j := param.At; j < param.At+param.Size; j += f.Outputs() {
			if !slices.ContainsFunc(priorDiagonal[j:][:f.Outputs()], func(h float64) bool { return h != 0 }) {
				at = append(at, j)
			}
		}
	}
	return at
}

// Network reports whether f has hidden units with random starts. Its minimum is
// then one of many, and often at a kink or infinitely far away.
func (f *Form) Network() bool {
	convolves := f.B.Uses(f.Scores, func(n ir.Node) bool { return n.Op == ir.Conv && n.Window().Filters > 1 })
	deep := len(f.Start) > MaxSmall && f.B.Uses(f.Scores, func(n ir.Node) bool { // even if no matrix multiplies the data itself
		return n.Op == ir.MatMul && n.Class == ir.Row && f.B.UsesSlot(n.Args[0], ir.Theta)
	})
	return !f.Linear && (convolves || deep || slices.ContainsFunc(f.Layers(), func(l Layer) bool {
		return l.Hidden && !l.Weights.Given && l.Weights.Size > f.B.Size(l.Input) || len(f.Start) > MaxSmall
	}))
}

// Kinked reports whether f is made with a step that has a corner.
func (f *Form) Kinked() bool {
	return f.B.Uses(f.Scores, func(n ir.Node) bool {
		return slices.Contains([]ir.Op{ir.Max, ir.Min, ir.Abs, ir.Less, ir.LessEq, ir.Mask, ir.MaxPool}, n.Op)
	})
}

// Penalised reports whether there is any prior.
func (f *Form) Penalised() bool { return f.L1 != nil || !f.B.Is(f.Penalty, 0) }

// ScoreHessian is a row's Hessian of its weighted loss by its scores, times u, which may be wide.
func (f *Form) ScoreHessian(u ir.Value) ir.Value {
	if f.B.Size(u) > f.Outputs() {
		return f.AlongWide(f.WideSeed(), u)
	}
	return f.B.Tangent(func(v ir.Value) (ir.Value, bool) { return u, v == f.Scores }, f.Seed)[0]
}

// Share is a row's weight on the objective's scale.
func (f *Form) Share() ir.Value { return f.B.Mul(f.B.Weight(), f.B.Arg(ir.Scales, 0, 1)) }

// Unit is the constant vector that is 1 at position c of the scores.
func (f *Form) Unit(c int) ir.Value {
	u := make([]float64, f.Outputs())
	u[c] = 1
	return f.B.Const(u...)
}

// Jacobian is a row's derivative of score c by all of θ.
func (f *Form) Jacobian(c int) ir.Value { return f.B.Unsum(f.B.Concat(f.PullBack(f.Unit(c))...)) }

// priorSlope is the gradient of the prior's term alone.
func (f *Form) priorSlope() ir.Value {
	b := f.B
	return b.Concat(b.Replace(map[ir.Value]ir.Value{f.Seed: b.PerRow(b.Zero(f.Outputs())), b.Arg(ir.Scales, 0, 1): b.Const(0)}, f.Grads...)...)
}

// ClassScores puts the reference class's zero before a value of each score, if there is such a class.
func (f *Form) ClassScores(v ir.Value) ir.Value {
	if f.ByClass() && f.Outputs() < f.Classes {
		return f.B.Concat(f.B.Const(0), v)
	}
	return v
}

// Margins returns how far the score of a row's own class is above each class's, and that class one-hot.
func (f *Form) Margins(scores ir.Value) (margins, own ir.Value) {
	b := f.B
	scores, own = f.ClassScores(scores), b.OneHot(b.Target(), f.Classes)
	return b.Sub(b.Sum(b.Mul(own, scores)), scores), own
}

// Powers are the sums of w times each feature but the intercept, and times its square. They have w's numbers side by side.
func (f *Form) Powers(w ir.Value) []ir.Value {
	var first, second []ir.Value
	for _, phi := range f.Design.Parts {
		first, second = append(first, f.B.Outer(phi, w)), append(second, f.B.Outer(f.B.Map(ir.Square, phi), w))
	}
	return []ir.Value{f.B.Concat(first...), f.B.Concat(second...)}
}
