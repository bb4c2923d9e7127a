package tracetest

import (
	"fmt"
	"testing"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// A Plain graph is Gorgonia's alone: nothing of expit builds, differentiates or runs it.
type Plain struct {
	t      testing.TB
	g      *G.ExprGraph
	values map[*G.Node]G.Value
}

// NewPlain returns an empty graph.
func NewPlain(t testing.TB) Plain { return Plain{t, G.NewGraph(), map[*G.Node]G.Value{}} }

// Input adds a tensor, or with no shape a scalar.
func (p Plain) Input(data []float64, shape ...int) *G.Node {
	n := G.NewTensor(p.g, G.Float64, len(shape), G.WithShape(shape...), G.WithName(fmt.Sprint("in", len(p.values))))
	p.values[n] = G.NewF64(data[0])
	if len(shape) > 0 {
		p.values[n] = tensor.New(tensor.WithShape(shape...), tensor.WithBacking(data))
	}
	return n
}

// Eval returns the nodes' numbers, end to end. It calls each op's Do on copies, since Gorgonia's machines overwrite values.
func (p Plain) Eval(nodes ...*G.Node) (all []float64) {
	for _, n := range nodes {
		if x, ok := p.value(n).Data().(float64); ok {
			all = append(all, x)
		} else {
			all = append(all, p.value(n).Data().([]float64)...)
		}
	}
	return all
}

func (p Plain) value(n *G.Node) G.Value {
	if v, ok := p.values[n]; ok {
		return v
	}
	var args []G.Value
	for from := p.g.From(n.ID()); from.Next(); {
		clone, _ := G.CloneValue(p.value(from.Node().(*G.Node)))
		args = append(args, clone)
	}
	v, err := n.Op().Do(args...)
	if err != nil {
		p.t.Fatal(n, err)
	}
	if d, ok := v.(*tensor.Dense); ok {
		v = d.Materialize()
	}
	p.values[n] = v
	return v
}

// CheckPlain compares the cost and its gradient at a random θ with Gorgonia's own of a formula in its ops.
// That gives the terms of the loss, for rows without weights, from x, the target and the parameters.
func (m Model) CheckPlain(formula func(x, target *G.Node, params G.Nodes) *G.Node) {
	m.t.Helper()
	p, theta, scores := NewPlain(m.t), Random(len(m.Start), 5), m.B.Size(m.Scores)
	var params G.Nodes
	for _, param := range m.Params {
		params = append(params, p.Input(theta[param.At:][:param.Size], param.Shape...))
	}
	target := m.rows.Y
	if scores > 1 {
		target = make([]float64, m.rows.N*scores)
		for i, class := range m.rows.Y {
			target[i*scores+int(class)] = 1
		}
	}
	terms := formula(p.Input(m.rows.F64, m.rows.N, m.rows.Cols), p.Input(target, m.rows.N, scores), params)
	cost := G.Must(G.Mul(G.Must(G.Sum(terms)), G.NewConstant(Scales[0])))
	grads, err := G.Grad(cost, params...)
	if err != nil {
		m.t.Fatal(err)
	}
	Near(m.t, "cost", Summer[float64](m, m.Cost)(theta), p.Eval(cost), 1e-12)
	Near(m.t, "gradient", Summer[float64](m, m.Grads...)(theta), p.Eval(grads...), 1e-12)
}
