package expit_test

import (
	"context"
	"math"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/model"
)

func logit(p float64) float64 { return math.Log(p / (1 - p)) }

func labels(p *expit.Prediction) (all string) {
	for i := range p.Len() {
		all += p.Label(i)
	}
	return all
}

func TestCostsMoveTheLabelAndNotTheProbabilities(t *testing.T) {
	plain, ds := assemble(identity(1, 2).Parts), dense(1, logit(0.19), logit(0.21), logit(0.6))
	costly := reload(t, must(plain.WithCosts([][]float64{{0, 1}, {4, 0}}))) // the threshold is 1/(1+4)
	weighted := identity(1, 2)
	weighted.Parts.Costs = model.WeightCosts([]float64{1, 4})
	for m, want := range map[*expit.Model]string{plain: "001", costly: "011", assemble(weighted.Parts): "011", must(costly.WithCosts(nil)): "001"} {
		pred := must(m.Predict(ds))
		if one := must(m.Label([]float64{logit(0.21)})); labels(pred) != want || one != want[1:2] {
			t.Errorf("labels %s and %s, want %s", labels(pred), one, want)
		}
		near(t, "p", pred.Proba(1), 1e-15, 0.79, 0.21)
	}
	refused(t, errOf(plain.WithCosts([][]float64{{0, 1, 2}, {4}})), "a row and a column for each class")
	refused(t, errOf(plain.WithCosts([][]float64{{0, 1}, {math.Inf(1), 0}})), `deciding "0" for class "1"`)
}

func TestACostColumnDecidesEachRow(t *testing.T) {
	m := assemble(identity(1, 2).Parts)
	decide := func(m *expit.Model, file string) (*expit.Prediction, error) {
		return m.PredictContext(context.Background(), read(file, data.Options{}), expit.PredictOptions{CostColumn: "amount"})
	}
	const file = "x1,amount\n-2.197225,8\n-2.197225,10\n-2.197225,50\n" // p = 0.1
	if got := labels(must(decide(m, file))) + labels(must(decide(must(m.WithCosts([][]float64{{0, 5}, {1, 0}})), file))); got != "011"+"001" {
		t.Error(got)
	}
	refused(t, errOf(decide(m, "x1,amount\n1,2\n1,\n")), `line 3: the cost in column "amount" is missing`)
	refused(t, errOf(decide(m, "x1\n1\n")), `"amount"`)
}

func TestBaseRatesFollowBayesRule(t *testing.T) {
	m, ds := assemble(identity(1, 2).Parts), dense(1, logit(0.75))
	rare := reload(t, must(m.WithBaseRates([]float64{0.9, 0.1})))
	pred := must(rare.Predict(ds)) // odds of 3, times 1/9
	near(t, "p", pred.Proba(0), 1e-15, 0.75, 0.25)
	near(t, "score", pred.Scores(0), 0, logit(0.75))
	if pred.Label(0) != "0" || must(rare.Label([]float64{logit(0.75)})) != "0" {
		t.Error("the label did not follow the probabilities")
	}
	near(t, "p after going back", must(must(rare.WithBaseRates([]float64{0.5, 0.5})).Predict(ds)).Proba(0), 1e-15, 0.25, 0.75)
	refused(t, errOf(m.WithBaseRates([]float64{1})), "1 base rates")
	refused(t, errOf(m.WithBaseRates([]float64{1, 0})), `class "1"`)
	refused(t, errOf(m.WithBaseRates([]float64{90, 10})), "add up to 100")
}
