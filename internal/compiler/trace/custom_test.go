package trace_test

import (
	"fmt"
	"hash"
	"hash/crc32"
	"math"
	"testing"

	"github.com/chewxy/hm"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace/tracetest"
	"github.com/expit-go/expit/layers"
)

// A userOp has the shape of its last argument.
type userOp struct {
	name  string
	arity int
	do    func(out []float64, in ...[]float64)
	diff  func(in G.Nodes, grad *G.Node) G.Nodes
}

func (o *userOp) Arity() int            { return o.arity }
func (o *userOp) ReturnsPtr() bool      { return false }
func (o *userOp) CallsExtern() bool     { return false }
func (o *userOp) OverwritesInput() int  { return -1 }
func (o *userOp) WriteHash(h hash.Hash) { fmt.Fprint(h, o.name) }
func (o *userOp) Hashcode() uint32      { return crc32.ChecksumIEEE([]byte(o.name)) }
func (o *userOp) String() string        { return o.name }
func (o *userOp) DiffWRT(n int) []bool  { return []bool{true, true, true}[:n] }

func (o *userOp) Type() hm.Type {
	a := hm.TypeVariable('a')
	return hm.NewFnType([]hm.Type{a, a, a, a}[:o.arity+1]...)
}

func (o *userOp) InferShape(in ...G.DimSizer) (tensor.Shape, error) {
	return in[len(in)-1].(tensor.Shape).Clone(), nil
}

func (o *userOp) SymDiff(in G.Nodes, _, grad *G.Node) (G.Nodes, error) { return o.diff(in, grad), nil }

func (o *userOp) Do(values ...G.Value) (G.Value, error) {
	var in [][]float64
	for _, v := range values {
		in = append(in, v.Data().([]float64))
	}
	out := tensor.New(tensor.Of(G.Float64), tensor.WithShape(values[len(values)-1].Shape()...))
	o.do(out.Float64s(), in...)
	return out, nil
}

func (o userOp) on(args ...*G.Node) *G.Node {
	o.arity = len(args)
	return must(G.ApplyOp(&o, args...))
}

// arctan has a gradient that is right for a factor of 1.
func arctan(x *G.Node, factor float64) *G.Node {
	return userOp{name: "arctan", do: func(out []float64, in ...[]float64) {
		for i, x := range in[0] {
			out[i], in[0][i] = math.Atan(x), math.NaN() // An op may overwrite its input.
		}
	}, diff: func(in G.Nodes, grad *G.Node) G.Nodes {
		return G.Nodes{must(G.HadamardDiv(must(G.Mul(number(factor), grad)), must(G.Add(number(1), must(G.Square(in[0]))))))}
	}}.on(x)
}

// scaled multiplies columns by a row of parameters, whose gradient is an op that sums over rows.
func scaled(by, x *G.Node) *G.Node {
	return userOp{name: "scaled", do: func(out []float64, in ...[]float64) {
		for i, x := range in[1] {
			out[i] = x * in[0][i%len(in[0])]
		}
	}, diff: func(in G.Nodes, grad *G.Node) G.Nodes {
		dot := userOp{name: "column dots", do: func(out []float64, in ...[]float64) {
			for i, g := range in[0] {
				out[i%len(out)] += g * in[1][i]
			}
		}}
		return G.Nodes{dot.on(grad, in[1], in[0]), scaled(in[0], grad)}
	}}.on(by, x)
}

func TestOwnOps(t *testing.T) {
	for name, f := range map[string]func(s *graph.Scope, h *G.Node) *G.Node{
		"of rows":        func(_ *graph.Scope, h *G.Node) *G.Node { return arctan(h, 1) },
		"of columns":     func(_ *graph.Scope, h *G.Node) *G.Node { return must(G.Transpose(arctan(must(G.Transpose(h)), 1))) },
		"of a parameter": func(s *graph.Scope, h *G.Node) *G.Node { return graph.Mul(h, arctan(s.Bias("v", 3), 1)) },
		"of both":        func(s *graph.Scope, h *G.Node) *G.Node { return scaled(s.Bias("v", 1, 3), h) },
	} {
		for _, rows := range []int{1, 1100} {
			t.Run(name, func(t *testing.T) { tracetest.Build(t, between(3, f), tracetest.Rows(rows, 2, 0)).CheckGradient() })
		}
	}
	m := tracetest.Build(t, tracetest.Spec(func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		return must(G.Transpose(arctan(must(G.Transpose(graph.Add(x, s.Bias("b")))), 1))), nil
	}, 2, 2), tracetest.Dense(2, 1, 0, math.Sqrt(3), -1))
	tracetest.Near(t, "scores", m.Map(m.Scores, m.Start), []float64{math.Pi / 4, 0, math.Pi / 3, -math.Pi / 4}, 1e-15)
}

func TestFaultyOwnOps(t *testing.T) {
	b := tracetest.Rows(9, 2, 0)
	with := func(o userOp) func(*graph.Scope, *G.Node) *G.Node {
		o.diff = func(_ G.Nodes, grad *G.Node) G.Nodes { return G.Nodes{grad} }
		return func(_ *graph.Scope, h *G.Node) *G.Node { return o.on(h) }
	}
	tracetest.Refused(t, between(3, with(userOp{name: "lag", do: func(out []float64, in ...[]float64) { copy(out[3:], in[0]) }})), b, "lag", "mixes rows")
	tracetest.Refused(t, between(3, with(userOp{name: "broken", do: func([]float64, ...[]float64) { panic("boom") }})), b, "broken", "boom")
	tracetest.Refused(t, between(3, func(_ *graph.Scope, h *G.Node) *G.Node {
		return must(G.ApplyOp(struct{ G.Op }{&userOp{name: "rigid", arity: 1}}, h))
	}), b, "rigid", "SymDiff")
}

func rescaled(rows, cols int, scales ...float64) []float64 {
	x := tracetest.Random(rows*cols, 7)
	for i := range x {
		x[i] = (x[i] + 1.2) * scales[i%len(scales)]
	}
	return x
}

func TestCheckFindsAWrongGradient(t *testing.T) {
	for _, scales := range [][]float64{{1}, {1e6, 1e-3}, {1e-4}, {1e9}} {
		for seed := range uint64(5) {
			spec := tracetest.Spec(func(s *graph.Scope, x *G.Node) (*G.Node, error) {
				return graph.Add(s.Bias("right"), arctan(graph.MatMul(x, s.Bias("wrong", 2, 1)), 1.02)), nil
			}, 2, 1)
			spec.Check, spec.Seed = true, seed
			b := tracetest.Rows(20, 2, 0)
			b.F64 = rescaled(20, 2, scales...)
			t.Run(fmt.Sprint(scales), func(t *testing.T) { tracetest.Refused(t, spec, b, `parameter "wrong"`, "arctan") })
		}
	}
}

func TestCheckPassesKinksAndSaturation(t *testing.T) {
	apply := func(f func(*G.Node) *G.Node) graph.Func {
		return func(_ *graph.Scope, x *G.Node) (*G.Node, error) { return f(x), nil }
	}
	stairs := apply(func(x *G.Node) *G.Node { return graph.Add(x, must(G.Floor(x))) })
	for i, activation := range []graph.Func{layers.ReLU, layers.Tanh, layers.Sigmoid, apply(graph.Abs), apply(graph.Exp), apply(graph.Sin), stairs} {
		for _, scales := range [][]float64{{0}, {1}, {30}, {1e3}, {1e9, 1e-6}, {1e-9}} {
			for seed := range uint64(6) {
				spec := logistic(layers.Chain(layers.Dense(6), activation, layers.Dense(3), activation, layers.Output()), 2, 1, 2)
				spec.Check, spec.Seed = true, seed
				if seed%2 == 0 {
					spec.Prior = nil
				}
				b := tracetest.Rows(20, 2, 2)
				b.F64 = rescaled(20, 2, scales...)
				t.Run(fmt.Sprint(i, scales), func(t *testing.T) { tracetest.Build(t, spec, b) })
			}
		}
	}
}
