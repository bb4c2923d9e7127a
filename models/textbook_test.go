package models_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// These tables are small enough to type, so their checks need no reference set. Each is an example
// in the documentation of R or of a package, and the figures are those that R prints for it.
func TestTextbookTables(t *testing.T) {
	michaelisMenten := func(s *graph.Scope, _ *G.Node) (*G.Node, error) {
		conc := s.Column("conc")
		return graph.Div(graph.Mul(s.Free("Vm", graph.Values(200)), conc), graph.Add(s.Free("K", graph.Values(0.05)), conc)), nil
	}
	for _, c := range []struct {
		source  string
		rows    string // with spaces between them
		options data.Options
		spec    models.Regression
		table   map[string]string // estimate and standard error
		figure  func(expit.Report) float64
		want    string
	}{{
		source: "plant weights, from Dobson (1990), in lm",
		rows: `group,y c,4.17 c,5.58 c,5.18 c,6.11 c,4.50 c,4.61 c,5.17 c,4.53 c,5.33 c,5.14
			t,4.81 t,4.17 t,4.41 t,3.59 t,5.87 t,3.83 t,6.03 t,4.89 t,4.32 t,4.69`,
		table:  map[string]string{"intercept": "5.0320 0.2202", "group=t": "-0.3710 0.3114"},
		figure: func(r expit.Report) float64 { return r.Coefficients[1].P }, want: "0.249",
	}, {
		source: "a randomised trial, from Dobson (1990), in glm",
		rows:   "outcome,treatment,y a,a,18 b,a,17 c,a,15 a,b,20 b,b,10 c,b,20 a,c,25 b,c,13 c,c,12",
		spec:   models.Regression{Loss: losses.Poisson{}},
		table:  map[string]string{"intercept": "3.045 0.1709", "outcome=b": "-0.4543 0.2022", "outcome=c": "-0.2930 0.1927", "treatment=b": "0.0000 0.2000"},
		figure: func(r expit.Report) float64 { return r.AIC }, want: "56.761",
	}, {
		source: "budworms, from Collett (1991) by way of Venables and Ripley (2002), in predict.glm",
		rows: `sex,ldose,y,n M,0,1,20 M,1,4,20 M,2,9,20 M,3,13,20 M,4,18,20 M,5,20,20
			F,0,0,20 F,1,2,20 F,2,6,20 F,3,10,20 F,4,12,20 F,5,16,20`,
		options: data.Options{Trials: "n"},
		spec:    models.Regression{Loss: losses.Binomial{}},
		table:   map[string]string{"intercept": "-3.4732 0.4685", "sex=M": "1.1007 0.3558", "ldose": "1.0642 0.1311"},
		figure:  func(r expit.Report) float64 { return r.AIC }, want: "42.867",
	}, {
		source: "treated cells, from Treloar (1974) by way of Bates and Watts (1988), in Puromycin",
		rows:   "conc,y 0.02,76 0.02,47 0.06,97 0.06,107 0.11,123 0.11,139 0.22,159 0.22,152 0.56,191 0.56,201 1.10,207 1.10,200",
		spec:   models.Regression{F: michaelisMenten},
		table:  map[string]string{"Vm": "212.7 6.947", "K": "0.06412 0.008281"},
		figure: func(r expit.Report) float64 { return math.Sqrt(r.NoiseVariance) }, want: "10.93",
	}, {
		source: "yields of dye, from Davies and Goldsmith (1972), in lme4's Dyestuff",
		rows: `batch,y A,1545 A,1440 A,1440 A,1520 A,1580 B,1540 B,1555 B,1490 B,1560 B,1495 C,1595 C,1550 C,1605 C,1510 C,1560
			D,1445 D,1440 D,1595 D,1465 D,1545 E,1595 E,1630 E,1515 E,1635 E,1625 F,1520 F,1455 F,1450 F,1480 F,1445`,
		spec:   models.Regression{F: layers.Sum(layers.Output(), layers.Groups("batch"))},
		table:  map[string]string{"intercept": "1527.50 19.38"},
		figure: func(r expit.Report) float64 { return r.LearnedPriors[0].SD }, want: "42.00",
	}} {
		t.Run(c.source, func(t *testing.T) {
			asPrinted := func(what string, got float64, want string) {
				_, decimals, _ := strings.Cut(want, ".")
				near(t, what, got, must(strconv.ParseFloat(want, 64)), math.Pow10(-len(decimals))/2)
			}
			c.options.Target, c.spec.Uncertainty = "y", models.StandardErrors
			ds := must(data.Read(strings.NewReader(strings.Join(strings.Fields(c.rows), "\n")), c.options))
			m := must(c.spec.Fit(t.Context(), ds))
			for term, line := range c.table {
				estimate, stdError, _ := strings.Cut(line, " ")
				asPrinted(term, coefficient(m, term).Estimate, estimate)
				asPrinted(term+"'s standard error", coefficient(m, term).StdError, stdError)
			}
			asPrinted("the last figure", c.figure(m.Report()), c.want)
		})
	}
}
