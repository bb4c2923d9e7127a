package models_test

import (
	"fmt"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// Each of our losses, priors and optimisers, beside the same inside a struct of a user's.
func TestContractWrappedIsTheSame(t *testing.T) {
	const errors = models.StandardErrors
	var pairs [][2]expit.Fitter
	for _, l := range [][2]losses.Loss{
		{losses.CrossEntropy{}, struct{ losses.CrossEntropy }{}}, {losses.Hinge{}, struct{ losses.Hinge }{}},
		{losses.SquaredHinge{}, struct{ losses.SquaredHinge }{}}, {losses.SquaredMargin{}, struct{ losses.SquaredMargin }{}},
		{losses.Probit{}, struct{ losses.Probit }{}}, {losses.Ordinal{}, struct{ losses.Ordinal }{}},
		{losses.Perceptron{}, struct{ losses.Perceptron }{}}, {losses.CrossEntropy{}, struct{ losses.Likelihood }{losses.CrossEntropy{}}},
	} {
		pairs = append(pairs, [2]expit.Fitter{models.Logistic{Loss: l[0], Prior: losses.L2(1), Uncertainty: errors}, models.Logistic{Loss: l[1], Prior: losses.L2(1), Uncertainty: errors}})
	}
	for _, wrapped := range []losses.Loss{struct{ losses.Squared }{}, struct{ losses.Loss }{losses.Squared{}}, &losses.Squared{}} {
		pairs = append(pairs, [2]expit.Fitter{models.Regression{Uncertainty: errors}, models.Regression{Loss: wrapped, Uncertainty: errors}})
	}
	for _, l := range [][2]losses.Loss{
		{losses.Poisson{}, struct{ losses.Poisson }{}}, {losses.NegativeBinomial{}, struct{ losses.NegativeBinomial }{}},
		{losses.Tweedie{Power: 1.5}, struct{ losses.Tweedie }{losses.Tweedie{Power: 1.5}}}, {losses.Binomial{}, &losses.Binomial{}},
		{losses.StudentT{}, struct{ losses.StudentT }{}}, {losses.LocationScale{}, struct{ losses.LocationScale }{}},
		{losses.Quantile{Level: 0.7}, struct{ losses.Quantile }{losses.Quantile{Level: 0.7}}},
		{losses.Gaussian{}, struct{ losses.Gaussian }{}}, {gammaOfOneMore{}, struct{ gammaOfOneMore }{}},
	} {
		pairs = append(pairs, [2]expit.Fitter{models.Regression{Loss: l[0], Prior: losses.L2(100), Uncertainty: errors}, models.Regression{Loss: l[1], Prior: losses.L2(100), Uncertainty: errors}})
	}
	each, elastic := losses.L2Each{Default: 2}, losses.ElasticNet{L1: 1, L2: 2}
	for _, p := range [][2]losses.Prior{
		{losses.L2(2), struct{ losses.L2 }{2}}, {losses.L2(0), struct{ losses.L2 }{0}}, {losses.L1(2), struct{ losses.L1 }{2}},
		{each, struct{ losses.L2Each }{each}}, {elastic, struct{ losses.ElasticNet }{elastic}},
		{models.AutoPrior{}, struct{ models.AutoPrior }{}}, {models.Firth{}, &struct{ models.Firth }{}},
	} {
		pairs = append(pairs, [2]expit.Fitter{models.Logistic{Prior: p[0], Uncertainty: errors}, models.Logistic{Prior: p[1], Uncertainty: errors}})
	}
	for _, o := range [][2]optimizers.Optimizer{
		{optimizers.GD{}, struct{ optimizers.GD }{}}, {optimizers.SGD{}, struct{ optimizers.SGD }{}}, {optimizers.Adam{}, struct{ optimizers.Adam }{}},
		{optimizers.LBFGS{}, struct{ optimizers.LBFGS }{}}, {optimizers.Newton{}, struct{ optimizers.Newton }{}},
		{optimizers.NewtonCG{}, struct{ optimizers.NewtonCG }{}}, {optimizers.GaussNewton{}, struct{ optimizers.GaussNewton }{}},
	} {
		for _, f := range []graph.Func{layers.Chain(layers.Standardize(), layers.Output()), layers.Chain(layers.Standardize(), layers.Dense(2), layers.Tanh, layers.Output())} {
			ours := models.Logistic{F: f, Optimizer: o[0], Prior: losses.L2(1), Stop: optimizers.Stop{MaxIter: 30}, Uncertainty: errors}
			theirs := ours
			theirs.Optimizer = o[1]
			pairs = append(pairs, [2]expit.Fitter{ours, theirs})
		}
	}
	ds := messyTable(300)
	for _, pair := range pairs {
		var told [2]string
		for i, spec := range pair {
			m, err := spec.Fit(t.Context(), ds)
			if m == nil {
				t.Fatalf("%+v: %v", spec, err)
			}
			told[i] = fmt.Sprint(m.Report(), outputs(m, ds), err)
		}
		if told[0] != told[1] {
			t.Errorf("%+v gave\n%.600s\nand not\n%.600s", pair[1], told[1], told[0])
		}
	}
}

// doubled has our loss inside it, but is another.
type doubled struct{ losses.Squared }

func (d doubled) Rows(scores, target *G.Node) (*G.Node, error) {
	return graph.Mul(2, G.Must(d.Squared.Rows(scores, target))), nil
}

func TestALossThatChangesOursIsNotTakenForIt(t *testing.T) {
	ds := messyTable(300)
	got := must(models.Regression{Loss: doubled{}, Prior: losses.L2(100)}.Fit(t.Context(), ds))
	want := must(models.Regression{Prior: losses.L2(50)}.Fit(t.Context(), ds))
	allNear(t, "outputs", outputs(got, ds), outputs(want, ds), 1e-8)
}
