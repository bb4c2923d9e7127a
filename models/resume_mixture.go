package models

import (
	"fmt"

	"github.com/expit-go/expit/internal/fitting/checkpoint"
	"github.com/expit-go/expit/internal/fitting/gaussian"
)

// fitMixtures runs EM under a checkpoint, which the caller must close.
func (f *jointFit) fitMixtures(o gaussian.MixtureOptions, c Checkpoint) (_ []*gaussian.Mixture, _ []string, err error) {
	if c != (Checkpoint{}) {
		if f.journal, err = f.openTrail(o, c); err != nil {
			return nil, nil, err
		}
		f.summary.Notes = append(f.summary.Notes, f.journal.Notes()...)
		o.Trail, o.Moved = f.journal.State, func(t gaussian.Trail) error {
			f.journal.State = t
			return f.journal.Changed()
		}
	}
	return gaussian.FitMixtures(f.ctx, f.Source, o)
}

func (f *jointFit) openTrail(o gaussian.MixtureOptions, c Checkpoint) (*checkpoint.Journal[gaussian.Trail], error) {
	layout := gaussian.Layout{Form: gaussian.Diagonal, K: max(1, len(o.Classes)), D: f.Source.Shape().Cols}
	m, err := gaussian.Measure(f.ctx, f.Source, gaussian.Query{Layout: layout, Name: o.Name})
	if err != nil {
		return nil, err
	}
	// A mean near zero has no digits to compare, so it is taken together with the variance.
	probe := append([]float64(nil), m.Weights...)
	for i, mean := range m.Means {
		probe = append(probe, m.Cov[i]+(mean+1)*(mean+1), m.Cov[i]+(mean-1)*(mean-1))
	}
	settings := fmt.Sprint(f.summary.Model, o.Form, o.Components, o.MostComponents, o.Restarts, o.Floor, o.Seed, o.Steps, o.Tol)
	return checkpoint.Open[gaussian.Trail](checkpoint.Options(c), f.Set, settings, probe...)
}
