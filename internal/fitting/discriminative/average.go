package discriminative

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/fitting/inference"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/losses"
)

// thinned returns how many draws predictions average over, if each takes so many numbers.
func thinned(numbers int) int {
	const fewest, most, mostNumbers = 100, 1000, 1 << 20
	return min(max(mostNumbers/numbers, fewest), most)
}

// average makes the model predict by its mean over draws. Those of θ are followed by any hidden
// intercept's. The last lines of the table are the likelihood's parameters, the learned priors' deviations and the noise's.
func (o *outcome) average(kept, lastLines [][]float64) (err error) {
	p, parts, n := o.problem, &o.parts, len(o.result.X)
	own, deviations := lastLines[:len(o.layout.own)], lastLines[len(o.layout.own):]
	if p.Gaussian {
		own = deviations[len(deviations)-1:]
		parts.NoiseVariance = kernel.Dot(own[0], own[0]) / float64(len(own[0]))
	}
	for j := 0; j < len(own) && parts.Family != nil; j++ {
		parts.Family.Own[j], _ = model.CentralInterval(own[j], 0)
	}
	for j, draws := range kept[:n] {
		parts.Theta[j] = stat.Mean(draws, nil)
	}
	if n <= maxUncertain {
		parts.Covariance = covariance(kept[:n], parts.Theta)
	}

	// One draw's programs find all of these in slot Theta.
	a := averager{Draws: &model.Draws{Count: min(thinned(n), len(kept[0])), At: n}, from: p.B}
	kept, a.swaps = o.withUnseenLevels(kept, deviations)
	if o.dispersion > 0 {
		own = append(slices.Clip(own), []float64{o.dispersion})
	}
	for _, draws := range slices.Concat(kept, own) {
		for s := range a.Count {
			parts.Theta = append(parts.Theta, draws[team.Boundary(len(draws), s, a.Count)])
		}
	}
	b, scores := p.B, p.Scores
	if o.layout.anchored {
		scores = b.Sub(scores, b.Arg(ir.Theta, n, 1))
	}
	if p.Classes > 2 {
		scores = p.ClassScores(scores)
	}
	a.Scores = a.each(scores)
	ownAt := func(at, size int) ir.Value { return b.Arg(ir.Theta, len(kept)+at, size) }
	switch family := parts.Family; {
	case parts.HasProba():
		o.averageProba(&a)
	case p.Gaussian:
		family = &model.Family{}
		a.Values = a.Scores
		if family.CDF, err = trace.Function(func(scores, y, w *G.Node) (*G.Node, error) { return losses.Gaussian{}.CDF(scores, y, w) }).Lower("noise", 1, 1); err != nil {
			return err
		}
		fallthrough
	case family != nil:
		if family.Mean != nil {
			a.Values = a.each(family.ImportAt(b, family.Mean, scores, ownAt))
		}
		if family.CDF != nil {
			a.CDF = a.mean(family.ImportAt(b, family.CDF, b.Input(p.Outputs()), ownAt), true)
		}
	}
	if !p.Linear { // or else the mean of f is f at the mean
		parts.Scores = a.mean(scores, false)
	} else if o.layout.anchored {
		parts.Scores, err = o.perScore(b.Sub(p.Scores, b.Const(stat.Mean(kept[n], nil))))
	}
	parts.Draws = a.Draws
	return cmp.Or(a.err, err)
}

// withUnseenLevels adds, for each column of groups, draws of the effect of a level that training has not seen.
// It returns them with the lookups that give such a level those.
func (o *outcome) withUnseenLevels(kept, deviations [][]float64) ([][]float64, map[ir.Value]ir.Value) {
	b, swaps, rng := o.problem.B, map[ir.Value]ir.Value{}, rand.New(rand.NewPCG(o.Seed, 1))
	for i := range o.parts.LearnedPriors {
		prior := o.learned.Priors[i]
		if prior.Order > 1 || prior.Columns.Len() == 0 {
			continue
		}
		levels := b.Slice(b.Input(o.Encoding.Width()), prior.Columns.Lo, prior.Columns.Hi)
		unseen := b.Zip(ir.Equal, b.Linear(levels, b.Spread(b.Const(1), b.Size(levels))), b.Const(0))
		lookup := b.Linear(levels, b.Arg(ir.Theta, prior.At, prior.Size))
		swaps[lookup] = b.Add(lookup, b.Mul(unseen, b.Arg(ir.Theta, len(kept), prior.Width())))
		for column := range prior.Width() {
			_, factor := prior.Run(column)
			effects := slices.Clone(deviations[i])
			for s := range effects {
				effects[s] *= rng.NormFloat64() / math.Sqrt(factor)
			}
			kept = append(slices.Clip(kept), effects)
		}
	}
	return kept, swaps
}

func (o *outcome) averageProba(a *averager) {
	const logUnderflow = -745
	b, parts := a.from, &o.parts
	proba, _ := parts.ImportProba(b, parts.ImportScores(b))
	if b.Size(proba) == 2 {
		a.Values = a.each(b.Slice(proba, 1, 2))
	}
	parts.Link, parts.Proba = model.Own, a.program(proba, false, func(b *ir.Builder, each ir.Value) []ir.Value {
		mean := a.Average(b, each)
		return []ir.Value{mean, b.Zip(ir.Max, b.Map(ir.Log, mean), b.Const(logUnderflow))}
	})
}

// An averager turns values of one draw into programs on all draws. It keeps the first error.
type averager struct {
	*model.Draws
	from  *ir.Builder
	swaps map[ir.Value]ir.Value // to make in each value
	err   error
}

func (a *averager) each(v ir.Value) *ir.Program {
	return a.program(v, false, func(b *ir.Builder, each ir.Value) []ir.Value { return []ir.Value{b.PerRow(each)} })
}

func (a *averager) mean(v ir.Value, drawnInput bool) *ir.Program {
	return a.program(v, drawnInput, func(b *ir.Builder, each ir.Value) []ir.Value { return []ir.Value{a.Average(b, each)} })
}

// program returns that of some outputs of v under each draw. The input may differ between draws too.
func (a *averager) program(v ir.Value, drawnInput bool, outputs func(b *ir.Builder, each ir.Value) []ir.Value) (q *ir.Program) {
	if a.err == nil {
		q, a.err = a.from.Program(a.from.Replace(a.swaps, v)...)
	}
	if a.err != nil {
		return nil
	}
	var b ir.Builder
	each := b.EachDraw(q, a.Count, func(n ir.Node) (ir.Value, bool) {
		if n.Op == ir.Arg {
			return b.Arg(ir.Theta, a.At+n.Dims[1]*a.Count, n.Size*a.Count), true
		} else if n.Op == ir.Input && drawnInput {
			return b.Input(n.Size * a.Count), true
		}
		return 0, false
	})
	q, a.err = b.Program(outputs(&b, each[0])...)
	return q
}

// covariance returns that of some draws, as its rows up to the diagonal.
func covariance(draws [][]float64, means []float64) []float64 {
	n, centred := len(draws[0]), slices.Concat(draws...)
	for j, mean := range means {
		floats.AddConst(-mean, centred[j*n:][:n])
	}
	packed := inference.Triangle(linalg.Dense(centred, len(draws), n))
	linalg.Scale(packed, 1/float64(n-1))
	return packed
}
