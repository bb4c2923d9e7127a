package main

// A job times our side on an input, and says what to ask of the peers.
type job interface {
	run(in *input) (timing, request, error)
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

var mlp = network{hidden: []int{128}, batch: 128}

// headline are the workloads that the library was tuned on.
var headline = []race{
	{"custom", "own nonlinear f, one loss and gradient", wavy, 10, custom("waves")},
	{"mlp", "784-128-10, one float32 ADAM epoch", fashion.sized(59_904, 784), 2, mlp},
	{"fashion", "softmax", fashion, 20, convex{solvers: "newton-cg/f32", gap: 1e-3, optimum: fashionOptimum}},
	{"tall", "correlated columns", tall, 10, convex{solvers: "newton-cholesky/f32 newton-cholesky glum"}},
	{"raw", "business units, rare positives", raw, 10, convex{solvers: "glum newton-cholesky"}},
	{"file", "CSV of raw to a model, whole command", raw, 4, wholeCommand{}},
	{"poly", "degree 3, 454 terms", cubic, 8, convex{solvers: "lbfgs/f32 lbfgs newton-cg/f32", degree: 3}},
	{"text", "sparse", text, 5, convex{solvers: "liblinear/dual newton-cg"}},
	{"small", "breast cancer", cancer, 5, convex{solvers: "liblinear newton-cholesky lbfgs"}},
	{"score", "one row", cancer, 1, oneRow{}},
	{"cv", "10 priors × 5 folds", tall.sized(200_000, 100), 20, crossValidation{}},
}
