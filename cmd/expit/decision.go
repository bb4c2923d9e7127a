package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/models"
)

// deciding holds the flags that change how a fitted model decides.
type deciding struct {
	costList, rateList []string
	costs, rates       map[string]float64
}

func (d *deciding) flags() group {
	g := newGroup("Decisions", classifiers...)
	list(g, &d.costList, "costs", "decide by least expected cost; `COSTS` are ACTUAL:DECIDED=X, as in fraud:ok=20, and other errors cost 1")
	list(g, &d.rateList, "base-rates", "correct the probabilities to these `SHARES` of the classes, as in fraud=0.002; one class may be left out")
	return g
}

func (d *deciding) check(c *call, model string) (err error) {
	c.needs(model != "svm" && model != "perceptron" || c.has("calibrate"), "probabilities; add --calibrate platt", "costs", "base-rates")
	c.excludes("costs", "class-weights", "balanced")
	var badRates error
	d.rates, badRates = pairs("base-rates", d.rateList, fraction)
	d.costs, err = pairs("costs", d.costList, anyNumber)
	for pair := range d.costs {
		if !strings.Contains(pair, ":") {
			err = wrongCallf("--costs: %q is not of the form ACTUAL:DECIDED", pair)
		}
	}
	return cmp.Or(c.err, badRates, err)
}

// rehearse applies the flags to the quickest of models, so that a misspelled class costs no long fit.
func (d *deciding) rehearse(ctx context.Context, ds *data.Dataset) (err error) {
	if d.costs != nil || d.rates != nil {
		if quick, _ := (models.NaiveBayes{}).Fit(ctx, ds); quick != nil {
			_, err = d.apply(quick)
		}
	}
	return err
}

func (d *deciding) apply(m *expit.Model) (_ *expit.Model, err error) {
	if d.rates != nil {
		if m, err = d.withRates(m); err != nil {
			return nil, fmt.Errorf("--base-rates: %w", err)
		}
	}
	if d.costs != nil {
		if m, err = d.withCosts(m); err != nil {
			return nil, fmt.Errorf("--costs: %w", err)
		}
	}
	return m, nil
}

func (d *deciding) withRates(m *expit.Model) (*expit.Model, error) {
	classes := m.Classes()
	rates, rest := make([]float64, len(classes)), 1.0
	for _, label := range slices.Sorted(maps.Keys(d.rates)) {
		k := findClass(classes, label)
		if k < 0 {
			return nil, fmt.Errorf("%q is not one of the classes %s", label, brief(classes))
		}
		rates[k], rest = d.rates[label], rest-d.rates[label]
	}
	if k := slices.Index(rates, 0); k >= 0 {
		rates[k] = rest
	}
	return m.WithBaseRates(rates)
}

func (d *deciding) withCosts(m *expit.Model) (*expit.Model, error) {
	classes := m.Classes()
	costs := make([][]float64, len(classes))
	for k := range costs {
		costs[k] = slices.Repeat([]float64{1}, len(classes))
		costs[k][k] = 0
	}
	for _, pair := range slices.Sorted(maps.Keys(d.costs)) {
		actual, decided := -1, -1
		for i := 0; i < len(pair) && min(actual, decided) < 0; i++ { // a label may hold a colon too
			if pair[i] == ':' {
				actual, decided = findClass(classes, pair[:i]), findClass(classes, pair[i+1:])
			}
		}
		if min(actual, decided) < 0 {
			return nil, fmt.Errorf("%q does not name two of the classes %s", pair, brief(classes))
		}
		costs[actual][decided] = d.costs[pair]
	}
	return m.WithCosts(costs)
}

// findClass returns the position of the class that a label spells, in any case or as the same number, or -1.
func findClass(classes []string, label string) int {
	if k := slices.Index(classes, label); k >= 0 {
		return k
	}
	x, notNumber := anyNumber(label)
	return slices.IndexFunc(classes, func(class string) bool {
		y, err := anyNumber(class)
		return strings.EqualFold(class, strings.TrimSpace(label)) || notNumber == nil && err == nil && x == y
	})
}
