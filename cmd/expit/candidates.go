package main

import (
	"context"
	"math"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// candidates lists the models that suit the data, each named by the flags of expit fit that give it.
func candidates(ctx context.Context, ds *data.Dataset, loss losses.Loss, regression, text bool, seed uint64) (list []eval.Candidate, err error) {
	// A quick fit shows which columns are used, and faults that every model would meet.
	var quick expit.Fitter = models.NaiveBayes{}
	if regression || ds.Schema().Offset() != "" {
		quick = models.Regression{F: layers.Chain(layers.Polynomial(0), layers.Output()), Prior: losses.L2(1)}
	}
	if !regression && ds.Schema().Offset() != "" {
		quick = models.Logistic{Prior: losses.L2(1)}
	}
	m, err := quick.Fit(ctx, ds)
	if err != nil {
		return nil, err
	}
	width := m.Schema().Width()
	if text || width > 1<<20 { // past every limit below, and too many to list
		width = math.MaxInt
	} else {
		for _, column := range m.Schema().Columns() {
			width += max(0, len(column.Levels)-1)
		}
	}
	add := func(mostColumns int, name string, f expit.Fitter) {
		if width <= mostColumns {
			list = append(list, eval.Candidate{Name: name, Fitter: f})
		}
	}
	polynomial := func(degree int) graph.Func {
		return layers.Chain(layers.Standardize(), layers.Polynomial(degree, layers.Tame()), layers.Output())
	}
	const all = math.MaxInt
	auto, network := models.AutoPrior{}, layers.Chain(layers.Tame(), layers.Dense(32), layers.ReLU, layers.Output())
	forms := func(name string, additive expit.Fitter, base models.Base) {
		const widest = 2000
		add(widest, name+" --form additive", additive)
		add(widest, name+" --form network", models.Network{Base: base})
		add(widest, name+" --form best", models.Best{Base: base})
	}
	if regression {
		add(all, "regression", models.Regression{Loss: loss, Prior: auto, Seed: seed})
		forms("regression", models.Regression{Loss: loss, F: layers.Additive(), Seed: seed}, models.Regression{Loss: loss, Seed: seed})
		add(30, "regression --degree 2", models.Regression{Loss: loss, F: polynomial(2), Prior: auto, Seed: seed})
		add(8, "regression --degree 3", models.Regression{Loss: loss, F: polynomial(3), Prior: auto, Seed: seed})
		add(200, "regression --hidden 32", models.Regression{Loss: loss, F: network, Prior: auto, Seed: seed})
		return list, nil
	}
	add(all, "logistic", models.Logistic{Prior: auto, Seed: seed})
	forms("logistic", models.Logistic{F: layers.Additive(), Seed: seed}, models.Logistic{Seed: seed})
	add(60/len(m.Classes()), "logistic --degree 2", models.Logistic{F: polynomial(2), Prior: auto, Seed: seed})
	add(200, "logistic --hidden 32", models.Logistic{F: network, Prior: auto, Seed: seed})
	add(all, "svm", models.SVM{Prior: auto, Seed: seed})
	add(all, "perceptron", models.Perceptron{Seed: seed})
	if ds.Schema().Offset() == "" {
		add(all, "nb", models.NaiveBayes{})
		// With few rows, a wide table is fitted in their space.
		const fewRows, mostCells, mostColumns = 1000, 1 << 23, 1 << 15
		short := 0
		if ds.Rows() <= fewRows {
			short = min(mostCells/ds.Rows(), mostColumns)
		}
		add(max(1000, short), "lda", models.LDA{})
		add(max(300, short), "qda", models.QDA{})
		add(30, "gmm --max-components 4", models.MixtureClassifier{MaxComponents: 4, Seed: seed})
	}
	return list, nil
}
