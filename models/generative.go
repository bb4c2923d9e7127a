package models

import (
	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/fitting/generative"
)

// Sample draws n rows from a generative model, fitted or loaded. They have the model's
// columns, and as labels the classes or a Mixture's components. Where a normal distribution
// stands for a category or a boolean, a draw gives the nearest level. The number of
// words or counts in a row is Poisson, with its class's mean. The limit is 2²⁸ cells.
func Sample(m *expit.Model, n int, seed uint64) (*data.Dataset, error) {
	return generative.Sample(m, n, seed)
}

// ToLogistic returns the logistic model that gives the same probabilities as a generative
// one, with parameters "w" and "b" and a coefficient table. It can be a Logistic's Start.
//
// LDA, and naive Bayes on counts, text and categories, give a linear model. QDA gives one
// on the terms of layers.Polynomial(2), which keeps fewer digits than QDA itself where a
// column's mean is many times its spread.
func ToLogistic(m *expit.Model) (*expit.Model, error) { return generative.ToLogistic(m) }
