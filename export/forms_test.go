package export_test

import (
	"math"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/models"
)

func TestReadyFormsAgreeWithOnnxruntime(t *testing.T) {
	const n = 300
	town, age, income, y := make([]string, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		town[i], age[i], income[i] = []string{"Oslo", "Rome", "", "Bern"}[i%4], math.Sin(float64(i)), math.Exp(3*math.Cos(float64(i*i)))
		if y[i] = math.Floor(2*age[i]*age[i] + float64(i%4)/4); i%9 == 0 {
			income[i] = math.NaN()
		}
	}
	ds := must(data.FromColumns([]data.Column{data.CategoryColumn("town", town), data.NumberColumn("age", age), data.NumberColumn("income", income)}, y))
	var trials []trial
	for name, f := range map[string]expit.Fitter{"network": models.Network{}, "best": models.Best{Base: models.Regression{}}} {
		trials = append(trials, trial{name: name, model: must(f.Fit(t.Context(), ds)), rows: ds})
	}
	agree(t, trials)
}
