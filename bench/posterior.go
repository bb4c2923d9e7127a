package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// posterior times a whole fit to 1,000 effective draws, beside the model of that name in peers/posterior.py.
// The sides must agree on the sums of the means' sizes and of the deviations.
type posterior struct {
	name, peers string
	spec        expit.Fitter
}

var (
	sampledLogistic = posterior{"logistic", "numpyro/dense numpyro", models.Logistic{Prior: losses.L2(1), Uncertainty: models.Posterior}}
	sampledCurve    = posterior{"curve", "numpyro/dense numpyro", models.Regression{F: response, Uncertainty: models.Posterior}}
	sampledGroups   = posterior{"groups", "numpyro numpyro/centred", models.Logistic{F: layers.Sum(layers.Output(), layers.Groups("x1")), Prior: losses.L2(1), Uncertainty: models.Posterior}}
)

func (p posterior) run(in *input) (timing, request) {
	m, seconds := timeFit(p.spec, in.ds)
	sums, effective := make([]float64, 2), []float64(nil)
	for _, c := range m.Report().Coefficients {
		sums[0], sums[1], effective = sums[0]+math.Abs(c.Estimate), sums[1]+c.StdError, append(effective, c.EffectiveDraws)
	}
	note := fmt.Sprintf("%.0f effective draws", slices.Min(effective))
	return timing{Seconds: seconds, Note: note, Values: sums}, request{Job: "posterior", Kind: p.name, Solvers: p.peers, agree: 0.1}
}

// response is a sigmoid curve in the first column, whose height grows with the second.
func response(s *graph.Scope, x *G.Node) (*G.Node, error) {
	free := func(name string, start float64) *G.Node { return s.Free(name, graph.Values(start)) }
	base, top, slope, middle, growth := free("base", 0), free("top", 1), free("slope", 1), free("middle", 0), free("growth", 0)
	curve := graph.Sigmoid(graph.Mul(graph.Sub(graph.Columns(x, 0, 1), middle), slope))
	return graph.Add(graph.Mul(curve, top, graph.Exp(graph.Mul(graph.Columns(x, 1, 2), growth))), base), nil
}

func fillResponses(in *input, rng *rand.Rand) {
	in.x = normals(rng, in.rows*in.cols, 1)
	for i := range in.y {
		x, _ := in.row(i)
		in.y[i] = 1 + 3*math.Exp(0.3*x[1])/(1+math.Exp(-2*(x[0]-0.5))) + rng.NormFloat64()
	}
}

// fillSchools has the number of a row's group in its first column. Groups have 30 rows on average, and differ in size.
func fillSchools(in *input, rng *rand.Rand) {
	const each, deviation = 30, 0.6
	in.x = normals(rng, in.rows*in.cols, 1)
	w, effects := normals(rng, in.cols-1, 0.5), normals(rng, in.rows/each, deviation)
	for i := range in.y {
		x, _ := in.row(i)
		group := int(math.Sqrt(rng.Float64()) * float64(len(effects)))
		x[0], in.y[i] = float64(group), toss(rng, floats.Dot(x[1:], w)+effects[group]-1)
	}
}
