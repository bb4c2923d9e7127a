package generative

import (
	"errors"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/decode"
	"github.com/expit-go/expit/internal/fitting/bayes"
	"github.com/expit-go/expit/internal/fitting/gaussian"
	"github.com/expit-go/expit/internal/fitting/training"
	"github.com/expit-go/expit/internal/model"
)

// Sample is models.Sample.
func Sample(m *expit.Model, n int, seed uint64) (ds *data.Dataset, err error) {
	defer func() { err = training.Named("sample", err) }()
	p := (*model.Model)(m).Parts()
	if p.LogDensity == nil {
		return nil, errors.New("only a generative model can be sampled")
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	draw, err := rowSampler(p, rng)
	if err != nil {
		return nil, err
	}
	drawClass, err := shareSampler(p.BaseRates, rng)
	if err != nil {
		return nil, err
	}
	var labels []string
	ds, err = decode.Rows(p.Encoding, n, func(add func(int, float64)) {
		c := drawClass()
		labels = append(labels, p.ClassNames()[c])
		draw(c, add)
	})
	if err != nil {
		return nil, err
	}
	return ds.WithLabels(labels)
}

func shareSampler(shares []float64, rng *rand.Rand) (func() int, error) {
	if len(shares) == 0 || slices.Min(shares) < 0 || !(slices.Max(shares) > 0 && slices.Max(shares) <= 2) {
		return nil, errors.New("the model has no valid shares of its classes or components")
	}
	categorical := distuv.NewCategorical(shares, rng)
	return func() int { return int(categorical.Rand()) }, nil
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
			normals, errNormals := gaussian.Load(p, label+"/", len(weights), d)
			if err := errors.Join(errWeights, errNormals); err != nil {
				return nil, err
			}
			from := normals.Sampler(rng)
			each[c] = func(x []float64) { from(x, component()) }
		}
		draw = func(x []float64, c int) { each[c](x) }
	} else {
		normals, err := gaussian.Load(p, "", len(classes), d)
		if err != nil {
			return nil, err
		}
		draw = normals.Sampler(rng)
	}
	x := make([]float64, d)
	return func(c int, add func(int, float64)) {
		draw(x, c)
		for j, v := range x {
			add(j, v)
		}
	}, nil
}
