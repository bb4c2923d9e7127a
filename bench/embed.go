package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/models"
)

// ratings has rows of a user and an item. Users are equally active, and the item of rank r has a chance of about 1/(r+10).
func ratings(users, items int) workload {
	const rank = 4
	return workload{fmt.Sprint("ratings-", users), 1_000_000, 2, 2, func(in *input, rng *rand.Rand) {
		tastes, traits := normals(rng, users*rank, 1), normals(rng, items*rank, 1)
		span := math.Log((float64(items) + 9.5) / 9.5)
		for i := range in.y {
			user, item := rng.IntN(users), min(int(9.5*math.Expm1(span*rng.Float64())), items-1)
			taste, trait := tastes[user*rank:][:rank], traits[item*rank:][:rank]
			in.x, in.y[i] = append(in.x, float64(user), float64(item)), toss(rng, floats.Dot(taste, trait)/2+taste[0]+trait[1])
		}
	}}
}

// embed times one float32 epoch of ADAM on a matrix factorisation.
type embed struct{}

const embedBatch = 256

func (embed) spec() models.Logistic {
	const width, epochs = 16, 10
	spec := network{batch: embedBatch}.spec(epochs)
	spec.F = func(s *graph.Scope, _ *G.Node) (*G.Node, error) {
		taste, trait := s.Lookup("taste", "x1", graph.Normal(0.1), width), s.Lookup("trait", "x2", graph.Normal(0.1), width)
		effects := graph.Add(s.Lookup("a", "x1", graph.Init{}, 1), s.Lookup("b", "x2", graph.Init{}, 1))
		return graph.Add(graph.SumColumns(graph.Mul(taste, trait)), effects), nil
	}
	return spec
}

func (e embed) run(in *input) (timing, request) {
	return perStep(e.spec(), in.ds, request{Job: "embed", Solvers: "torch", Batch: embedBatch, agree: 1e-3})
}

// tenfoldLevels compares whole fits, of as many rows each.
func tenfoldLevels(in *input) (float64, string) {
	spec := embed{}.spec()
	epoch := func(in *input) float64 { return best(func() { fit(spec, in.ds) }) / float64(spec.Stop.Steps) }
	return quotient(epoch(in), epoch(ratings(10_000, 2_000).sized(in.rows, in.cols).make(*seed)))
}
