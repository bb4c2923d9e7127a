package eval

import (
	"encoding/json"
	"math"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/internal/model"
)

// TargetMetrics are the figures for one target of a model that has several.
type TargetMetrics struct {
	Name     string
	RMSE, R2 float64
	// ErrorRate is NaN unless the target is a label.
	ErrorRate float64
}

// MarshalJSON writes the figures that are present.
func (s TargetMetrics) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Name      string `json:"name"`
		RMSE      figure `json:"rmse,omitzero"`
		R2        figure `json:"r2,omitzero"`
		ErrorRate figure `json:"error_rate,omitzero"`
	}{s.Name, figure(s.RMSE), figure(s.R2), figure(s.ErrorRate)})
}

// A targetTally holds the sums of one of several targets.
type targetTally struct {
	name string
	residuals
	errors float64
}

func newTargetTallies(p *model.Parts) (all []targetTally) {
	for _, name := range p.Encoding.Targets {
		t := targetTally{name: name, errors: math.NaN()}
		if p.Family.OfLabels() {
			t.errors = 0
		}
		all = append(all, t)
	}
	return all
}

// add takes target number j of some predictions.
func (t *targetTally) add(p *expit.Prediction, j int, y, w []float64) {
	values := make([]float64, len(w))
	for i := range values {
		if values[i] = p.Values(i)[j]; model.Decides(values[i]) != y[i] {
			t.errors += w[i]
		}
	}
	t.residuals.add(y, values, w)
}

func (t *targetTally) merge(o targetTally) {
	t.name, t.errors = o.name, t.errors+o.errors
	t.residuals.merge(o.residuals)
}

func (t *targetTally) metrics() TargetMetrics {
	return TargetMetrics{t.name, t.rmse(), t.r2(), t.errors / t.weight}
}
