package expit_test

import (
	"math"
	"strings"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func TestTheMeanIsInProportionToTheExposure(t *testing.T) {
	// A level's rate is its claims over its years: 6/4 in the town, and 2/8 in the country.
	const file = "area,years,claims\ntown,1,2\ntown,3,4\ncountry,0.5,0\ncountry,7.5,2\n"
	o := data.Options{Target: "claims", Exposure: "years"}
	m := reload(t, must(models.Regression{Loss: losses.Poisson{}}.Fit(t.Context(), read(file, o))))
	for _, o := range []data.Options{o, {Schema: m.Schema()}, {}} {
		pred := must(m.Predict(read(file, o)))
		near(t, "means", []float64{pred.Value(1), pred.Value(2)}, 1e-6, 4.5, 0.125)
	}
	town := func(years string) expit.Row {
		return expit.StringRow(map[string]string{"area": "town", "years": years})
	}
	var r expit.Result
	for _, row := range []expit.Row{town("2"), town("").WithOffset(math.Log(2)), expit.ValueRow(map[string]any{"area": "town", "years": 2})} {
		check(t, m.PredictRow(&r, row))
		near(t, "mean", []float64{r.Value}, 1e-6, 3)
	}
	refused(t, m.PredictRow(&r, town("0")), "the exposure is 0")
	refused(t, m.PredictRow(&r, town("")), `exposure, column "years"`)
	refused(t, errOf(m.Predict(read(file+"town,-1,0\n", data.Options{}))), "line 6: the exposure is -1")
	refused(t, errOf(m.Predict(read(file, data.Options{Offset: "years"}))), "read as an offset")
	refused(t, errOf(models.Regression{}.Fit(t.Context(), read(file, o))), "needs a log link")
	for want, o := range map[string]data.Options{
		"line 6: the exposure is 0": o,
		`Exposure names "days"`:     {Exposure: "days"},
		"cannot both be set":        {Exposure: "years", Offset: "claims"},
		"not the one":               {Schema: m.Schema(), Offset: "years"},
	} {
		refused(t, errOf(data.Read(strings.NewReader(file+"town,0,0\n"), o)), want)
	}
}
