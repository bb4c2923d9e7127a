package models

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/decode"
	"github.com/expit-go/expit/internal/fitting/bayes"
	"github.com/expit-go/expit/internal/fitting/gaussian"
	"github.com/expit-go/expit/internal/model"
)

// Sample draws n rows from a generative model, fitted or loaded. They have the model's
// columns, and as labels the classes or a Mixture's components. Where a normal law
// stands for a category or a boolean, a draw gives the nearest level. The number of
// words or counts in a row is Poisson, with its class's mean. The limit is 2²⁸ cells.
func Sample(m *expit.Model, n int, seed uint64) (*data.Dataset, error) {
	p := (*model.Model)(m).Parts()
	if p.LogDensity == nil {
		return nil, errors.New("sample: only a generative model can be sampled")
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	draw, err := rowSampler(p, rng)
	if err != nil {
		return nil, fmt.Errorf("sample: %w", err)
	}
	drawClass, err := shareSampler(p.BaseRates, rng)
	if err != nil {
		return nil, fmt.Errorf("sample: %w", err)
	}
	var labels []string
	ds, err := decode.Rows(p.Encoding, n, func(add func(int, float64)) {
		c := drawClass()
		labels = append(labels, p.ClassNames()[c])
		draw(c, add)
	})
	if err != nil {
		return nil, fmt.Errorf("sample: %w", err)
	}
	return ds.WithLabels(labels)
}

func shareSampler(shares []float64, rng *rand.Rand) (func() int, error) {
	if len(shares) == 0 || slices.Min(shares) < 0 || !(slices.Max(shares) > 0 && slices.Max(shares) <= 2) {
		return nil, errors.New("the model has no valid shares of its classes or components")
	}
	law := distuv.NewCategorical(shares, rng)
	return func() int { return int(law.Rand()) }, nil
}

// rowSampler returns a function that hands add the values of x for a row of class c.
func rowSampler(p *model.Parts, rng *rand.Rand) (func(c int, add func(j int, v float64)), error) {
	if p.Has("distributions") {
		return bayes.Sampler(p, rng)
	}
	classes, d := p.ClassNames(), p.Encoding.Width()
	var draw func(x []float64, c int)
	if len(classes) > 0 && p.Has(classes[0]+"/weights") {
		each := make([]func([]float64), len(classes))
		for c, label := range classes {
			weights, _ := p.Piece(label + "/weights")
			component, errWeights := shareSampler(weights, rng)
			laws, errLaws := gaussian.Load(p, label+"/", len(weights), d)
			if err := errors.Join(errWeights, errLaws); err != nil {
				return nil, err
			}
			from := laws.Sampler(rng)
			each[c] = func(x []float64) { from(x, component()) }
		}
		draw = func(x []float64, c int) { each[c](x) }
	} else {
		laws, err := gaussian.Load(p, "", len(classes), d)
		if err != nil {
			return nil, err
		}
		draw = laws.Sampler(rng)
	}
	x := make([]float64, d)
	return func(c int, add func(int, float64)) {
		draw(x, c)
		for j, v := range x {
			add(j, v)
		}
	}, nil
}
