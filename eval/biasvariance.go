package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/strata"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/model"
)

// A Decomposition splits the expected squared loss on test rows: Loss = Bias + Variance.
// The loss is a regression's squared error, or a classifier's Brier score. One
// without probabilities counts as sure of its decision.
type Decomposition struct {
	Loss float64
	// Bias is the loss of the mean prediction: the squared bias plus the target's
	// own noise, which data alone cannot tell apart.
	Bias float64
	// Variance is the spread of the predictions about their mean.
	Variance float64
}

// Resampling says how often to refit, 50 times by default.
type Resampling struct {
	Rounds int
	Seed   uint64
}

// BiasVariance refits a model to resamples of the training rows, and decomposes its
// loss on the test rows. A resample is a Bayesian bootstrap: it draws a weight for
// each row, so that none lacks a class or a level.
func BiasVariance(ctx context.Context, f expit.Fitter, train, test *data.Dataset, o Resampling) (Decomposition, error) {
	rounds := cmp.Or(o.Rounds, 50)
	switch {
	case f == nil:
		return Decomposition{}, errors.New("eval: the fitter is nil")
	case train == nil || test == nil:
		return Decomposition{}, errNilData
	case train.Rows() == 0 || test.Rows() == 0:
		return Decomposition{}, errNoWeight
	case rounds < 2:
		return Decomposition{}, fmt.Errorf("eval: a variance needs at least 2 rounds, not %d", rounds)
	}
	var s spread
	random := rand.New(rand.NewPCG(o.Seed, 0xb1a5))
	for round := range rounds {
		resample, err := strata.Resample(train, random)
		if err != nil {
			return Decomposition{}, err
		}
		m, err := f.Fit(ctx, resample)
		if err == nil {
			err = s.add(ctx, m, test)
		}
		if err != nil {
			return Decomposition{}, fmt.Errorf("eval: resample %d of %d: %w", round+1, rounds, err)
		}
	}
	return s.decompose(), nil
}

// A spread follows the mean and variance of each test row's prediction, by Welford's method.
type spread struct {
	rounds, width int
	classes       int
	y, w, mean    []float64
	squares       float64
}

func (s *spread) start(ctx context.Context, m *expit.Model, test *data.Dataset) error {
	parts := (*model.Model)(m).Parts()
	if parts.Scores == nil || parts.Encoding.Task == encode.Unsupervised || parts.NoMean {
		return errors.New("bias needs a model that predicts a target")
	}
	truth, err := newTruth(ctx, parts.Encoding, (*table.Table)(test))
	if err != nil {
		return err
	}
	defer truth.stop()
	if s.y, s.w, err = truth.read(test.Rows()); err != nil {
		return err
	}
	if s.classes, s.width = len(m.Classes()), 1; s.classes > 2 {
		s.width = s.classes
	}
	s.mean = make([]float64, len(s.y)*s.width)
	_, err = totalWeight(s.w, len(s.y))
	return err
}

func (s *spread) add(ctx context.Context, m *expit.Model, test *data.Dataset) error {
	if s.rounds++; s.rounds == 1 {
		if err := s.start(ctx, m, test); err != nil {
			return err
		}
	}
	if len(m.Classes()) != s.classes {
		return errors.New("the model's classes have changed")
	}
	sure := make([]float64, s.classes)
	return m.PredictChunks(ctx, test, expit.PredictOptions{}, func(p *expit.Prediction) error {
		for i := range p.Len() {
			values := p.Proba(i)
			if s.classes == 0 {
				values = p.Scores(i)
			} else if values == nil {
				clear(sure)
				values, sure[p.Class(i)] = sure, 1
			}
			row := p.First() + i
			mean := s.mean[row*s.width:]
			for k, v := range values[len(values)-s.width:] {
				d := v - mean[k]
				mean[k] += d / float64(s.rounds)
				s.squares += s.w[row] * d * (v - mean[k])
			}
		}
		return nil
	})
}

func (s *spread) decompose() Decomposition {
	var bias, total float64
	for i, w := range s.w {
		loss := (s.mean[i*s.width] - s.y[i]) * (s.mean[i*s.width] - s.y[i])
		if s.width > 1 {
			loss = brier(s.mean[i*s.width:][:s.width], int(s.y[i]))
		}
		bias, total = bias+w*loss, total+w
	}
	d := Decomposition{Bias: bias / total, Variance: s.squares / float64(s.rounds) / total}
	d.Loss = d.Bias + d.Variance
	return d
}
