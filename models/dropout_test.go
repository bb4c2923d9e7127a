package models_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// Under dropout of a share p, least squares on the means is ridge regression with strengths p/(1−p)·Σx² (Srivastava et al., 2014).
func TestDropoutOnALinearModelIsRidge(t *testing.T) {
	const n, share = 2000, 0.25
	rng := rand.New(rand.NewPCG(5, 6))
	x, y := make([]float64, 2*n), make([]float64, n)
	var aa, ab, bb, ay, by float64
	for i := range n {
		a := rng.NormFloat64()
		b := a + rng.NormFloat64()
		x[2*i], x[2*i+1], y[i] = a, b, 2*a-b+rng.NormFloat64()/4
		aa, ab, bb, ay, by = aa+a*a/(1-share), ab+a*b, bb+b*b/(1-share), ay+a*y[i], by+b*y[i]
	}
	want := []float64{(ay*bb - by*ab) / (aa*bb - ab*ab), (by*aa - ay*ab) / (aa*bb - ab*ab)}
	ours := layers.Chain(layers.Dropout(share), layers.OutputNoIntercept())
	// This one drops the terms after their weights, so that the gradient passes through the mask.
	gorgonias := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		return graph.SumColumns(G.Must(G.Dropout(graph.Mul(x, s.Weight("w", graph.Init{}, 1, 2)), share))), nil
	}
	stop := optimizers.Stop{Steps: 200}
	for name, spec := range map[string]models.Regression{
		"defaults":   {F: ours},
		"batches":    {F: ours, Optimizer: optimizers.SGD{Rate: 0.05, Batch: 200, Average: 0.999}, Stop: stop},
		"all rows":   {F: ours, Optimizer: optimizers.GD{Rate: 0.3, Schedule: optimizers.Cosine(200)}, Stop: stop},
		"Gorgonia's": {F: gorgonias, Optimizer: optimizers.SGD{Rate: 0.05, Batch: 200, Average: 0.999}, Stop: stop},
	} {
		spec.Uncertainty = models.StandardErrors
		m := must(spec.Fit(t.Context(), dense(x, y...)))
		w, report := must(m.Param("w")).Values, m.Report()
		allNear(t, name, w, want, 0.04)
		var loss float64
		for i, score := range outputs(m, dense(x, y...)) {
			if loss += (score - y[i]) * (score - y[i]) / 2; math.Abs(score-w[0]*x[2*i]-w[1]*x[2*i+1]) > 1e-12 {
				t.Fatalf("%s: row %d is predicted with dropout", name, i)
			}
		}
		if math.Abs(report.Objective-loss) > 1e-9*loss || !math.IsNaN(report.AIC) || !math.IsNaN(report.Coefficients[0].StdError) {
			t.Errorf("%s: the loss without dropout is %v, and the report\n%v", name, loss, report)
		}
	}
	if _, err := (models.Regression{F: ours, Optimizer: optimizers.LBFGS{}}).Fit(t.Context(), dense(x, y...)); err == nil || !strings.Contains(err.Error(), "dropout") {
		t.Errorf("L-BFGS under dropout gave %v", err)
	}
}

// Under SGD, weight decay is the prior whose strength is the decay times the rows. Neither holds the bias.
func TestWeightDecayUnderSGDIsRidge(t *testing.T) {
	x, y := []float64{-2, -1, 0, 1, 2}, []float64{6, 8, 10, 12, 14}
	for _, batch := range []int{0, 5} {
		spec := models.Regression{Optimizer: optimizers.SGD{Rate: 0.1, Batch: batch, WeightDecay: 2}, Stop: optimizers.Stop{LossTol: 1e-14}}
		m := must(spec.Fit(t.Context(), dense(x, y...)))
		allNear(t, "weight and bias", append(must(m.Param("w")).Values, must(m.Param("b")).Values...), []float64{20.0 / (10 + 2*5), 10}, 1e-3)
	}
}
