package main

import (
	"cmp"
	"errors"
	"strings"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/losses"
)

const familyNames = "poisson, negative-binomial, gamma, tweedie:POWER, binomial, student, quantile:LEVEL, location-scale, probit or ordinal"

// family holds the flags that choose a likelihood.
type family struct {
	likelihood losses.Loss
	order      []string
	shares     bool // the target is known to hold them
}

func (f *family) flags(g group) {
	value(g, &f.likelihood, "family", parseFamily, "the `NAME` of the likelihood, which implies --model: "+familyNames)
	list(g, &f.order, "order", "the `LABELS` of an ordinal target from the lowest, as in Low,Medium,High")
}

func parseFamily(text string) (losses.Loss, error) {
	name, number, numbered := strings.Cut(strings.ToLower(text), ":")
	plain := map[string]losses.Loss{
		"poisson": losses.Poisson{}, "negative-binomial": losses.NegativeBinomial{}, "gamma": losses.Gamma{}, "binomial": losses.Binomial{},
		"student": losses.StudentT{}, "location-scale": losses.LocationScale{}, "probit": losses.Probit{}, "ordinal": losses.Ordinal{},
	}
	switch loss, ok := plain[name]; {
	case ok && !numbered:
		return loss, nil
	case name == "student":
		freedom, err := positive(number)
		return losses.StudentT{Freedom: freedom}, err
	case name == "quantile" && numbered:
		level, err := fraction(number)
		return losses.Quantile{Level: level}, err
	case name == "tweedie" && numbered:
		power, err := tweediePower(number)
		return losses.Tweedie{Power: power}, err
	}
	return nil, errors.New("it must be one of " + familyNames)
}

var tweediePower = number("a power from 1 up to 2, such as 1.5", func(x float64) bool { return x >= 1 && x < 2 })

// followFamily sets the likelihood and the model that --family, --trials, --order and --exposure imply.
func (m *modelling) followFamily(c *call) {
	shares := m.shares || c.has("trials")
	if shares {
		m.likelihood = cmp.Or[losses.Loss](m.likelihood, losses.Binomial{})
	}
	if _, ordered := m.likelihood.(losses.Ordered); c.has("order") && (ordered || m.likelihood == nil) {
		m.likelihood = losses.Ordinal{Order: m.order}
	}
	if m.likelihood == nil && c.has("exposure") && !c.has("model") {
		m.likelihood = losses.Poisson{}
	}
	if m.likelihood == nil {
		return
	}
	_, ofClasses := m.likelihood.(losses.Likelihood)
	_, ofQuantity := m.likelihood.(losses.Predictive)
	restricted, ok := m.likelihood.(losses.Restricted)
	ofShares := ok && restricted.Support() == losses.Shares
	c.needs(ofShares, "--family binomial or probit", "trials")
	c.needs(!ofQuantity, "--family ordinal", "order")
	implied := "regression"
	if ofClasses && !shares && (!ofQuantity || m.model != implied) {
		implied = "logistic"
	}
	c.needs(!c.has("model") || m.model == implied || ofShares && m.model == "logistic", "--model "+implied+", or no --model", "family", "trials", "order")
	m.model = implied
}

// takesShares reports whether a model's target is a share of trials.
func takesShares(m *expit.Model) bool {
	f := (*model.Model)(m).Parts().Family
	return f != nil && f.Support == model.Shares
}
