package bayes

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/expit-go/expit/internal/fitting/gaussian"
	"github.com/expit-go/expit/internal/model"
)

// Sampler returns a function that draws a row of class c from a model that Fit made,
// and hands add the values of x that are not 0. It may add to a value more than once.
// The number of draws from a multinomial is Poisson, with the class's mean.
func Sampler(p *model.Parts, rng *rand.Rand) (func(c int, add func(j int, v float64)), error) {
	l, k := &layout{Encoding: p.Encoding}, len(p.Encoding.Classes)
	codes, err := p.Shaped("distributions", l.NumInputs())
	if err != nil {
		return nil, err
	}
	for in, code := range codes {
		l.families = append(l.families, Family(code))
		if l.families[in] == Gaussian && !numeric(l.Encoding, in) {
			return nil, errors.New("the model's distributions do not suit its columns")
		}
	}
	normal, bernoulli, groups, d := l.inputs(Gaussian), l.inputs(Bernoulli), l.multinomials(), l.values()
	normals := &gaussian.Set{Layout: gaussian.Layout{Form: gaussian.Diagonal, K: k}}
	var probabilities, lengths []float64
	var errs [3]error
	if normal != nil {
		normals, errs[0] = gaussian.Load(p, "", k, len(normal))
	}
	if bernoulli != nil || groups != nil {
		probabilities, errs[1] = p.Shaped("probabilities", k, d)
	}
	if groups != nil {
		lengths, errs[2] = p.Shaped("lengths", len(groups), k)
	}
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	urns := make([]urn, len(groups)*k)
	for i := range urns {
		group := groups[i/k]
		urns[i] = newUrn(group, probabilities[i%k*d:])
		urns[i].mean, urns[i].single = lengths[i], l.families[l.Term(group[0].lo).Input] == Categorical
	}
	x, drawNormal := make([]float64, len(normal)), normals.Sampler(rng)
	return func(c int, add func(int, float64)) {
		drawNormal(x, c)
		for j, in := range normal {
			add(l.Start(in), x[j])
		}
		for _, in := range bernoulli {
			for j := l.Start(in); j < l.Start(in+1); j++ {
				if rng.Float64() < probabilities[c*d+j] {
					add(j, 1)
				}
			}
		}
		for group := range groups {
			urns[group*k+c].draw(rng, add)
		}
	}, nil
}

// An urn is one categorical or multinomial distribution.
type urn struct {
	values     []int
	cumulative []float64
	mean       float64 // of the number of draws
	single     bool
}

func newUrn(group []span, probabilities []float64) (u urn) {
	sum := 0.0
	for _, s := range group {
		u.values, u.cumulative = slices.Grow(u.values, s.hi-s.lo), slices.Grow(u.cumulative, s.hi-s.lo)
		for j := s.lo; j < s.hi; j++ {
			sum += probabilities[j]
			u.values, u.cumulative = append(u.values, j), append(u.cumulative, sum)
		}
	}
	return u
}

func (u *urn) draw(rng *rand.Rand, add func(int, float64)) {
	poisson := func(mean float64) float64 {
		if !(mean > 0) {
			return 0
		}
		return distuv.Poisson{Lambda: mean, Src: rng}.Rand()
	}
	draws := 1
	switch {
	case u.single:
	case u.mean > float64(len(u.values)): // the counts of a Poisson number of draws are each Poisson
		before := 0.0
		for i, sum := range u.cumulative {
			if count := poisson(u.mean * (sum - before)); count > 0 {
				add(u.values[i], count)
			}
			before = sum
		}
		return
	default:
		draws = int(poisson(u.mean))
	}
	for range draws {
		add(u.values[min(sort.SearchFloat64s(u.cumulative, rng.Float64()), len(u.values)-1)], 1)
	}
}
