package models_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/models"
)

// A control group has a dose of 0. Its fit must be the limit of those with a tiny dose, at which nothing is infinite.
func TestHillCurveWithAControlGroup(t *testing.T) {
	for name, power := range map[string]func(x, k, h *G.Node) *G.Node{
		"graph":    func(x, k, h *G.Node) *G.Node { return graph.Pow(graph.Div(x, k), h) },
		"Gorgonia": func(x, k, h *G.Node) *G.Node { return G.Must(G.Pow(G.Must(G.Div(x, k)), h)) },
		"inverted": func(x, k, h *G.Node) *G.Node { return graph.Div(1, graph.Pow(graph.Div(k, x), h)) },
	} {
		for _, steepness := range []float64{0.7, 1.5, 3} {
			t.Run(fmt.Sprint(name, steepness), func(t *testing.T) {
				fit := func(control float64) (*expit.Model, expit.Interval) {
					var x, y []float64
					rng := rand.New(rand.NewPCG(1, 2))
					for i := range 32 {
						dose := []float64{control, 0.25, 0.5, 1, 2, 4, 8, 16}[i%8]
						x, y = append(x, dose), append(y, 1+9/(1+math.Pow(dose/2, steepness))+0.1*rng.NormFloat64())
					}
					m := must(models.Regression{Uncertainty: models.StandardErrors, F: func(s *graph.Scope, x *G.Node) (*G.Node, error) {
						u := power(x, s.Free("k", graph.Values(1)), s.Free("h", graph.Values(0.9)))
						return graph.Add(s.Free("floor", graph.Values(0)), graph.Div(s.Free("span", graph.Values(8)), graph.Add(1, u))), nil
					}}.Fit(t.Context(), dense(x, y...)))
					return m, must(must(m.PredictContext(t.Context(), dense(x, y...), expit.PredictOptions{Level: 0.95})).Interval(0))
				}
				m, interval := fit(0)
				limit, wantInterval := fit(1e-30)
				for _, want := range limit.Report().Coefficients {
					near(t, want.Term, coefficient(m, want.Term).Estimate, want.Estimate, 1e-6)
					near(t, want.Term+"'s standard error", coefficient(m, want.Term).StdError, want.StdError, 1e-6)
				}
				h := coefficient(m, "h")
				near(t, "h", h.Estimate, steepness, 3*h.StdError)
				near(t, "the control's interval", interval.Upper, wantInterval.Upper, 1e-6)
			})
		}
	}
}
