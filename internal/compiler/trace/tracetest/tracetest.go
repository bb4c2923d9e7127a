// Package tracetest builds and runs graphs for the tests of trace, graph, layers and losses.
package tracetest

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/losses"
)

// Scales are the factors of the loss and the prior in every run here.
var Scales = []float64{0.7, 1.3}

// Random returns n numbers between −1 and 1.
func Random(n int, seed uint64) []float64 {
	rng, out := rand.New(rand.NewPCG(seed, 9)), make([]float64, n)
	for i := range out {
		out[i] = 2*rng.Float64() - 1
	}
	return out
}

// Rows returns random weighted rows. With no classes the target is a real number.
func Rows(n, cols, classes int) *rows.Block {
	b := &rows.Block{N: n, Cols: cols, Stride: cols, F64: Random(n*cols, 1), Y: Random(n, 2), W: Random(n, 3), Offset: Random(n, 4)}
	for i := range n {
		if b.W[i] += 1.5; classes > 0 {
			b.Y[i] = math.Floor((b.Y[i] + 1) / 2 * float64(classes))
		}
	}
	return b
}

// Dense returns rows with the given values, and targets of zero.
func Dense(cols int, x ...float64) *rows.Block {
	return &rows.Block{N: len(x) / cols, Cols: cols, Stride: cols, F64: x, Y: make([]float64, len(x)/cols)}
}

// Sparse returns the same rows, compressed.
func Sparse(b *rows.Block) *rows.Block {
	s := *b
	s.F64, s.Starts = nil, []int{0}
	for row := range slices.Chunk(b.F64, b.Cols) {
		for j, x := range row {
			if x != 0 {
				s.Index, s.Values = append(s.Index, int32(j)), append(s.Values, x)
			}
		}
		s.Starts = append(s.Starts, len(s.Index))
	}
	return &s
}

// Spec returns a spec with one output for each class, or for one output a regression.
func Spec(f graph.Func, cols, outputs int) trace.Spec {
	spec := trace.Spec{Cols: cols, Outputs: outputs, Loss: losses.Squared{}.Rows}
	spec.F = func(s *trace.Scope, x *G.Node) (*G.Node, error) { return f((*graph.Scope)(s), x) }
	if outputs > 1 {
		spec.Classes = outputs
	}
	return spec
}

// A Model is a graph with its rows.
type Model struct {
	*trace.Graph
	t    testing.TB
	rows *rows.Block
}

// Build ends the test if the spec is refused.
func Build(t testing.TB, spec trace.Spec, b *rows.Block) Model {
	t.Helper()
	g, err := trace.Build(t.Context(), spec, b)
	if err != nil {
		t.Fatal(err)
	}
	return Model{g, t, b}
}

// Refused fails the test unless building gives an error with all the words.
func Refused(t testing.TB, spec trace.Spec, b *rows.Block, words ...string) {
	t.Helper()
	_, err := trace.Build(t.Context(), spec, b)
	if err == nil || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
		t.Errorf("got error %v, want one with %q", err, words)
	}
}

// Program returns the program of some values.
func (m Model) Program(outputs ...ir.Value) *ir.Program {
	m.t.Helper()
	p, err := m.B.Program(outputs...)
	if err != nil {
		m.t.Fatal(err)
	}
	return p
}

// Map returns a Row value, row after row.
func (m Model) Map(v ir.Value, theta []float64) []float64 {
	m.t.Helper()
	out, err := engine.Map(m.t.Context(), m.Program(m.B.PerRow(v)), m.rows, theta, Scales)
	if err != nil {
		m.t.Fatal(err)
	}
	return out[0]
}

// Summer returns a function that gives Shared and Total values, end to end. A direction may follow θ.
func Summer[F float32 | float64](m Model, outputs ...ir.Value) func(theta []float64) []float64 {
	m.t.Helper()
	plan, err := engine.Compile(m.Program(outputs...), m.rows.Starts != nil)
	if err != nil {
		m.t.Fatal(err)
	}
	r := engine.NewRunner[F](plan)
	return func(theta []float64) (all []float64) {
		if err := r.Sum(m.t.Context(), m.rows, convert[F](theta), convert[F](Scales), convert[F](theta[len(m.Start):])); err != nil {
			m.t.Fatal(err)
		}
		for i := range outputs {
			all = append(all, convert[float64](r.Output(i))...)
		}
		return all
	}
}

func convert[To, From float32 | float64](values []From) []To {
	out := make([]To, len(values))
	for i, x := range values {
		out[i] = To(x)
	}
	return out
}

// CheckGradient compares every element of the gradient at a random θ with
// central differences, and then float32 with float64.
func (m Model) CheckGradient() {
	m.t.Helper()
	theta, outputs := Random(len(m.Start), 5), append([]ir.Value{m.Cost}, m.Grads...)
	got, cost := Summer[float64](m, outputs...)(theta), Summer[float64](m, m.Cost)
	want := cost(theta)
	for i, x := range theta {
		const h = 1e-6
		theta[i] = x + h
		up := cost(theta)[0]
		theta[i] = x - h
		want = append(want, (up-cost(theta)[0])/(2*h))
		theta[i] = x
	}
	Near(m.t, "cost and gradient", got, want, 1e-7)
	Near(m.t, "float32", Summer[float32](m, outputs...)(theta), got, 1e-4)
}

// Near fails the test if any number is off by more than the tolerance times the largest that is wanted.
func Near(t testing.TB, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d numbers, want %d", what, len(got), len(want))
	}
	tolerance *= max(slices.Max(want), -slices.Min(want))
	for i := range got {
		if !(math.Abs(got[i]-want[i]) <= tolerance) {
			t.Fatalf("%s: number %d of %d is %v, want %v", what, i, len(got), got[i], want[i])
		}
	}
}

// Prior states a prior as a Spec takes it.
func Prior(p losses.Prior) func([]trace.Weight) (*G.Node, error) {
	return func(traced []trace.Weight) (*G.Node, error) {
		var weights []graph.Weight
		for _, w := range traced {
			weights = append(weights, graph.Weight(w))
		}
		return p.Term(weights)
	}
}
