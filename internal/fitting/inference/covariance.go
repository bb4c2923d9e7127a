// Package inference says how sure a fit is of its parameters.
package inference

import (
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// A Sampling says what is taken to be drawn independently, and so how the gradient g varies between samples.
type Sampling int

const (
	// FromModel trusts the likelihood: the covariance is H⁻¹.
	FromModel Sampling = iota
	// Copies is White's H⁻¹·(Σ w·g·gᵀ)·H⁻¹, in which a row of weight w stands for w rows.
	Copies
	// WeightedRows has Σ w²·g·gᵀ in the middle: each row was drawn once, whatever it weighs.
	WeightedRows
	// Clusters has the outer products of each cluster's Σ w·g there.
	Clusters
)

// A Covariance is that of θ.
type Covariance struct {
	// Root holds the columns of a matrix whose product with its transpose is the covariance.
	Root [][]float64
	// Clusters counts them, if they are what was sampled.
	Clusters int
}

// Triangle returns the covariance's rows, each up to its diagonal.
func (c Covariance) Triangle() []float64 {
	return Triangle(linalg.Dense(slices.Concat(c.Root...), len(c.Root), len(c.Root[0])).T())
}

// Triangle returns the rows of root·rootᵀ, each up to its diagonal.
func Triangle(root kernel.Matrix[float64]) (packed []float64) {
	for i, row := range slices.Collect(slices.Chunk(linalg.Product(root, root.T()), root.Rows)) {
		packed = append(packed, row[:i+1]...)
	}
	return packed
}

// An Unsupported error says why the data cannot give a covariance.
type Unsupported string

func (e Unsupported) Error() string { return string(e) }

// Measure returns the covariance at a minimum whose Hessian is h, where the objective is dispersion
// times a negative log density. A prior's own precision joins the middle of a sandwich, so that the
// result is the posterior's wherever the model is right.
func Measure(p curvature.Problem, h *curvature.Hessian, dispersion float64, sampling Sampling) (c Covariance, err error) {
	b, scale := p.B, 1.0
	var middle []float64
	switch sampling {
	case FromModel:
		c.Root, scale = h.Root(), dispersion
	case Clusters:
		var sums [][]float64
		if sums, err = clusterSums(p, h.Theta); err != nil {
			return c, err
		}
		c.Clusters = len(sums)
		middle = h.OuterProducts(sums)
		linalg.Scale(middle, p.Weight*float64(c.Clusters)/float64(c.Clusters-1))
	default:
		slope := b.Zip(ir.Mask, b.Div(p.WideSeed(), p.Share()), b.Weight())
		if sampling == WeightedRows {
			slope = b.Mul(slope, b.Weight())
		}
		middle, err = h.Gram(func(u ir.Value) ir.Value { return b.Mul(p.WideSeed(), b.Sum(b.Mul(slope, u))) })
	}
	if middle != nil {
		c.Root, err = h.SandwichRoot(middle, dispersion*p.UnitWeight)
	}
	for _, column := range c.Root {
		linalg.Scale(column, math.Sqrt(scale/p.Weight))
	}
	return c, err
}

// clusterSums returns each cluster's share of the gradient.
func clusterSums(p curvature.Problem, theta []float64) (sums [][]float64, _ error) {
	const numbersAtOnce, mostNumbers = 1 << 18, 1 << 28
	size, places := len(theta), map[float64]int{}
	gradient := p.B.Unsum(p.B.Concat(p.PullBack(p.WideSeed())...))
	err := p.Source.Each(p.Ctx, func(whole *rows.Block) error {
		for lo, most := 0, 1+numbersAtOnce/size; lo < whole.N; lo += most {
			part := whole.View(ir.Table(min(most, whole.N-lo), func(i int) int { return whole.Stored(lo + i) }))
			out, err := p.Map(part, theta, gradient)
			if err != nil {
				return err
			}
			for row, i := range part.Pick {
				if part.Weight(int(i)) == 0 {
					continue
				}
				c, ok := places[part.Cluster[i]]
				if !ok {
					c, places[part.Cluster[i]] = len(sums), len(sums)
					sums = append(sums, make([]float64, size))
				}
				kernel.Axpy(sums[c], 1, out[0][row*size:][:size])
			}
			if len(sums) > mostNumbers/size {
				return Unsupported(fmt.Sprintf("there are over %d clusters, the limit for %d parameters", mostNumbers/size, size))
			}
		}
		return nil
	})
	if err == nil && len(sums) < 2 {
		err = Unsupported("all rows are in one cluster")
	}
	return sums, err
}
