package discriminative

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/model"
)

const updateSetting = advice.Setting("Update")

var errOtherLikelihood = advice.Errorf("the model in %s has another likelihood; give the same one again in %s", updateSetting, advice.Setting("Loss"))

var errUpdateLearned = advice.Errorf("a model with learned priors, such as curves and groups, cannot go on by %s; fit it to all rows, with the earlier model in %s", updateSetting, advice.Setting("Start"))

// earlier returns the model that is updated, which is empty if there is none.
func (s *Spec) earlier() *model.Parts { return (*model.Model)(s.Update).Parts() }

// asUpdate returns the spec with what updating implies.
func (s Spec) asUpdate() (Spec, error) {
	switch old := s.earlier(); {
	case s.Prior != nil || s.Start != nil || s.Baselines != nil:
		return s, advice.Errorf("%s gives the prior, the start and the baselines; leave %s, %s and %s out", updateSetting, advice.Setting("Prior"), advice.Setting("Start"), advice.Setting("Baseline"))
	case old.LearnedPriors != nil:
		return s, errUpdateLearned
	case old.Posterior == nil:
		return s, advice.Errorf("the model in %s holds no posterior; fit it again with standard errors, under no L1 prior", updateSetting)
	case old.Encoding.Task != s.Target.encoding(s.Loss).Task:
		return s, advice.Errorf("the model in %s has another kind of target", updateSetting)
	case !s.sameKindOfLoss(old):
		return s, errOtherLikelihood
	}
	s.Start, s.Uncertainty = s.Update, max(s.Uncertainty, standardErrors)
	return s, nil
}

// addEarlierPosterior makes it the prior of a graph: ½‖R·(θ − θ₀)‖², with a ridge on the weights of new levels.
func (f *fitting) addEarlierPosterior(g *trace.Graph, places []int32) error {
	b, old := g.B, f.earlier()
	if g.Learned {
		return errors.New("a layer that measures the rows, such as Standardize, would give the earlier weights another meaning; leave it out of both fits")
	}
	if len(places) != len(old.Theta) {
		return fmt.Errorf("f has %d of the earlier model's %d parameters; both need the same f", len(places), len(old.Theta))
	}
	n, root := len(g.Start), []float64(old.Posterior.Root)
	ridge := make([]float64, n)
	var params []ir.Value
	for _, param := range g.Params {
		params = append(params, b.Arg(ir.Theta, param.At, param.Size))
		for j := param.At; j < param.At+param.Size && param.Penalised; j++ {
			ridge[j] = old.Posterior.Strength
		}
	}
	for _, j := range places {
		ridge[j] = 0
	}
	theta, diagonal := b.Concat(params...), len(root) == len(places)
	change := b.Sub(b.Gather(theta, places), b.Const(old.Theta...))
	var residual, pull ir.Value
	if diagonal {
		residual = b.Mul(change, b.Const(root...))
		pull = b.Mul(residual, b.Const(root...))
	} else {
		residual = b.MatMul(change, b.Const(root...), 1, len(places), len(root)/len(places), false, true)
		pull = b.Linear(residual, b.Const(root...))
	}
	held := b.Mul(theta, b.Const(ridge...))
	g.AddPrior(b.Mul(b.Const(0.5), b.Add(b.Sum(b.Map(ir.Square, residual)), b.Sum(b.Mul(held, theta)))), b.Add(b.Scatter(pull, places, n), held))
	return nil
}

// beginUpdate compiles the objective again, under the earlier posterior.
func (f *fitting) beginUpdate() (err error) {
	// Matching a model whose parameters are their own numbers shows where each has gone.
	numbered := *f.earlier()
	numbered.Theta = make([]float64, len(numbered.Theta))
	for j := range numbered.Theta {
		numbered.Theta[j] = float64(j + 1)
	}
	matched, err := f.match(&numbered, make([]float64, len(f.problem.Start)))
	if err != nil {
		return err
	}
	f.places = slices.Repeat([]int32{-1}, len(numbered.Theta))
	for j, number := range matched {
		if number > 0 {
			f.places[int(number)-1] = int32(j)
		}
	}
	f.places = slices.DeleteFunc(f.places, func(j int32) bool { return j < 0 })
	// The base rates are those of all the rows so far.
	e, earlierWeight := f.Encoding, numbered.Posterior.Weight
	for c, rate := range numbered.BaseRates {
		e.ClassWeights[c] = (e.ClassWeights[c] + rate*earlierWeight) * e.Weight / (e.Weight + earlierWeight)
	}
	f.problem, err = f.build(f.Loss)
	return err
}

// checkLink refuses an update whose scores have changed their meaning, as from logits to probits.
func (o *outcome) checkLink() error {
	old, e := o.earlier(), o.parts.Estimates
	if o.Update != nil && (old.Link != o.parts.Link || e != nil && old.Estimates != nil && old.Estimates.Odds != e.Odds) {
		return errOtherLikelihood
	}
	return nil
}

// keepPosterior stores what a later update needs: the Hessian, or if h is nil its diagonal.
func (o *outcome) keepPosterior(p curvature.Problem, h *curvature.Hessian) (err error) {
	kept := &model.Posterior{Weight: p.Weight}
	if old := o.earlier().Posterior; old != nil {
		kept.Weight, kept.Strength = kept.Weight+old.Weight, old.Strength
	} else if o.report.Lambda > 0 {
		kept.Strength = o.report.Lambda
	}
	if h != nil {
		kept.Root = slices.Concat(h.Factor()...)
	} else if kept.Root, err = p.Diagonal(o.result.X); err == nil {
		kernel.Map(kernel.Sqrt, kept.Root, kept.Root)
	}
	linalg.Scale(kept.Root, math.Sqrt(p.Weight))
	if err == nil {
		o.parts.Posterior = kept
	}
	return err
}
