package trace

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// A tracer builds one graph.
type tracer struct {
	*job
	*lowering
	turn    turn
	stage   string // what is being built, for errors
	g       *G.ExprGraph
	x, seed *G.Node
	params  G.Nodes
	nested  map[string]int
	reads   int     // how often the data was asked for
	input   *G.Node // what f is given of x
	given   []int32 // its columns; nil for all
	needs   *Uncoded
	out     Graph
}

// A traceError says "rows" where a message has the number that stood for them.
type traceError struct {
	stage string
	rows  int
	cause error
}

func (e traceError) Unwrap() error { return e.cause }

func (e traceError) Error() string {
	inShape := regexp.MustCompile(`([\[(= ])` + strconv.Itoa(e.rows) + `([\]), ])`)
	text := regexp.MustCompile(`[\[(][^\])]*[\])]`).ReplaceAllStringFunc(e.cause.Error(), func(shape string) string {
		return inShape.ReplaceAllString(inShape.ReplaceAllString(shape, "${1}rows$2"), "${1}rows$2")
	})
	return fmt.Sprintf("%s: %s", e.stage, text)
}

func (j *job) trace(rows int) (g *Graph, err error) {
	t := &tracer{job: j, lowering: newLowering(rows), g: G.NewGraph(), turn: turn{verbatim: j.verbatim}}
	t.turn.take()
	defer func() {
		t.turn.leave()
		if r := recover(); r != nil {
			g, err = nil, traceError{t.stage, rows, caught(r)}
		}
		if t.needs != nil { // what f did after such a lookup means nothing
			g, err = nil, t.needs
		}
	}()
	j.run(t)
	out := t.out
	out.Learned = j.learned != nil
	return &out, t.Err()
}

// model traces the spec.
func (t *tracer) model() {
	t.stage = "f"
	t.setInput(t.spec.Cols)
	f, err := t.spec.F(&Scope{t: t}, t.input)
	if t.needs != nil {
		return
	}
	scores := t.scores(t.result(f, err))
	t.stage = "loss"
	padded := t.pad(scores)
	loss := t.loss(padded)
	t.stage = "prior"
	penalty := t.penalty()

	t.stage = "f"
	move := t.mover()
	scores, padded = move(scores), move(padded)
	t.out.B, t.out.Scores = t.Builder, t.value(scores).v
	t.lowerDerived(move)
	t.stage = "loss"
	loss = move(loss)
	t.out.Loss = t.PerRow(t.value(loss).v)
	t.stage = "prior"
	penalty = move(penalty)
	t.out.Penalty = t.value(penalty).v

	t.stage = "gradient"
	t.differentiate(t.cost(loss, penalty))
	t.stage, t.out.Link = "probabilities", t.out.Scores
	if t.spec.Link != nil {
		t.out.Link = t.rowsOf(t.matrix(t.result(t.spec.Link(padded))))
	}
}

// result checks what the user's code returned.
func (t *tracer) result(n *G.Node, err error) *G.Node {
	switch {
	case must(n, err) == nil:
		Failf("returned no node and no error")
	case n.Graph() != t.g:
		Failf("returned a node of another graph; build on the nodes that are passed in")
	case t.foreign():
		audit(n)
	}
	return n
}

// foreign reports whether the graph has an op from outside this package.
func (t *tracer) foreign() bool {
	return slices.ContainsFunc(t.g.AllNodes(), func(n *G.Node) bool {
		_, ours := n.Op().(*op)
		return !ours && n.Op() != nil && n.Op() != anchor.Op()
	})
}

// mover moves the trace to a fresh graph, unless this one is fit for Grad, and returns what copies nodes there.
func (t *tracer) mover() func(*G.Node) *G.Node {
	if slices.ContainsFunc(t.g.AllNodes(), func(n *G.Node) bool { return n.Deriv() != nil }) {
		Failf("op Grad is not supported inside a model, since Gorgonia's gradient of a gradient can be wrong; write the derivative out")
	}
	if !t.foreign() {
		return func(n *G.Node) *G.Node { return n }
	}
	t.g = G.NewGraph()
	r := &rewriter{g: t.g, copies: true, done: make(map[*G.Node]*G.Node)}
	for i, old := range t.params {
		t.params[i] = t.declare(t.out.Params[i])
		r.done[old] = t.params[i]
	}
	return r.rewrite
}

func (t *tracer) leaf(name string, cols int, lower func() ir.Value) *G.Node {
	return op{name: name, shape: []int{t.rows, cols}, lower: func(*lowering, *op, []value) value { return value{v: lower()} }}.in(t.g)
}

// matrix takes a vector of one number for each row as a column.
func (t *tracer) matrix(n *G.Node) *G.Node {
	if slices.Equal(Shape(n), []int{t.rows}) {
		return Reshape(n, t.rows, 1)
	}
	return n
}

// wrongShape ends the trace. It lowers n first, which names the op if one has mixed rows.
func (t *tracer) wrongShape(n *G.Node, want string) {
	t.value(n)
	Failf("returned shape %v, not %s", Shape(n), want)
}

// scores adds the offset to f, and marks the sum and its gradient.
func (t *tracer) scores(f *G.Node) *G.Node {
	shape := []int{t.rows, t.spec.Outputs}
	if !slices.Equal(Shape(t.matrix(f)), shape) {
		t.wrongShape(f, fmt.Sprintf("%v; end it with layers.Output, or give it Scope.Outputs() columns", shape))
	}
	mark := func(l *lowering, _ *op, a []value) value { return value{v: l.Mark(l.PerRow(a[0].v))} }
	f = t.matrix(f)
	if t.spec.Offset && t.spec.OffsetsFirst {
		f = Zip(ir.Add, f, t.leaf("offset", t.spec.Outputs, func() ir.Value { return t.Concat(t.Offset(), t.PerRow(t.Zero(t.spec.Outputs-1))) }))
	} else if t.spec.Offset {
		f = Zip(ir.Add, f, t.leaf("offset", 1, t.Offset))
	}
	return op{name: "scores", shape: shape, lower: mark, diff: func(_ *op, _ int, _, grad *G.Node) *G.Node {
		t.seed = op{name: "seed", shape: shape, lower: mark}.on(grad)
		return t.seed
	}}.on(f)
}

// pad adds the loss's own parameters, or fixes the first class's score at zero where f has none for it.
func (t *tracer) pad(scores *G.Node) *G.Node {
	if t.spec.Own != nil {
		before := len(t.out.Start)
		own := t.spec.Own(&Scope{t: t})
		t.out.Own = len(t.out.Start) - before
		return Concat(1, scores, broadcast(own, []int{t.rows, Shape(own)[1]}))
	}
	if t.spec.Stated || t.spec.Classes <= 2 || t.spec.Outputs == t.spec.Classes {
		return scores
	}
	return Concat(1, t.leaf("zero", 1, func() ir.Value { return t.Const(0) }), scores)
}

// loss returns one number for each row.
func (t *tracer) loss(scores *G.Node) *G.Node {
	cols := Shape(scores)[1]
	if t.spec.Target != nil {
		cols = t.Size(t.spec.Target(t.Builder))
	} else if t.spec.Stated && t.spec.Classes > 2 {
		cols = t.spec.Classes
	} else if t.spec.Stated {
		cols = 1
	}
	target := t.leaf("target", cols, func() ir.Value {
		if t.spec.Target != nil {
			return t.spec.Target(t.Builder)
		} else if cols == 1 {
			return t.Target()
		}
		return t.OneHot(t.Target(), cols)
	})
	loss := t.matrix(t.result(t.spec.Loss(scores, target)))
	t.composed = t.composed || !isFormula(loss, scores, target)
	if shape := Shape(loss); len(shape) != 2 || shape[0] != t.rows {
		t.wrongShape(loss, "one value or more for each row")
	}
	return sumTo(loss, []int{t.rows, 1})
}

func (t *tracer) penalty() *G.Node {
	var weights []Weight
	for i, p := range t.out.Params {
		if p.Penalised {
			weights = append(weights, Weight{p.Name, t.params[i]})
		}
	}
	var term *G.Node
	if t.spec.Prior != nil {
		term = must(t.spec.Prior(weights))
	}
	if term == nil {
		return Const(t.g, []float64{0})
	}
	if total(Shape(t.result(term, nil))) != 1 {
		t.wrongShape(term, "one number")
	}
	t.composed = t.composed || !isFormula(term, t.params...)
	return Reshape(term)
}

// cost scales each row's loss, not the sum, so that no pass over the gradient is spent on scaling.
func (t *tracer) cost(loss, penalty *G.Node) *G.Node {
	factors := [2]ir.Value{t.Mul(t.Weight(), t.Arg(ir.Scales, 0, 1)), t.Arg(ir.Scales, 1, 1)}
	return op{
		name: "cost",
		lower: func(l *lowering, _ *op, a []value) value {
			return value{v: l.Add(l.SumRows(l.Mul(factors[0], a[0].v)), l.Mul(factors[1], a[1].v))}
		},
		// The cost is the root, so its own gradient is 1.
		diff: func(o *op, i int, _, _ *G.Node) *G.Node {
			return op{name: o.name, shape: Shape(o.args[i]), lower: func(*lowering, *op, []value) value { return value{v: factors[i]} }}.in(t.g)
		},
	}.on(loss, penalty)
}

// differentiate calls Grad for the parameters that a gradient reaches; it would refuse the others.
func (t *tracer) differentiate(cost *G.Node) {
	reached := make(map[*G.Node]bool, len(t.g.AllNodes()))
	reached[cost] = true
	for _, n := range slices.Backward(t.g.AllNodes()) {
		if smooth, ok := n.Op().(G.SDOp); ok && reached[n] {
			args := children(n)
			for i, flows := range smooth.DiffWRT(len(args)) {
				if flows {
					reached[args[i]] = true
				}
			}
		}
	}
	wrt := slices.DeleteFunc(slices.Clone(t.params), func(n *G.Node) bool { return !reached[n] })
	var grads G.Nodes
	if len(wrt) > 0 {
		grads = must(G.Grad(cost, wrt...))
	}
	if t.seed == nil {
		Failf("none reaches a parameter of f from the loss; declare one with Scope.Weight, and use it in a differentiable op")
	}
	gradients := func() []ir.Value {
		values, rest := make([]ir.Value, len(t.params)), grads
		for i, p := range t.out.Params {
			if reached[t.params[i]] {
				values[i], rest = t.value(Reshape(rest[0], p.Shape...)).v, rest[1:]
			} else {
				values[i] = t.Zero(p.Size)
			}
		}
		return values
	}
	t.backward = true
	t.out.Cost, t.out.Seed, t.out.Grads = t.value(cost).v, t.value(t.seed).v, gradients()
	t.withDropout(func() { t.out.Dropped = append([]ir.Value{t.value(cost).v}, gradients()...) })
	t.backward = false
}
