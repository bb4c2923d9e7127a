package inference

import (
	"errors"
	"fmt"
	"math"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/marginal"
	"github.com/expit-go/expit/internal/fitting/nuts"
)

const (
	// logSpread is the prior deviation of the logarithm of a likelihood's positive parameter.
	logSpread = 2
	// termSize is the prior mean of a learned term's deviation, in logits or in deviations of the target.
	termSize = 2.5
)

// ErrImproper is the error for a posterior that is plainly no distribution.
var ErrImproper = errors.New("the posterior is improper")

// A Posterior is that of a problem whose objective, over a dispersion, is a negative log density.
//
// It is sampled in coordinates that make it nearly a standard normal. They are z, then one for the logarithm
// of any noise, and one for that of each learned strength. With a root of the Laplace covariance,
//
//	θ = shrunk(bounded(Mode + root·z·noise/its estimate))
type Posterior struct {
	curvature.Problem
	Mode []float64
	// Dispersion is 1 for a likelihood. Under a Gaussian loss it is the estimate of the noise's variance, which is sampled too.
	Dispersion float64
	// Aliased counts the features that the fit has held at 0.
	Aliased int
	Logs    []Log
	// Learned, unless nil, has the priors whose strengths are sampled too. It is changed.
	Learned *marginal.Fit

	// One of these gives the root.
	dense     kernel.Matrix[float64]
	hierarchy *marginal.Hierarchy

	bounds []bound
	plan   *engine.Plan
	// scaled is set if the prior's variance is a multiple of the noise's, so that the whole posterior widens with that.
	scaled bool
	// power is that of the noise's deviation which divides the density, and noiseStep is about the deviation of its logarithm.
	power, noiseStep float64
}

// A Log is the logarithm of a likelihood's own parameter, which has a normal prior of deviation logSpread.
type Log struct {
	At   int // in θ
	Mean float64
}

// A Draw is one from a Posterior. It is valid during the call that is given it.
type Draw struct {
	Theta []float64
	// Deviations holds that of each learned prior and then, under a Gaussian loss, that of the noise.
	Deviations []float64
}

// Run returns the run that samples it. Each chain calls newRecorder once, for what turns a draw into the quantities to keep.
func (s *Posterior) Run(newRecorder func() func(Draw) ([]float64, error)) (run nuts.Run, err error) {
	const rounding = 1e-28 // of a square
	if s.Gaussian && !(s.Dispersion > rounding*(s.TargetMean*s.TargetMean+s.TargetVariance)) {
		return run, errNoNoise
	}
	if err := s.whiten(); err != nil {
		return run, err
	}
	_, inMemory := s.Source.(*rows.Block)
	run.Size, run.InTurn = s.newRoot().Size(), !inMemory
	if s.Gaussian {
		if err := s.countPower(run.Size); err != nil {
			return run, err
		}
		run.Size++
	}
	if s.hierarchy != nil {
		run.Size += s.hierarchy.Strengths()
	}
	if s.plan, err = engine.CompileValues(s.B, s.Shape.Sparse, s.OneProduct(s.Cost, s.B.Concat(s.Grads...), s.Penalty)...); err != nil {
		return run, err
	}
	run.New = func() nuts.Density {
		d := &density{Posterior: s, root: s.newRoot(), runner: engine.NewRunner[float64](s.plan), record: newRecorder()}
		d.chain, _ = d.root.(*marginal.Chain)
		d.runner.Alone = inMemory && team.Size() < 2*nuts.Chains
		d.Theta, d.shift = make([]float64, len(s.Mode)), make([]float64, len(s.Mode))
		d.slopes, d.pulls = make([]float64, len(s.bounds)), make([]float64, len(s.bounds))
		return d
	}
	return run, err
}

var errNoNoise = fmt.Errorf("%w: f can go through every row, which leaves nothing to measure the noise by", ErrImproper)

// countPower gives the noise's deviation σ the prior 1/σ, where z has the given size. A Gaussian prior on θ has its variance
// multiplied by σ², as it has in the fit, and then the posterior of a linear f is Student's t. Any other is taken as it stands.
func (s *Posterior) countPower(size int) error {
	if s.power, s.scaled = s.Weight, s.QuadraticPrior(); s.hierarchy != nil {
		s.power += float64(s.hierarchy.Held())
	}
	freedom := s.power - float64(size)
	if s.scaled {
		held, err := s.priorRank()
		if err != nil {
			return err
		}
		freedom += float64(held)
		s.power = freedom
	}
	if s.noiseStep = 1 / math.Sqrt(2*freedom); freedom < 1 {
		return errNoNoise
	}
	return nil
}

// A density is one chain's copy of a Posterior.
type density struct {
	*Posterior
	Draw
	root   root
	chain  *marginal.Chain // nil without learned priors
	runner *engine.Runner[float64]
	record func(Draw) ([]float64, error)
	scales [2]float64

	// What locate leaves.
	shift         []float64 // root·z
	slopes, pulls []float64 // of each bound
	noise, widen  float64
}

// locate sets the θ that x stands for. It returns the part of the energy that comes from the noise's power and the bounds' Jacobian.
func (d *density) locate(x []float64) (energy float64) {
	z, rest := x[:d.root.Size()], x[d.root.Size():]
	if d.noise, d.widen = math.Sqrt(d.Dispersion), 1; d.Gaussian {
		ratio := math.Exp(d.noiseStep * rest[0])
		if d.noise, energy, rest = d.noise*ratio, d.power*d.noiseStep*rest[0], rest[1:]; d.scaled {
			d.widen = ratio
		}
	}
	d.root.Push(d.shift, z)
	copy(d.Theta, d.Mode)
	kernel.Axpy(d.Theta, d.widen, d.shift)
	for i, b := range d.bounds {
		var cost float64
		d.Theta[b.at], cost, d.pulls[i] = b.apply(d.Theta[b.at])
		energy, d.slopes[i] = energy+cost, b.gain*math.Exp(-cost)
	}
	if d.chain != nil {
		d.chain.Shrink(d.Theta, rest)
	}
	return energy
}

// Energy implements [nuts.Density]. The gradient goes back through the steps of locate.
func (d *density) Energy(grad, x []float64) (float64, error) {
	energy := d.locate(x)
	precision, unscaled := 1/(d.noise*d.noise), d.Gaussian && !d.scaled
	if d.scales = [2]float64{precision, precision * d.Strength()}; unscaled {
		d.scales[1] = d.Strength()
	}
	if err := d.runner.Sum(d.Ctx, d.Source, d.Theta, d.scales[:]); err != nil {
		return 0, err
	}
	cost, slope := d.runner.Output(0)[0], d.runner.Output(1)
	byNoise := d.power - 2*cost // the derivative by its logarithm
	if unscaled {
		byNoise += 2 * d.scales[1] * d.runner.Output(2)[0]
	}
	for _, log := range d.Logs {
		z := (d.Theta[log.At] - log.Mean) / logSpread
		energy, slope[log.At] = energy+z*z/2, slope[log.At]+z/logSpread
	}
	if d.chain != nil {
		more, moreByNoise := d.chain.Energy(slope, grad[len(grad)-d.chain.Strengths():], d.Theta, d.noise)
		// A learned term may go through every row, so the noise then has the prior of such a term's deviation, and not 1/σ.
		if energy, byNoise = energy+more, byNoise+moreByNoise; d.Gaussian {
			ratio := d.noise / (termSize * d.ScoreScale(0))
			energy, byNoise = energy+ratio-math.Log(ratio), byNoise+ratio-1
		}
	}
	for i, b := range d.bounds {
		slope[b.at] = slope[b.at]*d.slopes[i] + d.pulls[i]
	}
	if d.scaled {
		linalg.Scale(slope, d.widen)
		byNoise += kernel.Dot(slope, d.shift)
	}
	if d.root.Pull(grad[:d.root.Size()], slope); d.Gaussian {
		grad[d.root.Size()] = byNoise * d.noiseStep
	}
	return energy + cost, nil
}

// Record implements [nuts.Density].
func (d *density) Record(x []float64) ([]float64, error) {
	d.locate(x)
	if d.Deviations = d.Deviations[:0]; d.chain != nil {
		d.Deviations = d.chain.Deviations(d.Deviations, d.noise)
	}
	if d.Gaussian {
		d.Deviations = append(d.Deviations, d.noise)
	}
	return d.record(d.Draw)
}
