package curvature

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/optimizers"
)

// A Centring is the coordinates for a method that needs each parameter to stay one of its own, as
// those that handle L1 and bounds do. Its curvature cannot be in a general basis. But a free
// intercept may stand for the score at the features' centre, which is most of the gain.
type Centring struct{ basis }

// Centring returns the coordinates that the estimator's curvature is in.
func (e *Estimator) Centring(theta []float64) (*Centring, error) {
	p := e.p
	if !e.Raw {
		return new(Centring), nil
	}
	if !p.raw {
		prior, err := p.PriorAt(theta)
		if err != nil {
			return nil, err
		}
		s := p.rawBasis()
		if p.Linear && p.Design != nil && p.Design.Intercept && p.Unlimited(p.Design.At[0], p.Outputs()) {
			if s, err = p.centredBasis(theta, prior, e.Structure == Dense); err != nil {
				return nil, err
			}
		}
		s.mix, s.pinned = nil, p.freeSums(prior)
		*p.geometry = geometry{basis: s, raw: true}
	}
	return &Centring{*p.basis}, nil
}

// Recentre moves the centre of such coordinates to the features' mean under the rows' curvatures at theta.
func (p Problem) Recentre(theta []float64) error {
	if !p.raw || p.basis.centre == nil {
		return nil
	}
	h := p.B.Sum(p.ownCurvatures())
	sums, err := p.Sum(theta, p.Powers(h)[0], p.B.SumRows(h))
	if err != nil {
		return err
	}
	s := *p.basis
	s.centre, s.needsFloat64 = floats.ScaleTo(sums[0], 1/sums[1][0], sums[0]), true
	*p.geometry = geometry{basis: &s, raw: true}
	return nil
}

// ToTheta returns the θ that x stands for, which may be x itself.
func (s *Centring) ToTheta(x []float64) []float64 { return s.shifted(x, -1) }

// FromTheta is the inverse of ToTheta.
func (s *Centring) FromTheta(theta []float64) []float64 { return s.shifted(theta, 1) }

// shifted returns x with sign times the weights' response to the centre added to the intercepts.
func (s *Centring) shifted(x []float64, sign float64) []float64 {
	if s.centre != nil {
		x = slices.Clone(x)
	}
	for k, centre := range s.centre {
		for c := range s.outputs {
			x[s.at[0]+c] += sign * centre * x[s.at[k+1]+c]
		}
	}
	return x
}

// Restate returns a problem of θ in these coordinates.
func (s *Centring) Restate(plain optimizers.Problem) optimizers.Problem {
	if s.centre == nil {
		return plain
	}
	problem := plain
	problem.Func = func(grad, x []float64) (float64, error) {
		f, err := plain.Func(grad, s.ToTheta(x))
		for k, centre := range s.centre {
			for c := range s.outputs {
				grad[s.at[k+1]+c] -= centre * grad[s.at[0]+c]
			}
		}
		return f, err
	}
	problem.Curvature = func(x []float64) (optimizers.Curvature, error) { return plain.Curvature(s.ToTheta(x)) }
	return problem
}
