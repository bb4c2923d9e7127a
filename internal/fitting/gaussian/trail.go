package gaussian

import (
	"math"
	"slices"
)

// A Trail is where each run of a fit stood when its last step began. The runs come
// in a fixed order, so a fit that is given the trail of an earlier try repeats only those steps.
type Trail []Footing

// A Footing is all that a run needs for its next step.
type Footing struct {
	Step             int
	Moments          *Moments
	History          []float64
	Before, LastGain float64 // the log-likelihood, and its last rise for each row
	// Widened, unless nil, marks for each covariance block the columns in which it once collapsed.
	Widened []bool
}

// apart returns a footing that shares no moments with f, since a step changes those that it is given.
func (f Footing) apart() Footing {
	m := *f.Moments
	m.Weights, m.Means, m.Cov = slices.Clone(m.Weights), slices.Clone(m.Means), slices.Clone(m.Cov)
	f.Moments = &m
	return f
}

// footing returns where the next run starts: on the trail, or else at start.
func (o *MixtureOptions) footing(start *Moments) Footing {
	// A raised MaxIter can lead BIC off the trail.
	if o.runs++; o.runs > len(o.Trail) || o.Trail[o.runs-1].Moments.Layout != start.Layout {
		o.Trail = append(slices.Clip(o.Trail[:o.runs-1]), Footing{Moments: start, Before: math.Inf(-1), LastGain: math.Inf(1)})
	}
	return o.Trail[o.runs-1].apart()
}

// advance moves the present run on.
func (o *MixtureOptions) advance(f Footing) error {
	if o.Moved == nil {
		return nil
	}
	o.Trail[o.runs-1] = f.apart()
	return o.Moved(o.Trail)
}

// A pocket holds the best mixture that any step has reached, for a fit that is interrupted.
type pocket struct {
	mix     *Mixture
	bic     float64
	history []float64
}

func (k *pocket) offer(p *population, mix *Mixture, history []float64) {
	collapsed := slices.Max(mix.pressed) > slices.Min(mix.pressed)
	if bic := p.bic(mix); !collapsed && (k.mix == nil || bic <= k.bic) {
		*k = pocket{mix, bic, history}
	}
}

func (k *pocket) take(p *population) *Mixture {
	k.mix.History, k.mix.Converged = k.history, false
	k.mix.sort(p.firstLive())
	return k.mix
}

func (p *population) bic(mix *Mixture) float64 {
	return float64(mix.Free())*math.Log(max(p.observations, 1)) - 2*mix.LogLikelihood/p.weight*p.observations
}
