package export_test

import (
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/testfile"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func TestLikelihoodsAndSpecialFunctions(t *testing.T) {
	iris := func(o data.Options) *data.Dataset { return must(data.ReadFile(testfile.Shipped("iris.csv"), o)) }
	petals, species := iris(data.Options{Target: "petal_width"}), iris(data.Options{Target: "species"})
	shares := must(data.FromDense([]float64{1, 2, 3, 4}, 1, []float64{0, 0.5, 0.25, 1}))
	special := func(_ *graph.Scope, x *G.Node) (*G.Node, error) {
		return graph.Concat(graph.Lgamma(graph.Add(x, 0.1)), graph.Erf(graph.Sub(x, 3)), graph.Atan(graph.Sub(x, 3))), nil
	}
	power := func(s *graph.Scope, _ *G.Node) (*G.Node, error) {
		return graph.Mul(graph.Pow(s.Column("petal_length"), s.Free("power", graph.Values(1))), s.Free("factor", graph.Values(1))), nil
	}
	var trials []trial
	for name, c := range map[string]struct {
		spec expit.Fitter
		rows *data.Dataset
	}{
		"gamma":           {models.Regression{Loss: losses.Gamma{}}, petals},
		"location_scale":  {models.Regression{Loss: losses.LocationScale{}}, petals},
		"probit":          {models.Regression{Loss: losses.Probit{}}, shares},
		"ordinal":         {models.Logistic{Loss: losses.Ordinal{Order: []string{"setosa", "versicolor", "virginica"}}, Prior: losses.L2(1)}, species},
		"several":         {models.Regression{Loss: losses.Gamma{}}, iris(data.Options{Targets: []string{"petal_width", "petal_length"}})},
		"sampled_classes": {models.Logistic{Prior: losses.L2(1), Uncertainty: models.Posterior}, species},
		"sampled_groups":  {models.Regression{F: layers.Sum(layers.Output(), layers.Groups("species")), Loss: losses.Gamma{}, Uncertainty: models.Posterior}, petals},
		"sampled_gamma":   {models.Regression{Loss: losses.Gamma{}, Uncertainty: models.Posterior}, petals},
		"sampled_curve":   {models.Regression{F: power, Uncertainty: models.Posterior}, petals},
		"special":         {models.Regression{F: layers.Chain(special, layers.Output()), Prior: losses.L2(1)}, petals},
	} {
		m, err := c.spec.Fit(t.Context(), c.rows)
		check(t, err)
		trials = append(trials, trial{name: name, model: m, rows: c.rows})
	}
	agree(t, trials)
}
