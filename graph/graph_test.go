package graph_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/compiler/trace/tracetest"
)

func TestBroadcasting(t *testing.T) {
	type node = *G.Node
	for name, c := range map[string]struct {
		op   func(a, b node) node
		want func(a, b float64) float64
	}{
		"Add": {func(a, b node) node { return graph.Add(a, b, a) }, func(a, b float64) float64 { return 2*a + b }},
		"Sub": {graph.Sub[node, node], func(a, b float64) float64 { return a - b }},
		"Mul": {func(a, b node) node { return graph.Mul(2, a, b) }, func(a, b float64) float64 { return 2 * a * b }},
		"Div": {graph.Div[node, node], func(a, b float64) float64 { return a / b }},
		"Pow": {graph.Pow[node, node], math.Pow},
		"Max": {graph.Max[node, node], math.Max},
		"Min": {graph.Min[node, node], math.Min},
	} {
		// The left side is a column of x times a parameter; the right is a parameter of each shape.
		for _, shape := range [][]int{{}, {1}, {1, 1}, {3}, {1, 3}} {
			for _, cols := range []int{1, 3} {
				t.Run(fmt.Sprint(name, shape, cols), func(t *testing.T) {
					size := slices.Max(append([]int{1}, shape...))
					outputs := max(cols, size)
					spec := tracetest.Spec(func(s *graph.Scope, x *G.Node) (*G.Node, error) {
						a, b := graph.Exp(graph.Mul(x, s.Bias("a"))), graph.Exp(s.Bias("b", shape...))
						return graph.Sub(c.op(a, b), graph.Mul(0.5, c.op(b, a))), nil
					}, cols, outputs)
					rows := tracetest.Rows(21, cols, spec.Classes)
					m, theta := tracetest.Build(t, spec, rows), tracetest.Random(1+size, 8)
					want := make([]float64, 21*outputs)
					for i := range want {
						a, b := math.Exp(rows.F64[i/outputs*cols+i%cols]*theta[0]), math.Exp(theta[1+i%size])
						want[i] = c.want(a, b) - c.want(b, a)/2
					}
					tracetest.Near(t, "scores", m.Map(m.Scores, theta), want, 1e-14)
					m.CheckGradient()
				})
			}
		}
	}
}

func after(f func(*G.Node) *G.Node, cols, outputs int) trace.Spec {
	return tracetest.Spec(func(s *graph.Scope, x *G.Node) (*G.Node, error) { return f(graph.Add(x, s.Bias("b", cols))), nil }, cols, outputs)
}

func TestFunctions(t *testing.T) {
	positive := func(f func(*G.Node) *G.Node) func(*G.Node) *G.Node {
		return func(x *G.Node) *G.Node { return f(graph.Add(x, 3)) }
	}
	ln2, ln3 := math.Ln2, math.Log(3)
	for name, c := range map[string]struct {
		f       func(*G.Node) *G.Node
		x, want []float64
	}{
		"Neg":        {graph.Neg, []float64{1, -2}, []float64{-1, 2}},
		"Abs":        {graph.Abs, []float64{1, -2}, []float64{1, 2}},
		"Square":     {graph.Square, []float64{3, -2}, []float64{9, 4}},
		"Sqrt":       {positive(graph.Sqrt), []float64{1, 6}, []float64{2, 3}},
		"Log":        {positive(graph.Log), []float64{-1, 0}, []float64{ln2, ln3}},
		"Sin":        {graph.Sin, []float64{0, math.Pi / 6}, []float64{0, 0.5}},
		"Cos":        {graph.Cos, []float64{0, math.Pi / 3}, []float64{1, 0.5}},
		"Tanh":       {graph.Tanh, []float64{ln2, -800}, []float64{0.6, -1}},
		"Sigmoid":    {graph.Sigmoid, []float64{ln3, -800}, []float64{0.75, 0}},
		"Softplus":   {graph.Softplus, []float64{0, 800}, []float64{ln2, 800}},
		"Softmax":    {graph.Softmax, []float64{800, 0, 0, ln3}, []float64{1, 0, 0.25, 0.75}},
		"LogSoftmax": {graph.LogSoftmax, []float64{800, 0, -800, -800}, []float64{0, -800, -ln2, -ln2}},
		"LogSumExp":  {graph.LogSumExp, []float64{800, 800, ln2, 0}, []float64{800 + ln2, ln3}},
		"SumColumns": {graph.SumColumns, []float64{1, 2}, []float64{3}},
		"Columns":    {func(x *G.Node) *G.Node { return graph.Columns(x, 1, 2) }, []float64{1, 2}, []float64{2}},
		"Pow at 0":   {func(x *G.Node) *G.Node { return graph.Pow(x, 2) }, []float64{0, -3}, []float64{0, 9}},
	} {
		t.Run(name, func(t *testing.T) {
			spec := after(c.f, 2, 2*len(c.want)/len(c.x))
			m := tracetest.Build(t, spec, tracetest.Dense(2, c.x...))
			tracetest.Near(t, "value", m.Map(m.Scores, m.Start), c.want, 1e-15)
			tracetest.Build(t, spec, tracetest.Rows(13, 2, spec.Classes)).CheckGradient()
		})
	}
}

// The formulas and far starts are those of NIST's nonlinear regression sets.
func TestNISTFormulas(t *testing.T) {
	for name, c := range map[string]struct {
		start, x []float64
		f        func(x *G.Node, b []*G.Node) *G.Node
		want     func(x float64, b []float64) float64
	}{
		"Misra1a": {[]float64{500, 1e-4}, []float64{77.6, 760},
			func(x *G.Node, b []*G.Node) *G.Node {
				return graph.Mul(b[0], graph.Sub(1, graph.Exp(graph.Mul(-1, b[1], x))))
			},
			func(x float64, b []float64) float64 { return b[0] * (1 - math.Exp(-b[1]*x)) }},
		"Bennett5": {[]float64{-2000, 50, 0.8}, []float64{7.4, 12.3},
			func(x *G.Node, b []*G.Node) *G.Node {
				return graph.Mul(b[0], graph.Pow(graph.Add(b[1], x), graph.Div(-1, b[2])))
			},
			func(x float64, b []float64) float64 { return b[0] * math.Pow(b[1]+x, -1/b[2]) }},
		"DanWood": {[]float64{1, 5}, []float64{0, 1.68},
			func(x *G.Node, b []*G.Node) *G.Node { return graph.Mul(b[0], graph.Pow(x, b[1])) },
			func(x float64, b []float64) float64 { return b[0] * math.Pow(x, b[1]) }},
		"Eckerle4": {[]float64{1, 10, 500}, []float64{400, 451},
			func(x *G.Node, b []*G.Node) *G.Node {
				return graph.Mul(graph.Div(b[0], b[1]), graph.Exp(graph.Mul(-0.5, graph.Square(graph.Div(graph.Sub(x, b[2]), b[1])))))
			},
			func(x float64, b []float64) float64 {
				return b[0] / b[1] * math.Exp(-0.5*(x-b[2])*(x-b[2])/(b[1]*b[1]))
			}},
		"Rat43": {[]float64{100, 10, 1, 1}, []float64{1, 15},
			func(x *G.Node, b []*G.Node) *G.Node {
				return graph.Div(b[0], graph.Pow(graph.Add(1, graph.Exp(graph.Sub(b[1], graph.Mul(b[2], x)))), graph.Div(1, b[3])))
			},
			func(x float64, b []float64) float64 { return b[0] / math.Pow(1+math.Exp(b[1]-b[2]*x), 1/b[3]) }},
		"Kirby2": {[]float64{2, -0.1, 0.003, -0.001, 1e-5}, []float64{9.65, 371.3},
			func(x *G.Node, b []*G.Node) *G.Node {
				return graph.Div(graph.Add(b[0], graph.Mul(b[1], x), graph.Mul(b[2], x, x)), graph.Add(1, graph.Mul(b[3], x), graph.Mul(b[4], x, x)))
			},
			func(x float64, b []float64) float64 { return (b[0] + b[1]*x + b[2]*x*x) / (1 + b[3]*x + b[4]*x*x) }},
	} {
		t.Run(name, func(t *testing.T) {
			spec := tracetest.Spec(func(s *graph.Scope, _ *G.Node) (*G.Node, error) {
				b := make([]*G.Node, len(c.start))
				for i, start := range c.start {
					b[i] = s.Free(fmt.Sprint("b", i+1), graph.Values(start))
				}
				return c.f(s.Column("x"), b), nil
			}, 2, 1)
			spec.Check, spec.Name = true, func(col int) string { return []string{"other", "x"}[col] }
			m := tracetest.Build(t, spec, tracetest.Dense(2, 9, c.x[0], 9, c.x[1]))
			tracetest.Near(t, "scores", m.Map(m.Scores, m.Start), []float64{c.want(c.x[0], c.start), c.want(c.x[1], c.start)}, 1e-13)
			for i, got := range tracetest.Summer[float64](m, m.Grads...)(m.Start) {
				cost := func(factor float64) float64 {
					b := slices.Clone(c.start)
					b[i] *= factor
					return tracetest.Scales[0] * (math.Pow(c.want(c.x[0], b), 2) + math.Pow(c.want(c.x[1], b), 2)) / 2
				}
				tracetest.Near(t, "gradient", []float64{got}, []float64{(cost(1+1e-7) - cost(1-1e-7)) / (2e-7 * c.start[i])}, 1e-6)
			}
		})
	}
}

func declaring(declare func(s *graph.Scope)) trace.Spec {
	spec := tracetest.Spec(func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		declare(s)
		return graph.Add(x, s.Bias("last")), nil
	}, 1, 1)
	spec.Name = func(int) string { return "age" }
	return spec
}

func TestParameters(t *testing.T) {
	m := tracetest.Build(t, declaring(func(s *graph.Scope) {
		s.Weight("w", graph.Values(1, 2, 3, 4), 2, 2)
		s.Nested("block").Free("w", graph.Values(5), 2)
		s.Nested("block").Nested("inner").Weight("w", graph.Init{})
	}), nil)
	want := "[{w [2 2] 0 4 true true {0 0}} {block1/w [2] 4 2 false true {0 0}} {block2/inner1/w [] 6 1 true false {0 0}} {last [] 7 1 false false {0 0}}] [1 2 3 4 5 5 0 0]"
	if got := fmt.Sprint(m.Params, m.Start); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestRandomStarts(t *testing.T) {
	const n = 100 * 200
	for deviation, init := range map[float64]graph.Init{3: graph.Normal(3), 1 / math.Sqrt(3): graph.Uniform(-1, 1), math.Sqrt(2.0 / 300): graph.Glorot()} {
		start := func(seed uint64, names ...string) []float64 {
			spec := declaring(func(s *graph.Scope) {
				for _, name := range names {
					s.Weight(name, init, 100, 200)
				}
			})
			spec.Seed = seed
			return tracetest.Build(t, spec, nil).Start[(len(names)-1)*n:][:n]
		}
		w := start(1, "w")
		mean, got := stat.MeanStdDev(w, nil)
		tracetest.Near(t, "mean and deviation", []float64{mean, got}, []float64{0, deviation}, 0.03)
		if !slices.Equal(w, start(1, "before", "w")) || slices.Equal(w, start(2, "w")) || slices.Equal(w, start(1, "v")) {
			t.Error("a start must depend on the seed and the name, and on nothing else")
		}
	}
}

func TestBadDeclarations(t *testing.T) {
	for words, declare := range map[string]func(s *graph.Scope){
		"needs 3 start values, not 2":      func(s *graph.Scope) { s.Free("p", graph.Values(1, 2), 3) },
		"needs 1 start values, not 0":      func(s *graph.Scope) { s.Free("p", graph.Values()) },
		`"p" starts at NaN`:                func(s *graph.Scope) { s.Free("p", graph.Normal(math.NaN())) },
		"cannot be -1":                     func(s *graph.Scope) { s.Free("p", graph.Normal(-1)) },
		"above 2 and below 1":              func(s *graph.Scope) { s.Free("p", graph.Uniform(2, 1)) },
		"for a matrix":                     func(s *graph.Scope) { s.Free("p", graph.Glorot(), 3) },
		"no name":                          func(s *graph.Scope) { s.Bias("") },
		`named "Age"; the first are ["age`: func(s *graph.Scope) { s.Column("Age") },
		"needs 4 numbers, not 1":           func(s *graph.Scope) { s.Const([]float64{1}, 2, 2) },
		"no matrix product":                func(s *graph.Scope) { graph.MatMul(s.Bias("a", 2, 3), s.Bias("b", 2, 3)) },
		"no positions 1 up to 3":           func(s *graph.Scope) { graph.Columns(s.Bias("a", 2), 1, 3) },
		"two plain numbers":                func(*graph.Scope) { graph.Add(1, 2.5) },
		"nil":                              func(*graph.Scope) { graph.Exp(nil) },
	} {
		tracetest.Refused(t, declaring(declare), nil, words)
	}
}
