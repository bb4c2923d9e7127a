package objective

import (
	"cmp"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/optimizers"
)

// A Rescaling lets a method without curvature work on raw columns. It optimises u,
// the parameters that the model would have if its input, and a regression's
// target, were standardised. The objective is the same function of θ.
type Rescaling struct {
	differentiable
	p *Problem
	// θ = scale·u, and then each bias is lowered by its layer's weights times the mean input.
	scale    []float64
	means    [][]float64 // of each layer; nil for none
	outlying ir.Value    // the count of a row's outliers
	bias     int         // where a regression's output bias is, or −1
}

// Standardise measures the columns, and returns the rescaling that they call for. If robust, outliers are set aside.
func (p *Problem) Standardise(robust bool) (*Rescaling, error) {
	r := &Rescaling{p: p, scale: slices.Repeat([]float64{1}, len(p.Start)), bias: -1, outlying: p.B.Const(0)}
	for i, grad := range p.PullBack(p.Seed) {
		if phi, seed, ok := p.factors(grad); ok && seed == p.Seed {
			param := p.Params[i]
			for j := range param.Size {
				r.scale[param.At+j] = p.ScoreScale(j % p.Outputs())
			}
			if p.B.Is(phi, 1) && !param.Given && p.TargetVariance > 0 {
				r.bias = param.At
			}
		}
	}
	for _, l := range p.Layers() {
		// A table keeps one scale, so that a batch need not visit all of it. A basis has its own.
		if l.Weights.Table() || slices.ContainsFunc(p.Penalties, func(q trace.Penalty) bool { return q.At == l.Weights.At && q.Columns.Len() > 0 }) {
			r.means = append(r.means, nil)
			continue
		}
		m, err := p.moments(l.Input)
		if err != nil {
			return nil, err
		}
		if robust {
			count, err := r.trim(l.Input, m)
			if err != nil {
				return nil, err
			}
			r.outlying = p.B.Add(r.outlying, count)
		}
		mean, scales := m.means, m.scales
		width := l.Weights.Size / len(scales)
		for j, scale := range scales {
			linalg.Scale(r.scale[l.Weights.At+j*width:][:width], 1/scale)
		}
		if l.Bias < 0 || p.Limited() {
			mean = nil
		}
		r.means = append(r.means, mean)
	}
	r.scaleFactors()
	r.rescaling, r.values = r, func() []ir.Value {
		cost, grads := r.restate(p.Cost, p.Grads)
		return []ir.Value{cost, p.B.Concat(grads...)}
	}
	return r, nil
}

// UnitStrengths returns, for each parameter, the strength on |θ|^power that equals strength 1 on |u|^power.
func (r *Rescaling) UnitStrengths(power float64) []float64 {
	lossUnit := cmp.Or(r.p.TargetVariance, 1)
	if r.p.Cornered() {
		lossUnit = r.p.TargetScale()
	}
	return r.times(slices.Repeat([]float64{lossUnit}, len(r.scale)), -power)
}

// Problem states the objective in u for the optimisers.
func (r *Rescaling) Problem() optimizers.Problem {
	q := r.p.bind(&r.differentiable)
	q.L1, q.Lower, q.Upper = r.times(q.L1, 1), r.times(q.Lower, -1), r.times(q.Upper, -1)
	q.Scale = cmp.Or(r.p.TargetVariance, 1)
	return q
}

// scaleFactors gives the tables of a factorisation, whose products are in the target's units, the root of its scale.
func (r *Rescaling) scaleFactors() {
	p, b := r.p, r.p.B
	factors := map[ir.Value]trace.Param{}
	for _, l := range p.Layers() {
		if l.Hidden && l.Weights.Table() && p.TargetVariance > 0 {
			factors[b.Arg(ir.Theta, l.Weights.At, l.Weights.Size)] = l.Weights
		}
	}
	along := func(v ir.Value) (ir.Value, bool) {
		_, ok := factors[v]
		return b.Const(1), ok
	}
	if len(factors) == 0 {
		return
	}
	if second := b.Tangent(along, b.Tangent(along, p.Scores)...)[0]; b.Is(second, 0) || b.UsesSlot(second, ir.Theta) {
		return // the scores are not quadratic in them
	}
	for _, param := range factors {
		linalg.Scale(r.scale[param.At:][:param.Size], math.Pow(p.TargetVariance, 0.25))
	}
}

// restate returns a cost and its gradients in u. A table's may be that of its lookup.
func (r *Rescaling) restate(cost ir.Value, grads []ir.Value) (ir.Value, []ir.Value) {
	p, b := r.p, r.p.B
	theta, scales, index := make([]ir.Value, len(p.Params)), make([]ir.Value, len(p.Params)), map[int]int{}
	for i, param := range p.Params {
		if scales[i] = b.Const(r.scale[param.At]); !param.Table() {
			scales[i] = b.Const(r.scale[param.At:][:param.Size]...)
		}
		theta[i], index[param.At] = b.Mul(b.Arg(ir.Theta, param.At, param.Size), scales[i]), i
	}
	r.eachCentred(func(l Layer, mean []float64) {
		theta[index[l.Bias]] = b.Sub(theta[index[l.Bias]], b.Linear(b.Const(mean...), theta[index[l.Weights.At]]))
	})
	out := p.withTheta(b.Concat(theta...), append([]ir.Value{cost}, grads...)...)
	// Scaling what is looked up costs less than scaling the table.
	swaps := map[ir.Value]ir.Value{}
	for i, param := range p.Params {
		if param.Table() {
			levels := p.levels(param)
			swaps[b.Linear(levels, theta[i])] = b.Mul(b.Linear(levels, b.Arg(ir.Theta, param.At, param.Size)), scales[i])
		}
	}
	out = b.Replace(swaps, out...)
	grads = out[1:]
	r.eachCentred(func(l Layer, mean []float64) {
		w, bias := index[l.Weights.At], grads[index[l.Bias]]
		grads[w] = b.Sub(grads[w], b.MatMul(b.Const(mean...), bias, len(mean), 1, b.Size(bias), false, false))
	})
	for i := range grads {
		grads[i] = b.Mul(grads[i], scales[i])
	}
	return out[0], grads
}

func (r *Rescaling) eachCentred(visit func(l Layer, mean []float64)) {
	for i, l := range r.p.Layers() {
		if r.means[i] != nil {
			visit(l, r.means[i])
		}
	}
}

// shift adds sign times each layer's response to its mean input to its bias.
func (r *Rescaling) shift(theta []float64, sign float64) {
	r.eachCentred(func(l Layer, mean []float64) {
		width := l.Weights.Size / len(mean)
		for j, m := range mean {
			kernel.Axpy(theta[l.Bias:][:width], sign*m, theta[l.Weights.At+j*width:][:width])
		}
	})
}

// ToTheta returns the θ that u stands for.
func (r *Rescaling) ToTheta(u []float64) []float64 {
	theta := r.times(u, 1)
	r.shift(theta, -1)
	return theta
}

// FromTheta is the inverse of ToTheta.
func (r *Rescaling) FromTheta(theta []float64) []float64 {
	theta = slices.Clone(theta)
	r.shift(theta, 1)
	return r.times(theta, -1)
}

// times returns x times a power of the scale.
func (r *Rescaling) times(x []float64, power float64) []float64 {
	x = slices.Clone(x)
	for j := range x {
		if r.scale[j] != 1 {
			x[j] *= math.Pow(r.scale[j], power)
		}
	}
	return x
}

// Start takes drawn and zero start values as meant for standardised data, and given ones as they are.
func (r *Rescaling) Start() []float64 {
	u, given := slices.Clone(r.p.Start), r.FromTheta(r.p.Start)
	if r.bias >= 0 {
		u[r.bias] += r.p.TargetMean / r.scale[r.bias]
	}
	for _, param := range r.p.Params {
		if param.Given {
			copy(u[param.At:][:param.Size], given[param.At:])
		}
	}
	return u
}
