package trace

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// wrapCustom applies a user's own op, which runs through its Do and is differentiated by its SymDiff.
func wrapCustom(n *G.Node, args G.Nodes, needsGradient bool) *G.Node {
	user := n.Op()
	for _, m := range append(slices.Clone(children(n)), n) {
		if m.Dtype() != G.Float64 {
			Failf("op %v works on %v; an op of your own takes and returns float64", user, m.Dtype())
		}
	}
	o := op{name: user.String(), shape: Shape(n), lower: func(l *lowering, o *op, a []value) value { return l.custom(user, o, a) }}
	if !needsGradient || !slices.ContainsFunc(args, varies) {
		return o.on(args...)
	}
	smooth, ok := user.(G.SDOp)
	if !ok {
		Failf("op %v lies between a parameter and the loss, so it needs DiffWRT and SymDiff", user)
	}
	for _, flows := range smooth.DiffWRT(len(args)) {
		o.blocked = append(o.blocked, !flows)
	}
	if len(o.blocked) != len(args) {
		Failf("op %v has %d arguments, but its DiffWRT speaks of %d", user, len(args), len(o.blocked))
	}
	o.diff = func(o *op, i int, out, grad *G.Node) *G.Node {
		grads, err := smooth.SymDiff(slices.Clone(o.args), out, grad)
		switch {
		case err != nil:
			Failf("op %v: SymDiff: %w", user, err)
		case i >= len(grads) || grads[i] == nil || total(Shape(grads[i])) != total(Shape(o.args[i])):
			Failf("op %v: SymDiff gave no gradient of shape %v for argument %d", user, Shape(o.args[i]), i+1)
		}
		return Reshape(grads[i], Shape(o.args[i])...)
	}
	return o.on(args...)
}

// A port says how an argument or a result of a custom op is laid out.
type port struct {
	local  []int
	axis   int // of the rows, or -1
	before int // the tensor is before × rows × the rest
}

func (l *lowering) port(name string, shape []int, outer int) port {
	local, axis := l.split(name, shape)
	return port{local, axis, total(local[:max(axis, 0)]) * max(outer, 1)}
}

// size returns the count of numbers for the given rows.
func (p port) size(rows int) int {
	if p.axis < 0 {
		rows = 1
	}
	return rows * total(p.local)
}

// row returns the numbers that row r sees.
func (p port) row(data []float64, r int) []float64 {
	if p.axis < 0 {
		return data
	}
	return data[p.size(r):p.size(r+1)]
}

// swap copies a × b stretches to b × a stretches.
func swap(dst, src []float64, a, b int) {
	run := len(src) / (a * b)
	for i := range a * b {
		copy(dst[(i%b*a+i/b)*run:], src[i*run:][:run])
	}
}

func (p port) value(data []float64, rows int) G.Value {
	if len(p.local) == 0 {
		return G.NewF64(data[0])
	}
	shape, backing := slices.Clone(p.local), slices.Clone(data[:p.size(rows)])
	if p.axis >= 0 {
		shape[p.axis] *= rows
		swap(backing, data[:len(backing)], rows, p.before)
	}
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(backing))
}

// A caller runs a user's op on any number of rows.
type caller struct {
	user G.Op
	in   []port
	out  port
}

// doing lets one Do run at a time: ops may keep state, share it with their gradient, and serve several fits.
var doing sync.Mutex

func (c *caller) do(dst []float64, args [][]float64, rows int) (err error) {
	doing.Lock()
	defer doing.Unlock()
	defer func() {
		if r := recover(); r != nil {
			err = caught(r)
		}
		if err != nil {
			err = fmt.Errorf("op %v: %w", c.user, err)
		}
	}()
	values := make([]G.Value, len(args))
	for i, p := range c.in {
		values[i] = p.value(args[i], rows)
	}
	result := must(c.user.Do(values...))
	if t, ok := result.(tensor.Tensor); ok {
		result = tensor.Materialize(t)
	}
	data, _ := result.Data().([]float64)
	if x, ok := result.Data().(float64); ok {
		data = []float64{x}
	}
	switch want := c.out.size(rows); {
	case len(data) != want:
		return fmt.Errorf("its Do gave %d float64 values for %d rows, not %d; it must take the row count from its input", len(data), rows, want)
	case c.out.axis < 0:
		copy(dst, data)
	default:
		swap(dst, data, c.out.before, rows)
	}
	return nil
}

// eachRow runs the op on one row at a time.
func (c *caller) eachRow(dst []float64, args [][]float64, rows int) error {
	one, size := make([][]float64, len(args)), c.out.size(1)
	for r := range rows {
		for i, p := range c.in {
			one[i] = p.row(args[i], r)
		}
		if err := c.do(dst[r*size:][:size], one, 1); err != nil {
			return err
		}
	}
	return nil
}

// keepsRowsApart compares the op on several rows with the op on each. Where the
// result has no rows, as for a parameter's gradient, it must be their sum.
func (c *caller) keepsRowsApart() bool {
	const rows = 5
	rng, args := rand.New(rand.NewPCG(1, 1)), make([][]float64, len(c.in))
	for i, p := range c.in {
		args[i] = make([]float64, p.size(rows))
		for j := range args[i] {
			args[i][j] = 0.1 + 0.8*rng.Float64() // inside the domain of most functions
		}
	}
	together, apart := make([]float64, c.out.size(rows)), make([]float64, rows*c.out.size(1))
	must(0, c.do(together, args, rows))
	must(0, c.eachRow(apart, args, rows))
	for i, want := range together {
		var sum, scale float64
		for j := i; j < len(apart); j += len(together) {
			sum, scale = sum+apart[j], scale+math.Abs(apart[j])
		}
		if math.Abs(sum-want) > 1e-9*scale+1e-14 {
			return false
		}
	}
	return true
}

func (l *lowering) custom(user G.Op, o *op, a []value) value {
	out := aligned(o, 0, a)
	c := &caller{user: user, out: l.port(o.name, o.shape, out.outer)}
	args, hasRows := plain(a), false
	for i := range a {
		c.in = append(c.in, l.port(o.name, Shape(o.args[i]), a[i].outer))
		if c.in[i].axis >= 0 {
			args[i], hasRows = l.PerRow(args[i]), true
		}
	}
	sums := hasRows && c.out.axis < 0
	if sums && !l.backward || !hasRows && c.out.axis >= 0 || hasRows && !c.keepsRowsApart() {
		failRows(o.name, "mixes rows or uses their count")
	}
	if sums {
		return value{v: l.SumRows(l.Custom(&ir.Func{Name: o.name, Call: c.eachRow}, c.out.size(1), args...))}
	}
	return value{l.Custom(&ir.Func{Name: o.name, Call: c.do}, c.out.size(1), args...), max(out.outer, 1)}
}
