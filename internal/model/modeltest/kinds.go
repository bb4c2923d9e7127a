package modeltest

import (
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/testfile"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// A Kind is a kind of model, and data to fit it to.
type Kind struct {
	Name string
	Spec expit.Fitter
	Data *data.Dataset
}

// Kinds lists one of each kind of model that package models fits. Saved files
// are checked on these rows, which must therefore never change.
func Kinds() []Kind {
	read := func(file string, o data.Options) *data.Dataset { return Must(data.ReadFile(testfile.Shipped(file), o)) }
	fraud, iris := read("fraud_two_region_train.csv", data.Options{Target: "fraud"}), read("iris.csv", data.Options{Target: "species"})
	petals := read("iris.csv", data.Options{Target: "petal_width"})
	flowers := read("iris.csv", data.Options{Ignore: []string{"species"}})
	table := Table(120, 1)
	texts := Must(data.FromColumns([]data.Column{data.TextColumn("message", []string{
		"free prize now", "see you at lunch", "claim your free cash prize", "lunch now?", "cash cash cash", "see you",
	})}, []float64{1, 0, 1, 0, 1, 0}))
	wave := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		h := graph.MatMul(x, s.Weight("freq", graph.Normal(1), x.Shape()[1], 4))
		return graph.Add(graph.MatMul(graph.Mul(graph.Sin(h), graph.Softplus(h)), s.Weight("amp", graph.Normal(0.1), 4, s.Outputs())), s.Bias("b", 1, s.Outputs())), nil
	}
	prior, steps := losses.L2(1), optimizers.Stop{Steps: 30}
	return []Kind{
		{"binary", models.Logistic{Uncertainty: models.StandardErrors}, fraud},
		{"softmax", models.Logistic{Prior: prior}, iris},
		{"polynomial", models.Logistic{F: layers.Chain(layers.Standardize(), layers.Polynomial(3), layers.Output()), Prior: prior}, fraud},
		{"network", models.Logistic{F: layers.Chain(layers.Standardize(), layers.Dense(8), layers.ReLU, layers.Dense(4), layers.GELU, layers.Output()), Prior: prior, Stop: steps}, iris},
		{"custom", models.Logistic{F: layers.Chain(layers.Standardize(), wave), Prior: prior, Stop: steps}, fraud},
		{"table", models.Logistic{Balanced: true}, table},
		{"regression", models.Regression{Uncertainty: models.StandardErrors}, petals},
		{"svm", models.SVM{F: layers.Chain(layers.Standardize(), layers.Output()), Prior: prior}, fraud},
		{"perceptron", models.Perceptron{Stop: steps}, iris},
		{"naive_bayes", models.NaiveBayes{}, table},
		{"text", models.NaiveBayes{}, texts},
		{"lda", models.LDA{}, iris},
		{"qda", models.QDA{}, iris},
		{"mixture", models.Mixture{Components: 3}, flowers},
		{"mixture_classifier", models.MixtureClassifier{Components: 2}, fraud},
		{"bagged", models.Bagging{Member: models.Logistic{Prior: prior}, Members: 3}, iris},
		{"boosted", models.Boosting{Member: models.Logistic{F: layers.Chain(layers.Standardize(), layers.Polynomial(2), layers.Output()), Prior: prior}, Members: 3}, fraud},
		{"calibrated", models.Calibrated{Member: models.SVM{F: layers.Chain(layers.Standardize(), layers.Output()), Prior: prior}}, fraud},
	}
}
