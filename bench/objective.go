package main

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit"
)

// A rowLoss is the loss of one row with the given scores and target.
type rowLoss func(scores []float64, y float64) float64

func crossEntropy(z []float64, y float64) float64 {
	if len(z) == 1 {
		return max(z[0], 0) + math.Log1p(math.Exp(-math.Abs(z[0]))) - y*z[0]
	}
	return floats.LogSumExp(z) - z[int(y)]
}

// halfDeviance is Poisson's.
func halfDeviance(z []float64, y float64) float64 {
	return math.Exp(z[0]) - y - y*(z[0]-math.Log(max(y, 1)))
}

func halfSquare(z []float64, y float64) float64 { return (z[0] - y) * (z[0] - y) / 2 }
func hinge(z []float64, y float64) float64      { return max(0, 1-(2*y-1)*z[0]) }

// An objective is Σ loss + l1·‖w‖₁ + l2·‖w‖²/2 for a polynomial with a free intercept.
// It takes only the parameters from a model, so it judges a fit independently of the engine.
type objective struct {
	loss   rowLoss
	degree int
	l1, l2 float64
}

func (o objective) of(m *expit.Model, in *input) float64 {
	return must(o.at(must(m.Param("w")).Values, must(m.Param("b")).Values, in))
}

// at takes w as a row-major matrix of terms by scores.
func (o objective) at(w, b []float64, in *input) (float64, error) {
	total := o.l1*floats.Norm(w, 1) + o.l2*floats.Dot(w, w)/2
	k := len(b)
	z := make([]float64, k)
	var terms []float64
	for i, y := range in.y {
		x, index := in.row(i)
		if o.degree > 1 {
			terms = terms[:0]
			for degree := 1; degree <= o.degree; degree++ {
				terms = monomials(terms, 1, x, degree)
			}
			x = terms
		}
		copy(z, b)
		switch {
		case index != nil:
			for n, j := range index {
				for c := range z {
					z[c] += x[n] * w[int(j)*k+c]
				}
			}
		case len(x)*k != len(w):
			return 0, fmt.Errorf("the model has %d weights, not %d", len(w), len(x)*k)
		case k == 1:
			z[0] += floats.Dot(x, w)
		default:
			for j, v := range x {
				floats.AddScaled(z, v, w[j*k:][:k])
			}
		}
		total += o.loss(z, y)
	}
	return total, nil
}

// monomials appends factor times each product of exactly degree values of x, in dictionary order.
func monomials(dst []float64, factor float64, x []float64, degree int) []float64 {
	for j, v := range x {
		if degree == 1 {
			dst = append(dst, factor*v)
		} else {
			dst = monomials(dst, factor*v, x[j:], degree-1)
		}
	}
	return dst
}
