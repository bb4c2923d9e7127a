package main

import (
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// A job times our side on an input, and says what to ask of the peers.
type job interface {
	run(in *input) (timing, request)
}

// A race is one row of the table of ratios.
type race struct {
	name, about string
	workload    workload
	aim         float64
	job         job
}

// fashionOptimum is from scikit-learn's newton-cg at a tolerance of 1e-8, which takes minutes.
const fashionOptimum = 20993.568344

var (
	mlp     = network{hidden: []int{128}, batch: 128, peers: "jax torch torch/compile"}
	mixture = models.Mixture{Components: 8, Stop: optimizers.Stop{Steps: 20}}
	// batches has a whole number of batches of every size that is used.
	batches = fashion.sized(59_392, 784)
)

// headline are the workloads that set the library's goals.
var headline = []race{
	{"custom", "own nonlinear f, one loss and gradient", wavy, 10, custom{"waves", "jax/tiled jax torch/compile torch gomlx"}},
	{"mlp", "784-128-10, one float32 ADAM epoch", fashion.sized(59_904, 784), 2, mlp},
	{"fashion", "softmax", fashion, 20, convex{solvers: "newton-cg/f32", gap: 1e-3, optimum: fashionOptimum}},
	{"tall", "correlated columns", tall, 10, convex{solvers: "newton-cholesky/f32 newton-cholesky glum"}},
	{"nb", "Gaussian naive Bayes", tall, 20, generative{"GaussianNB", models.NaiveBayes{}, 1e-4}},
	{"lda", "linear discriminant", tall, 15, generative{"LinearDiscriminantAnalysis", models.LDA{}, 1e-4}},
	{"qda", "quadratic discriminant", tall, 5, generative{"QuadraticDiscriminantAnalysis", models.QDA{}, 1e-4}},
	{"mixture", "8 components, 20 EM steps", tall.sized(200_000, 16), 20, generative{"GaussianMixture", mixture, 1e-2}},
	{"raw", "business units, rare positives", raw, 10, convex{solvers: "glum newton-cholesky"}},
	{"file", "CSV of raw to a model, whole command", raw, 4, wholeCommand{csvFile}},
	{"parquet-file", "Parquet of raw to a model, whole command", raw, 3, wholeCommand{(*input).parquet}},
	{"poly", "degree 3, 454 terms", cubic, 8, convex{solvers: "lbfgs/f32 lbfgs newton-cg/f32", degree: 3}},
	{"text", "sparse", text, 5, convex{solvers: "liblinear/dual liblinear/dual/scaled newton-cg"}},
	{"nb-text", "multinomial naive Bayes", text, 4, generative{"MultinomialNB", models.NaiveBayes{Distribution: models.Multinomial}, 1e-6}},
	{"small", "breast cancer", cancer, 5, convex{solvers: "liblinear newton-cholesky lbfgs"}},
	{"score", "one row", cancer, 1, oneRow{}},
	{"cv", "10 priors × 5 folds", tall.sized(200_000, 100), 20, crossValidation{}},
}

// untuned are other shapes and features, which show whether the headline carries over.
var untuned = []race{
	{"rows-50", "few rows", tall.sized(50, 10), 2, convex{solvers: "liblinear newton-cholesky lbfgs"}},
	{"rows-5m", "many rows", tall.sized(5_000_000, 10), 2, convex{solvers: "newton-cholesky/f32 newton-cholesky glum"}},
	{"cols-2", "few columns", tall.sized(1_000_000, 2), 2, convex{solvers: "newton-cholesky/f32 lbfgs glum"}},
	{"cols-5000", "many columns", tall.sized(4_000, 5_000), 2, convex{solvers: "newton-cg/f32 lbfgs/f32 liblinear/dual"}},
	{"classes-3", "softmax", tall.sized(200_000, 50).with(3), 2, convex{solvers: "newton-cholesky/f32 lbfgs/f32"}},
	{"classes-100", "softmax", tall.sized(50_000, 50).with(100), 2, convex{solvers: "newton-cg/f32 lbfgs/f32"}},
	{"regression", "ridge", tall.sized(500_000, 100).with(0), 2, convex{solvers: "cholesky/f32 cholesky", model: "regression"}},
	{"poisson", "overdispersed counts", counts, 6, convex{solvers: "newton-cholesky/f32 newton-cholesky glum", model: "poisson"}},
	{"ordinal", "ratings, with standard errors", grades, 10, ordinal{}},
	{"groups", "three crossed random intercepts", lectures, 10, crossed{}},
	{"additive", "a learned curve for each column", curves, 15, additive{}},
	{"additive-wide", "a learned curve for each column", curves.sized(100_000, 25), 5, additive{}},
	{"svm", "linear, to a gap of 1e-3", tall.sized(100_000, 50), 2, convex{solvers: "liblinear/dual", model: "svm", gap: 1e-3}},
	{"errors", "a fit with standard errors", tall.sized(300_000, 60), 2, convex{solvers: "newton-cholesky/f32 newton-cholesky glum", errors: true}},
	{"posterior", "logistic, 1,000 effective draws", tall.sized(10_000, 25), 10, sampledLogistic},
	{"posterior-curve", "own nonlinear f, 1,000 effective draws", responses, 3, sampledCurve},
	{"posterior-groups", "100 groups, 1,000 effective draws", schools, 3, sampledGroups},
	{"lasso", "L1 path of 20 strengths", tall.sized(50_000, 100), 2, lassoPath{}},
	{"lasso-sparse", "L1 path of 20 strengths", text.sized(20_000, 20_000), 2, lassoPath{}},
	{"batch-32", "784-128-10, one epoch", batches, 2, network{hidden: []int{128}, batch: 32, peers: "jax torch torch/compile"}},
	{"gomlx", "784-128-10, one epoch, beside the Go peer alone", fashion.sized(4_096, 784), 2, network{hidden: []int{128}, batch: 128, peers: "gomlx"}},
	{"batch-1024", "784-128-10, one epoch", batches, 2, network{hidden: []int{128}, batch: 1024, peers: "jax torch torch/compile"}},
	{"deep", "784-256-128-64-10, one epoch", batches, 2, network{hidden: []int{256, 128, 64}, batch: 128, peers: "jax torch torch/compile"}},
	{"predict-mlp", "784-128-10, all rows", batches, 2, allRows{network: mlp}},
	{"tanh", "20-64-64-1, one epoch", wavy.sized(256_000, 20), 2, network{hidden: []int{64, 64}, batch: 256, tanh: true, peers: "jax torch torch/compile"}},
	{"odd", "301-77-45-7, batches of 100, one epoch", tall.sized(100_000, 301).with(7), 2, network{hidden: []int{77, 45}, batch: 100, peers: "jax torch torch/compile"}},
	{"batch-8", "50-200-3, one epoch", tall.sized(40_000, 50).with(3), 2, network{hidden: []int{200}, batch: 8, peers: "jax torch torch/compile"}},
	{"batch-5000", "130-500-250-1, one epoch", tall.sized(50_000, 130), 2, network{hidden: []int{500, 250}, batch: 5000, tanh: true, peers: "jax torch torch/compile"}},
	{"experts", "own f: a mixture of 6 experts", wavy.sized(500_000, 12), 2, custom{"experts", "jax/tiled jax torch/compile"}},
	{"factors", "own f: a factorisation machine", wavy.sized(300_000, 40), 2, custom{"factors", "jax/tiled jax torch/compile"}},
	{"saturation", "own f: a curve for each column", wavy.sized(500_000, 20), 2, custom{"saturation", "jax/tiled jax torch/compile"}},
	{"gated", "own f: a gated layer", wavy.sized(400_000, 17), 2, custom{"gated", "jax/tiled jax torch/compile"}},
	{"powers", "own f: a power of each column", wavy.sized(300_000, 13), 2, custom{"powers", "jax/tiled jax torch/compile"}},
	{"normed", "own f: a normalised layer", wavy.sized(300_000, 9), 2, custom{"normed", "jax/tiled jax torch/compile"}},
	{"conv", "two convolutions, one epoch", fashion.sized(12_800, 784), 2, convNet{1, 64, []convBlock{{32, 3, 1, 1, 2}, {64, 3, 1, 1, 2}}, false}},
	{"conv-strided", "Gorgonia's Conv2d at odd sizes, one epoch", tall.sized(6_000, 3*31*31).with(5), 2, convNet{3, 50, []convBlock{{24, 5, 2, 2, 0}, {40, 3, 1, 0, 3}}, true}},
	{"embed", "lookups of 120,000 levels, one epoch", ratings(100_000, 20_000), 5, embed{}},
	{"predict", "logistic, all rows", tall.sized(1_000_000, 30), 2, allRows{network: network{batch: 1024}}},
	{"predict-into", "logistic, all rows, into a slice", tall.sized(1_000_000, 30), 2, allRows{network{batch: 1024}, true}},
	{"metrics", "AUC, average precision, log loss", tall.sized(1_000_000, 2), 2, metrics{}},
	{"parquet", "reading", raw, 2, readParquet{}},
}
