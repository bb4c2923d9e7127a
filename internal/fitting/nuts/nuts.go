// Package nuts draws from the distribution of a vector, given its density and gradient, by the no-U-turn sampler.
//
// It warms up until its metric has settled, and then draws until the chains agree and hold enough. It is quickest
// where the distribution is close to a standard normal, so a caller that knows a mode and its curvature should whiten by them.
package nuts

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// Chains does not follow the number of cores, so that the draws do not either.
	Chains = 4
	// AgreedRHat is the R-hat below which chains agree.
	AgreedRHat = 1.01
)

// A Density is one chain's own copy of a distribution.
type Density interface {
	// Energy returns minus the log density at x, but for a constant, and writes its gradient. It may be NaN where the density is 0.
	Energy(grad, x []float64) (float64, error)
	// Record returns the quantities to keep of a draw, in a slice of their own.
	Record(x []float64) ([]float64, error)
}

// A Run says what to sample, and for how long.
type Run struct {
	Size int // of x
	New  func() Density
	// Watched is how many of the recorded quantities, from the first, must each get so many Effective draws.
	Watched, Effective int
	Seed               uint64
	// InTurn has one chain run at a time.
	InTurn bool
	// Progress, unless nil, is called now and then with the fewest effective draws so far.
	Progress func(effective int)
}

// A Result holds draws that have passed every check.
type Result struct {
	// Draws has for each recorded quantity those of each chain in turn. Chains that mix slowly are thinned.
	Draws [][]float64
	// Effective and RHat are those of the watched quantities, and NaN for a constant.
	Effective, RHat []float64
}

// ErrDiverged says that trajectories left the distribution at every step that was long enough to cross it.
var ErrDiverged = errors.New("the sampler diverges, and shorter steps do not help")

// An Unmixed error names the watched quantity that is furthest from having enough draws that agree.
type Unmixed struct {
	Quantity, Draws int
	Effective, RHat float64
}

func (e *Unmixed) Error() string {
	return fmt.Sprintf("after %d draws only %.0f are effective, and R-hat is %.3f", e.Draws, e.Effective, e.RHat)
}

type sampler struct {
	Run
	metric    *metric
	chains    [Chains]*chain
	step      float64
	gradients [Chains]float64 // that the present draws have taken
}

// Sample runs the chains. One seed gives the same draws on any number of threads.
func (r Run) Sample() (*Result, error) {
	const mostHalvings = 3
	s := &sampler{Run: r, metric: newMetric(r.Size), step: tripleStep}
	for i := range s.chains {
		s.chains[i] = newChain(r.New(), s.metric, rand.New(rand.NewPCG(r.Seed, 0x6e757473+uint64(i))))
	}
	if err := s.each((*sampler).start); err != nil {
		return nil, err
	}
	if err := s.warmUp(); err != nil {
		return nil, err
	}
	result, err := s.draw()
	// A divergence marks a region that the step is too long for, and that the draws so far lack.
	for i := 0; i < mostHalvings && errors.Is(err, ErrDiverged); i++ {
		s.step = min(s.step, tripleStep) / 2
		if result, err = s.draw(); errors.As(err, new(*Unmixed)) { // the step is now too short to get anywhere
			return nil, ErrDiverged
		}
	}
	return result, err
}

// each does something with each chain. It returns the error of the first that has one.
func (s *sampler) each(do func(s *sampler, chain int) error) error {
	var errs [Chains]error
	var running sync.WaitGroup
	for i := range Chains {
		if running.Go(func() { errs[i] = do(s, i) }); s.InTurn {
			running.Wait()
		}
	}
	running.Wait()
	return cmp.Or(errs[:]...)
}

// start puts a chain further out than a standard normal would, so that chains which do not mix disagree, or as far out as the density allows.
func (s *sampler) start(i int) error {
	const widest, narrowest = 1.5, 1e-9
	c := s.chains[i]
	p := &c.whole.pick
	c.evaluate(p)
	for width, atCentre := widest, p.energy; width > narrowest && c.err == nil; width /= 2 {
		for j := range p.z {
			p.z[j] = width * c.rng.NormFloat64()
		}
		if c.evaluate(p); math.Abs(p.energy-atCentre) < 4*widest*widest*float64(s.Size+2) && !math.IsNaN(0*floats.Sum(p.grad)) {
			return nil
		}
	}
	return cmp.Or(c.err, ErrDiverged)
}

// warmUp adapts the metric to windows of growing length, until it hardly changes, and then the step to it.
func (s *sampler) warmUp() error {
	const shortest, longest = 25, 400
	for length, change := shortest, math.Inf(1); length <= longest && change > settled; length *= 2 {
		z, grad, err := s.tune(length)
		if err != nil {
			return err
		}
		var points [][]float64
		for _, c := range s.chains {
			points = append(points, c.whole.pick.z)
		}
		change = s.metric.adapt(z, grad, points)
	}
	_, _, err := s.tune(2 * shortest)
	return err
}

// tune runs the chains while each looks for the step that is accepted often enough, by Robbins and Monro's
// iteration. It sets the step to their mean, and returns the draws with their gradients.
func (s *sampler) tune(length int) (z, grad *mat.Dense, _ error) {
	const wanted, gain = 0.8, 2
	z, grad = mat.NewDense(Chains*length, s.Size, nil), mat.NewDense(Chains*length, s.Size, nil)
	var logSteps [Chains]float64
	err := s.each(func(s *sampler, i int) error {
		c, step := s.chains[i], s.step
		c.evaluate(&c.whole.pick)
		for t := 0; t < length && c.err == nil; t++ {
			step = min(quarterTurn, step*math.Exp(gain*(c.transition(step)-wanted)/math.Sqrt(float64(t+1))))
			if t >= length/2 {
				logSteps[i] += math.Log(step) / float64(length-length/2)
			}
			z.SetRow(i*length+t, c.whole.pick.z)
			grad.SetRow(i*length+t, c.whole.pick.grad)
		}
		return c.err
	})
	s.step = math.Exp(floats.Sum(logSteps[:]) / Chains)
	s.report(0)
	return z, grad, err
}

func (s *sampler) report(effective float64) {
	if s.Progress != nil {
		s.Progress(int(effective))
	}
}

// draw lengthens the chains until they pass the checks, or plainly never will.
func (s *sampler) draw() (*Result, error) {
	const (
		mostThinning = 64
		// A run is hopeless if it is forecast to need so many times the longest chain, or so many gradients for each draw of its first round.
		tooLong, tooCostly = 4, 2e4
	)
	even := func(n float64) int { return 2 * int(math.Ceil(n/2)) }
	first := even(max(1.25*float64(s.Effective), 400) / Chains)
	most, stride := max(4*first, 1200), 1
	var kept [Chains][][]float64
	clear(s.gradients[:])
	for length := first; ; {
		if err := s.each(func(s *sampler, i int) error { return s.extend(i, &kept[i], length, stride) }); err != nil {
			return nil, err
		}
		r := &Result{Draws: byQuantity(slices.Concat(kept[:]...))}
		r.Effective, r.RHat = diagnose(r.Draws[:s.Watched])
		worst, short := s.worst(r)
		if s.report(min(1, 1/short) * float64(s.Effective)); short < 1 {
			return r, nil
		}
		if length == most && (stride == mostThinning || short*float64(stride) > tooLong*mostThinning) || short*floats.Sum(s.gradients[:]) > tooCostly*Chains*float64(first) {
			return nil, &Unmixed{worst, Chains * length * stride, r.Effective[worst], r.RHat[worst]}
		}
		if length == most {
			for i, draws := range kept {
				for t := range most / 2 {
					draws[t] = draws[2*t+1]
				}
				kept[i] = draws[:most/2]
			}
			length, stride = most/2, 2*stride
		}
		length = min(most, even(float64(length)*min(max(1.1*short, 1.2), 2)))
	}
}

// extend runs a chain until so many draws are kept, one in each stride.
func (s *sampler) extend(i int, kept *[][]float64, length, stride int) error {
	for c := s.chains[i]; len(*kept) < length; {
		for range stride {
			c.transition(s.step)
			if s.gradients[i] += float64(c.steps); c.diverged {
				return cmp.Or(c.err, ErrDiverged)
			}
		}
		c.position(c.x, c.whole.pick.z)
		record, err := c.Record(c.x)
		if err != nil {
			return err
		}
		*kept = append(*kept, record)
	}
	return nil
}

// worst returns the quantity that is furthest from passing, and about how many times longer the chains must be for it.
func (s *sampler) worst(r *Result) (quantity int, short float64) {
	for j, rHat := range r.RHat {
		if its := max(float64(s.Effective)/r.Effective[j], (rHat*rHat-1)/(AgreedRHat*AgreedRHat-1)); its > short {
			quantity, short = j, its
		}
	}
	return quantity, short
}

func byQuantity(records [][]float64) [][]float64 {
	draws := slices.Collect(slices.Chunk(make([]float64, len(records)*len(records[0])), len(records)))
	for t, record := range records {
		for j, x := range record {
			draws[j][t] = x
		}
	}
	return draws
}
