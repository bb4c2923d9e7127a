package objective

import (
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// ColumnsOf takes a gradient of the form Σ φ·seedᵀ apart, where φ is some columns of x. They are nil for any other.
func (f *Form) ColumnsOf(grad ir.Value) (columns []int32, seed ir.Value) {
	b := f.B
	phi, seed, ok := f.factors(grad)
	switch n := b.Node(phi); {
	case !ok:
	case n.Op == ir.Input:
		columns = ir.Table(n.Size, func(j int) int { return j })
	case n.Op == ir.Gather && b.Node(n.Args[0]).Op == ir.Input:
		columns = n.Index
	}
	return columns, seed
}

// OneProduct restates values so that the terms of f which each multiply some columns of x share one product
// with all of it. A sum of many curves or groups then reads each sparse row once, and not once for each.
func (f *Form) OneProduct(values ...ir.Value) []ir.Value {
	if len(f.Penalties) < 2 || !f.Linear {
		return values
	}
	b, k, swaps := f.B, f.Outputs(), map[ir.Value]ir.Value{}
	var x, product ir.Value
	var weights []ir.Value
	var places []int32
	for i, grad := range f.PullBack(f.Seed) {
		columns, seed := f.ColumnsOf(grad)
		phi, _, _ := f.factors(grad)
		if columns == nil || seed != f.Seed || b.Node(phi).Op != ir.Gather {
			continue
		}
		w := b.Arg(ir.Theta, f.Params[i].At, f.Params[i].Size)
		if moved := b.Replace(map[ir.Value]ir.Value{b.Linear(phi, w): b.PerRow(b.Zero(k))}, f.Scores)[0]; b.Uses(moved, func(n ir.Node) bool {
			return n.Op == ir.Arg && n.Dims == b.Node(w).Dims
		}) {
			continue
		}
		x, product = b.Node(phi).Args[0], b.Linear(phi, w)
		own := ir.Table(len(columns)*k, func(n int) int { return int(columns[n/k])*k + n%k })
		weights, places, swaps[product] = append(weights, w), slices.Concat(places, own), b.PerRow(b.Zero(k))
		values = b.Replace(map[ir.Value]ir.Value{grad: b.Gather(b.Outer(x, seed), own)}, values...)
	}
	if weights != nil {
		swaps[product] = b.Linear(x, b.Scatter(b.Concat(weights...), places, b.Size(x)*k))
	}
	return b.Replace(swaps, values...)
}
