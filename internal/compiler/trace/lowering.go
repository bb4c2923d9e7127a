package trace

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// A value is a lowered tensor: one row's share of it, row-major.
type value struct {
	v ir.Value
	// A reshape can fold other axes into the row axis, which is then
	// outer × rows × inner. Zero stands for any outer, or for no row axis.
	outer int
}

type lowering struct {
	*ir.Builder
	rows     int
	backward bool // the gradient is being lowered, which may sum over rows
	done     map[*G.Node]value
	restated rewriter
	dropouts []*dropout // in the order in which they were first lowered
	dropping bool       // they are on
}

func newLowering(rows int) *lowering {
	return &lowering{Builder: new(ir.Builder), rows: rows, done: make(map[*G.Node]value, 24)}
}

// value lowers n.
func (l *lowering) value(n *G.Node) value {
	if v, ok := l.done[n]; ok {
		return v
	}
	o, ok := n.Op().(*op)
	switch {
	case n.Op() == nil:
		failInput(n)
	case !ok:
		l.restated.g = n.Graph()
		return l.value(l.restated.rewrite(n))
	}
	args := make([]value, len(o.args))
	for i, a := range o.args {
		if a.Graph() == nil {
			a = restateConstant(n.Graph(), a)
		}
		args[i] = l.value(a)
	}
	local, axis := l.split(o.name, o.shape)
	v := o.lower(l, o, args)
	if err := l.Err(); err != nil {
		Failf("op %s: %w", o.name, err)
	}
	switch {
	case l.Size(v.v) != total(local), axis < 0 && l.Class(v.v) == ir.Row:
		failRows(o.name, "has a shape that depends on the row count")
	case axis < 0:
		v.outer = 0
	case local[axis] == 1:
		v.outer = 1
	}
	l.done[n] = v
	return v
}

func failInput(n *G.Node) {
	Failf("input node %.40q was not declared in this call's scope; use Scope.Weight for a parameter and Scope.Const for fixed numbers", n.Name())
}

// split returns the shape of one row's share, and the row axis or -1.
func (l *lowering) split(name string, shape []int) (local []int, axis int) {
	holdsRows := func(d int) bool { return d%l.rows == 0 }
	if axis = slices.IndexFunc(shape, holdsRows); axis < 0 {
		return shape, axis
	}
	local = slices.Clone(shape)
	if local[axis] /= l.rows; slices.ContainsFunc(local, holdsRows) {
		failRows(name, "mixes rows: it pairs every row with every other")
	}
	return local, axis
}

// arg is split for an argument of o.
func (l *lowering) arg(o *op, i int) (local []int, axis int) {
	return l.split(o.name, Shape(o.args[i]))
}

// aligned returns v with the folding that all arguments share.
func aligned(o *op, v ir.Value, args []value) value {
	out := value{v: v}
	for _, a := range args {
		if a.outer != 0 && out.outer != 0 && a.outer != out.outer {
			failRows(o.name, "mixes rows: its arguments hold them in different orders")
		}
		out.outer = max(out.outer, a.outer)
	}
	return out
}

// strided returns the position of each element of shape in a source with the given strides.
func strided(shape, strides []int) []int32 {
	checkSize(shape)
	return ir.Table(total(shape), func(i int) (at int) {
		for d := len(shape) - 1; d >= 0; d-- {
			at += i % shape[d] * strides[d]
			i /= shape[d]
		}
		return at
	})
}

// checkSize refuses a shape that no value can have.
func checkSize(shape []int) {
	size := 1
	for _, d := range shape {
		if d < 1 || d > ir.MaxSize/size {
			Failf("shape %v must hold between 1 and %d numbers", shape, ir.MaxSize)
		}
		size *= d
	}
}
