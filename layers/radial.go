package layers

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/fitting/seeding"
)

const maxCentres = 10_000

// RadialBasis is exp(−‖x − c‖² / (2·width²)) for each of the given number of
// centres c, at most 10,000. The centres are training rows, spread out by the
// seeding of k-means++ (Arthur and Vassilvitskii, 2007), and they stay fixed,
// so a model that goes on to [Output] is linear in its parameters.
//
// A width of zero stands for the mean distance from a centre to the nearest
// other. Distances depend on units, so put [Standardize] first.
func RadialBasis(centres int, width float64) graph.Func {
	return func(scope *graph.Scope, x *G.Node) (*G.Node, error) {
		if centres < 1 || centres > maxCentres || !(width >= 0) || math.IsInf(width, 1) {
			return nil, fmt.Errorf("layers.RadialBasis needs 1 to %d centres and a finite width of 0 or more, not %d and %v", maxCentres, centres, width)
		}
		s := (*trace.Scope)(scope).Nested("radial")
		_, cols := trace.Matrix("layers.RadialBasis", x)
		sample, weights := s.Sample(x, max(1024, 4*centres))
		points := slices.Collect(slices.Chunk(sample, cols))
		chosen := spreadOut(points, weights, centres, s.Rand("centres"))
		if len(chosen) < centres {
			return nil, fmt.Errorf("layers.RadialBasis found %d different rows for %d centres; ask for fewer", len(chosen), centres)
		}
		if width == 0 {
			return gaussians(s, x, chosen, spacing(chosen, points)), nil
		}
		return gaussians(s, x, chosen, width), nil
	}
}

// spreadOut draws up to n different points. Its distances are exact, so that a repeated point's is 0.
func spreadOut(points [][]float64, weights []float64, n int, rng *rand.Rand) (chosen [][]float64) {
	distances := func(drawn []int) []float64 {
		line := make([]float64, len(points))
		for i, p := range points {
			line[i] = squaredDistance(p, points[drawn[0]])
		}
		return line
	}
	for _, at := range seeding.Spread(weights, n, 1, rng, distances) {
		chosen = append(chosen, points[at])
	}
	return chosen
}

func squaredDistance(p, q []float64) (sum float64) {
	for i, x := range p {
		sum += (x - q[i]) * (x - q[i])
	}
	return sum
}

// spacing is the mean distance to the nearest other centre, or for a lone centre to the points.
func spacing(centres, points [][]float64) (mean float64) {
	if len(centres) == 1 {
		for _, p := range points {
			mean += math.Sqrt(squaredDistance(p, centres[0])) / float64(len(points))
		}
		return cmp.Or(mean, 1)
	}
	for i, c := range centres {
		nearest := math.Inf(1)
		for j, other := range centres {
			if j != i {
				nearest = min(nearest, squaredDistance(c, other))
			}
		}
		mean += math.Sqrt(nearest) / float64(len(centres))
	}
	return mean
}

// gaussians expands −‖x − c‖²/2 to x·c − ‖c‖²/2 − ‖x‖²/2, a matrix product. That
// cancels far from the origin, so dense input is first moved to the centres' mean.
func gaussians(s *trace.Scope, x *G.Node, centres [][]float64, width float64) *G.Node {
	n, cols, precision := len(centres), len(centres[0]), 1/(width*width)
	origin := make([]float64, cols)
	if !s.Sparse(x) {
		for _, c := range centres {
			floats.AddScaled(origin, 1/float64(n), c)
		}
		x = graph.Sub(x, trace.Const(s.Graph(), origin, 1, cols))
	}
	w, b := make([]float64, cols*n), make([]float64, n)
	for k, c := range centres {
		for j := range c {
			w[j*n+k] = (c[j] - origin[j]) * precision
		}
		b[k] = -squaredDistance(c, origin) * precision / 2
	}
	halves := trace.Const(s.Graph(), slices.Repeat([]float64{precision / 2}, cols), cols, 1)
	linear := graph.Add(graph.MatMul(x, trace.Const(s.Graph(), w, cols, n)), trace.Const(s.Graph(), b, 1, n))
	return graph.Exp(graph.Sub(linear, graph.MatMul(graph.Square(x), halves)))
}
