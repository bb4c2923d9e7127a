package export

import (
	"fmt"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/model"
)

// sameOps have an ONNX operator that onnxruntime runs in float64 to full precision.
var sameOps = map[ir.Op]string{
	ir.Neg: "Neg", ir.Abs: "Abs", ir.Sign: "Sign", ir.Ceil: "Ceil", ir.Floor: "Floor", ir.Sqrt: "Sqrt",
	ir.Exp: "Exp", ir.Log: "Log", ir.Tanh: "Tanh", ir.Sin: "Sin",
	ir.Add: "Add", ir.Sub: "Sub", ir.Mul: "Mul", ir.Div: "Div", ir.Max: "Max", ir.Min: "Min", ir.Pow: "Pow",
}

// program adds the steps of q and returns its outputs. A Row value is a matrix
// with a row for each row, and a Shared one is computed here and becomes a constant.
func (g *graph) program(q *ir.Program, theta []float64, x *assembly, offset string) ([]string, error) {
	shared, err := model.SharedValues(q, theta)
	if err != nil {
		return nil, err
	}
	tensors, matrices := make([]string, len(q.Nodes)), map[[2]int]string{}
	// The columns of x are made only where a step needs them, which a lookup does not.
	inputs := map[ir.Value][]int{}
	tensor := func(v ir.Value) string {
		switch {
		case tensors[v] != "":
		case inputs[v] != nil:
			tensors[v] = x.columns(inputs[v])
		default:
			tensors[v] = g.numbers(shared[v]...)
		}
		return tensors[v]
	}
	for v := range q.Nodes {
		switch n := &q.Nodes[v]; {
		case g.err != nil:
			return nil, g.err
		case n.Class != ir.Row:
		case n.Op == ir.Input:
			inputs[ir.Value(v)] = widen(ir.Table(n.Size, func(j int) int { return j }))
		case n.Op == ir.Gather && q.Nodes[n.Args[0]].Op == ir.Input:
			inputs[ir.Value(v)] = widen(n.Index)
		case n.Op == ir.MatMul && !n.Trans[1] && x.code(inputs[n.Args[0]]) != "":
			tensors[v] = g.lookup(x.code(inputs[n.Args[0]]), shared[n.Args[1]], n.Size)
		case n.Op == ir.Offset:
			tensors[v] = offset
		case n.Op == ir.MatMul:
			// Not MatMul, into which onnxruntime folds a neighbouring scale as a float32.
			rows, transposed := n.Dims[1], 0
			if n.Trans[1] {
				rows, transposed = n.Dims[2], 1
			}
			key := [2]int{int(n.Args[1]), rows}
			if matrices[key] == "" {
				matrices[key] = g.matrix(rows, shared[n.Args[1]])
			}
			tensors[v] = g.opWith("Gemm", []string{tensor(n.Args[0]), matrices[key]}, intAttribute("transB", transposed))
		case n.Op == ir.Conv:
			tensors[v] = g.conv(n.Window(), tensor(n.Args[0]), shared[n.Args[1]])
		default:
			args := make([]string, len(n.Args))
			for i, a := range n.Args {
				args[i] = tensor(a)
			}
			if tensors[v], err = g.step(n, args); err != nil {
				return nil, err
			}
		}
	}
	outputs := make([]string, len(q.Outputs))
	for i, v := range q.Outputs {
		outputs[i] = tensor(v)
	}
	return outputs, nil
}

func (g *graph) step(n *ir.Node, args []string) (string, error) {
	if op, ok := sameOps[n.Op]; ok {
		return g.op(op, args...), nil
	}
	switch a := args[0]; n.Op {
	case ir.Square:
		return g.op("Mul", a, a), nil
	case ir.Expm1:
		return g.expm1(a), nil
	case ir.Log1p:
		return g.log1p(a), nil
	case ir.Sigmoid: // onnxruntime's own rounds the lower tail to 0
		one, e := g.numbers(1), g.expNegAbs(a)
		return g.op("Div", g.op("Where", g.op("Less", a, g.numbers(0)), e, one), g.op("Add", one, e)), nil
	case ir.Softplus:
		return g.op("Add", g.op("Max", a, g.numbers(0)), g.log1p(g.expNegAbs(a))), nil
	case ir.Cos: // 1 − 2sin²(a/2), since a + π/2 would round
		s := g.op("Sin", g.op("Mul", a, g.numbers(0.5)))
		return g.op("Sub", g.numbers(1), g.op("Mul", g.op("Add", s, s), s)), nil
	case ir.Less:
		return g.indicator(g.op("Less", args...)), nil
	case ir.LessEq:
		return g.indicator(g.op("LessOrEqual", args...)), nil
	case ir.Equal:
		return g.indicator(g.op("Equal", args...)), nil
	case ir.NotEqual:
		return g.indicator(g.op("Not", g.op("Equal", args...))), nil
	case ir.Mask:
		zero := g.numbers(0)
		return g.op("Where", g.op("Equal", args[1], zero), zero, a), nil
	case ir.Spread, ir.PerRow:
		return g.perRow(a, n.Size), nil
	case ir.Gather:
		return g.columns(a, widen(n.Index)...), nil
	case ir.Scatter:
		inputs := []string{g.perRow(g.numbers(0), n.Size), g.perRow(g.ints(widen(n.Index)...), len(n.Index)), a}
		return g.opWith("ScatterElements", inputs, intAttribute("axis", 1), stringAttribute("reduction", "add")), nil
	case ir.Concat:
		return g.concat(args...), nil
	case ir.MaxPool:
		return g.maxPool(n.Window(), a), nil
	case ir.SumAxis:
		return g.reduce("ReduceSum", a, n.Dims), nil
	case ir.MaxAxis:
		return g.reduce("ReduceMax", a, n.Dims), nil
	}
	return "", fmt.Errorf("op %v has no counterpart in ONNX", n.Op)
}

func (g *graph) expNegAbs(a string) string { return g.op("Exp", g.op("Neg", g.op("Abs", a))) }

// log1p is log(u)·a/(u − 1) with u = 1 + a, in which the rounding of u cancels.
func (g *graph) log1p(a string) string {
	one := g.numbers(1)
	u := g.op("Add", a, one)
	log := g.op("Log", u)
	corrected := g.op("Mul", log, g.op("Div", a, g.op("Sub", u, one)))
	return g.op("Where", g.op("Equal", u, one), a, g.op("Where", g.op("Less", one, a), log, corrected))
}

// expm1 is 2t/(1 − t) with t = tanh(a/2) near 0, where exp(a) − 1 would cancel.
func (g *graph) expm1(a string) string {
	one, half := g.numbers(1), g.numbers(0.5)
	t := g.op("Tanh", g.op("Mul", a, half))
	near := g.op("Div", g.op("Add", t, t), g.op("Sub", one, t))
	return g.op("Where", g.op("Less", g.op("Abs", a), half), near, g.op("Sub", g.op("Exp", a), one))
}

func (g *graph) reduce(op, a string, dims [3]int) string {
	if dims[0] == 1 && dims[2] == 1 {
		return g.op(op, a, g.ints(1))
	}
	// A 0 in a shape keeps the number of rows.
	folded := g.op(op, g.op("Reshape", a, g.ints(0, dims[0], dims[1], dims[2])), g.ints(2))
	return g.op("Reshape", folded, g.ints(0, dims[0]*dims[2]))
}

func widen(index []int32) []int {
	wide := make([]int, len(index))
	for i, j := range index {
		wide[i] = int(j)
	}
	return wide
}
