package models

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/expit-go/expit"
)

// Beta is the distribution of a probability μ with density proportional to μ^(Alpha−1)·(1−μ)^(Beta−1).
// The zero value stands for Beta{1, 1}, which is uniform.
type Beta struct{ Alpha, Beta float64 }

func (b Beta) orUniform() Beta {
	if b == (Beta{}) {
		return Beta{1, 1}
	}
	return b
}

// Mean is Alpha / (Alpha + Beta). Of a posterior, it is the probability of the next outcome.
func (b Beta) Mean() float64 {
	b = b.orUniform()
	return b.Alpha / (b.Alpha + b.Beta)
}

// Interval returns the range that holds μ with the given probability, such as 0.95, and leaves equal tails.
func (b Beta) Interval(level float64) (expit.Interval, error) {
	switch b = b.orUniform(); {
	case !(level > 0 && level < 1):
		return expit.Interval{}, fmt.Errorf("the level of an interval is %g; it must be between 0 and 1", level)
	case !(b.Alpha > 0 && b.Beta > 0) || math.IsInf(b.Alpha+b.Beta, 0):
		return expit.Interval{}, fmt.Errorf("the parameters of %+v must be positive and finite", b)
	}
	return expit.Interval{Lower: b.quantile((1 - level) / 2), Upper: b.quantile((1 + level) / 2)}, nil
}

func (b Beta) quantile(p float64) float64 {
	if min(b.Alpha, b.Beta) < 1e5 {
		return distuv.Beta{Alpha: b.Alpha, Beta: b.Beta}.Quantile(p)
	}
	// The incomplete beta function runs out of terms for large counts. Cornish and Fisher's series is then
	// right to a hundred-thousandth of the standard deviation.
	n, mean, z := b.Alpha+b.Beta, b.Mean(), distuv.UnitNormal.Quantile(p)
	return mean + z*math.Sqrt(mean*(b.Beta/n)/(n+1)) + (z*z-1)*(1-2*mean)/(3*(n+2))
}

// A Proportion is what counts say about the probability of one outcome.
type Proportion struct {
	// ML is the outcome's share of the counts, and NaN if there are none.
	ML float64
	// MAP is the mode of the posterior, and NaN if that has no single one for lack of counts.
	MAP float64
	// Posterior is the outcome's marginal. Its Alpha is the outcome's parameter in the Dirichlet posterior.
	Posterior Beta
}

// EstimateBernoulli estimates the probability of a 1 from the numbers, or weights, of ones and zeros:
//
//	ML = m₁/N,  MAP = (m₁+α−1) / (N+α+β−2).
func EstimateBernoulli(ones, zeros float64, prior Beta) (Proportion, error) {
	prior = prior.orUniform()
	both, err := EstimateCategorical([]float64{ones, zeros}, []float64{prior.Alpha, prior.Beta})
	if err != nil {
		return Proportion{}, err
	}
	return both[0], nil
}

// EstimateCategorical estimates the probability of each outcome from its count, under
// a Dirichlet prior with the given parameters α, or a uniform one if they are nil:
//
//	MLₖ = mₖ/N,  MAPₖ = (mₖ+αₖ−1) / Σⱼ(mⱼ+αⱼ−1).
//
// Where mₖ+αₖ is below 1 the posterior peaks at 0, and the term counts as 0.
func EstimateCategorical(counts, prior []float64) ([]Proportion, error) {
	if len(counts) < 2 || prior != nil && len(prior) != len(counts) {
		return nil, fmt.Errorf("there are %d counts and %d parameters of the prior; give the same number of each, at least 2", len(counts), len(prior))
	}
	out := make([]Proportion, len(counts))
	var total, peaks, before, after float64
	for k, count := range counts {
		alpha := 1.0
		if prior != nil {
			alpha = prior[k]
		}
		if !(count >= 0 && alpha > 0) {
			return nil, fmt.Errorf("outcome %d has a count of %g and a prior of %g; a count cannot be negative, and a prior must be positive", k+1, count, alpha)
		}
		out[k] = Proportion{ML: count, MAP: max(count+(alpha-1), 0), Posterior: Beta{count + alpha, before}}
		total, peaks, before = total+count, peaks+out[k].MAP, before+count+alpha
	}
	if math.IsInf(before, 0) {
		return nil, errors.New("the counts and the prior must be finite")
	}
	for k := len(out) - 1; k >= 0; k-- {
		p := &out[k]
		p.ML, p.MAP, p.Posterior.Beta = p.ML/total, p.MAP/peaks, p.Posterior.Beta+after
		after += p.Posterior.Alpha
	}
	return out, nil
}
