package inference

import (
	"errors"
	"fmt"
	"math"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/nuts"
)

// logSpread is the prior deviation of the logarithm of a likelihood's positive parameter.
const logSpread = 2

// ErrImproper is the error for a posterior that is plainly no distribution.
var ErrImproper = errors.New("the posterior is improper")

// A Posterior is that of a problem whose objective, over a dispersion, is a negative log density.
//
// It is sampled in coordinates x that make it nearly a standard normal: θ = bounded(Mode + noise·root·x),
// where root is one of the Laplace covariance, and noise is the noise's deviation over its estimate.
type Posterior struct {
	curvature.Problem
	Mode []float64
	// Dispersion is 1 for a likelihood. Under a Gaussian loss it is the estimate of the noise's variance, which is sampled too.
	Dispersion float64
	// Aliased counts the features that the fit has held at 0.
	Aliased int
	// Logs has the prior mean of each parameter that is the logarithm of a likelihood's own, by its place in θ.
	Logs []Log

	root   kernel.Matrix[float64] // a row for each coordinate
	bounds []bound
	plan   *engine.Plan
	// scaled is set if the prior's variance is a multiple of the noise's, so that the whole posterior widens with that.
	scaled bool
	// freedom is the power of the noise's deviation that divides the density of x.
	freedom float64
}

// A Log is a parameter under a normal prior of deviation logSpread.
type Log struct {
	At   int
	Mean float64
}

// A Draw is one from a Posterior. It is valid during the call that is given it.
type Draw struct {
	Theta []float64
	// Deviations holds that of the noise, under a Gaussian loss.
	Deviations []float64
}

// Run returns the run that samples it. Each chain calls newRecorder once, for what turns a draw into the quantities to keep.
func (s *Posterior) Run(newRecorder func() func(Draw) ([]float64, error)) (run nuts.Run, err error) {
	if err := s.whiten(); err != nil {
		return run, err
	}
	if s.Gaussian {
		if err := s.countFreedom(); err != nil {
			return run, err
		}
	}
	program, err := s.B.Program(s.Cost, s.B.Concat(s.Grads...), s.Penalty)
	if err != nil {
		return run, err
	}
	s.plan, err = engine.Compile(program, s.Shape.Sparse)
	run.Size, run.InTurn = s.root.Rows, !s.inMemory()
	if s.Gaussian {
		run.Size++
	}
	run.New = func() nuts.Density {
		n := len(s.Mode)
		d := &density{Posterior: s, runner: engine.NewRunner[float64](s.plan), record: newRecorder(), shift: make([]float64, n)}
		d.runner.Alone, d.Theta = !run.InTurn && team.Size() < 2*nuts.Chains, make([]float64, n)
		d.slopes, d.pulls = make([]float64, len(s.bounds)), make([]float64, len(s.bounds))
		return d
	}
	return run, err
}

// countFreedom gives the noise's deviation σ the prior 1/σ. A Gaussian prior on θ has its variance multiplied
// by σ², as it has in the fit, and then the posterior of a linear f is Student's t. Any other is taken as it stands.
func (s *Posterior) countFreedom() error {
	s.freedom, s.scaled = s.Weight-float64(s.root.Rows), s.QuadraticPrior()
	if s.scaled {
		held, err := s.priorRank()
		if err != nil {
			return err
		}
		s.freedom += float64(held)
	}
	const rounding = 1e-28 // of a square
	if s.freedom < 1 || !(s.Dispersion > rounding*(s.TargetMean*s.TargetMean+s.TargetVariance)) {
		return fmt.Errorf("%w: f can go through every row, which leaves nothing to measure the noise by", ErrImproper)
	}
	return nil
}

// A density is one chain's copy of a Posterior.
type density struct {
	*Posterior
	Draw
	runner  *engine.Runner[float64]
	record  func(Draw) ([]float64, error)
	scratch kernel.Scratch
	scales  [2]float64

	// What locate leaves.
	shift           []float64 // of θ from the mode, before the bounds
	slopes, pulls   []float64 // of each bound
	logNoise, widen float64
}

// noiseStep is the deviation that the noise's logarithm has.
func (s *Posterior) noiseStep() float64 { return 1 / math.Sqrt(2*s.freedom) }

// locate sets the draw that x stands for, and returns minus the logarithm of the bounds' Jacobian.
func (d *density) locate(x []float64) (energy float64) {
	d.widen, d.Deviations = 1, d.Deviations[:0]
	if d.Gaussian {
		d.logNoise = d.noiseStep() * x[d.root.Rows]
		if d.Deviations = append(d.Deviations, math.Sqrt(d.Dispersion)*math.Exp(d.logNoise)); d.scaled {
			d.widen = math.Exp(d.logNoise)
		}
	}
	kernel.MatMul(linalg.Dense(d.shift, 1, d.root.Cols), linalg.Dense(x, 1, d.root.Rows), d.root, false, &d.scratch)
	copy(d.Theta, d.Mode)
	kernel.Axpy(d.Theta, d.widen, d.shift)
	for i, b := range d.bounds {
		var cost float64
		d.Theta[b.at], cost, d.pulls[i] = b.apply(d.Theta[b.at])
		energy, d.slopes[i] = energy+cost, b.gain*math.Exp(-cost)
	}
	return energy
}

// Energy implements [nuts.Density].
func (d *density) Energy(grad, x []float64) (float64, error) {
	energy, precision := d.locate(x), math.Exp(-2*d.logNoise)/d.Dispersion
	if d.scales = [2]float64{precision, precision * d.Strength()}; d.Gaussian && !d.scaled {
		d.scales[1] = d.Strength()
	}
	if err := d.runner.Sum(d.Ctx, d.Source, d.Theta, d.scales[:]); err != nil {
		return 0, err
	}
	cost, slope := d.runner.Output(0)[0], d.runner.Output(1)
	for _, log := range d.Logs {
		z := (d.Theta[log.At] - log.Mean) / logSpread
		energy, slope[log.At] = energy+z*z/2, slope[log.At]+z/logSpread
	}
	for i, b := range d.bounds {
		slope[b.at] = slope[b.at]*d.slopes[i] + d.pulls[i]
	}
	kernel.MatMul(linalg.Dense(grad, d.root.Rows, 1), d.root, linalg.Dense(slope, len(slope), 1), false, &d.scratch)
	if !d.Gaussian {
		return energy + cost, nil
	}
	linalg.Scale(grad[:d.root.Rows], d.widen)
	power, byLog := d.freedom, d.widen*kernel.Dot(slope, d.shift)-2*cost
	if !d.scaled {
		power, byLog = d.Weight, 2*(d.scales[1]*d.runner.Output(2)[0]-cost)
	}
	grad[d.root.Rows] = (byLog + power) * d.noiseStep()
	return energy + cost + power*d.logNoise, nil
}

// Record implements [nuts.Density].
func (d *density) Record(x []float64) ([]float64, error) {
	d.locate(x)
	return d.record(d.Draw)
}
