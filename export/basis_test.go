package export_test

import (
	"math"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/models"
)

func TestCurvesAndGroupsAgreeWithOnnxruntime(t *testing.T) {
	table := func(n int, stretch float64, towns ...string) *data.Dataset {
		town, job, age, debt, y := make([]string, n), make([]string, n), make([]float64, n), make([]float64, n), make([]float64, n)
		for i := range n {
			town[i], job[i] = towns[i%len(towns)], []string{"cook", "nurse", "smith"}[i%3]
			age[i], debt[i] = stretch*math.Sin(float64(i)), float64(i%2)*math.Exp(3*math.Cos(float64(i*i)))
			if y[i] = math.Floor(2*age[i]*age[i] + float64(i%4)/4 + math.Log1p(debt[i])/9); i%9 == 0 {
				debt[i] = math.NaN()
			}
		}
		return must(data.FromColumns([]data.Column{
			data.CategoryColumn("town", town), data.CategoryColumn("job", job), data.NumberColumn("age", age), data.NumberColumn("debt", debt),
		}, y))
	}
	train, test := table(300, 1, "Oslo", "Rome", "", "Bern"), table(100, 1.5, "Oslo", "Lima", "", "Bern", "Rome")
	terms := layers.Sum(layers.Output(), layers.Smooth("debt"), layers.Increasing("age"), layers.Groups("town"), layers.GroupSlopes("town", "age"),
		layers.Interaction("age", "debt"), layers.Interaction("age", "job"), layers.Interaction("town", "job"))
	var trials []trial
	for name, f := range map[string]expit.Fitter{"additive": models.Logistic{F: layers.Additive()}, "terms": models.Regression{F: terms}} {
		trials = append(trials, trial{name: name, model: must(f.Fit(t.Context(), train)), rows: test})
	}
	agree(t, trials)
}
