package trace

import (
	"encoding/binary"
	"fmt"
	"hash"
	"slices"
	"sync/atomic"

	"github.com/chewxy/hm"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// An op is a Gorgonia op that knows how it is lowered. It belongs to one node.
type op struct {
	formula bool // it is a Formula
	rising  bool // it is a Formula that is Rising
	name    string
	shape   []int
	lower   func(l *lowering, o *op, args []value) value
	// diff returns the gradient for argument i. It is nil where none flows.
	diff    func(o *op, i int, out, grad *G.Node) *G.Node
	blocked []bool // arguments that no gradient flows to

	kind ir.Op                     // of an elementwise op or a reduction
	data []float64                 // of a constant
	log  func(arg *G.Node) *G.Node // of a softmax: its logarithm

	id   uint32
	args G.Nodes
	wrt  []bool
}

var lastID atomic.Uint32

// anchor is the child of every leaf op, since Grad corrupts a graph that has a
// lone node. It also takes the place of Gorgonia's own 1, on sight of which
// Log(1+a) frees the node 1+a while f may still hold it.
var anchor = func() *G.Node {
	n := G.NewConstant(1.0)
	n.Hashcode() // it is cached on first use, which would race later
	return n
}()

// on returns a node that applies o to the arguments.
func (o op) on(args ...*G.Node) *G.Node { return o.in(graphOf(o.name, args...), args...) }

// in is on for an op that may have no arguments.
func (o op) in(g *G.ExprGraph, args ...*G.Node) *G.Node {
	o.id, o.args, o.wrt = lastID.Add(1), args, make([]bool, max(1, len(args)))
	for i, a := range args {
		o.wrt[i] = o.diff != nil && (o.blocked == nil || !o.blocked[i]) && varies(a)
	}
	children := slices.Clone(args)
	if len(args) == 0 {
		children = G.Nodes{anchor}
	}
	return newNode(g, G.WithOp(&o), o.shape, children)
}

// newNode makes a node whose op or name is unique. It is hashed on that alone,
// since printing its type and shape into the hash would cost more than all the rest.
func newNode(g *G.ExprGraph, identity G.NodeConsOpt, shape []int, children G.Nodes) *G.Node {
	hashNow := func(n *G.Node) { n.Hashcode() }
	return G.NewUniqueNode(identity, hashNow, G.WithType(typeOf(shape)), G.WithChildren(children), G.In(g), G.WithShape(shape...))
}

func graphOf(name string, nodes ...*G.Node) *G.ExprGraph {
	var g *G.ExprGraph
	for _, n := range nodes {
		switch {
		case n == nil:
			Failf("%s was given a nil node", name)
		case g == nil:
			g = n.Graph()
		case n.Graph() != nil && n.Graph() != g:
			Failf("%s was given a node of another graph; keep no node from one call to the next", name)
		}
	}
	if g == nil {
		Failf("%s needs a node that comes from x or from the scope", name)
	}
	return g
}

// own returns the op of n, or a blank one if that is not of this package.
func own(n *G.Node) *op {
	if n != nil {
		if o, ok := n.Op().(*op); ok {
			return o
		}
	}
	return &blank
}

var blank op

// varies reports whether a gradient may flow from n to a parameter.
func varies(n *G.Node) bool {
	o, ok := n.Op().(*op)
	return !ok || slices.Contains(o.wrt, true)
}

func typeOf(shape []int) hm.Type {
	if len(shape) == 0 {
		return G.Float64
	}
	return G.TensorType{Dims: len(shape), Of: G.Float64}
}

// Shape returns the shape of n, which must not be changed.
func Shape(n *G.Node) []int {
	if n == nil {
		Failf("a node is nil")
	}
	if o, ok := n.Op().(*op); ok {
		return o.shape
	}
	return n.Shape()
}

func total(shape []int) int {
	size := 1
	for _, d := range shape {
		size *= d
	}
	return size
}

// children returns the arguments of n.
func children(n *G.Node) G.Nodes {
	if o, ok := n.Op().(*op); ok {
		return o.args
	}
	if n.Op() == nil || n.Graph() == nil {
		return nil
	}
	var nodes G.Nodes
	for from := n.Graph().From(n.ID()); from.Next(); {
		nodes = append(nodes, from.Node().(*G.Node))
	}
	return nodes
}

// walk visits, once each, the nodes that the roots are computed from.
func walk(visit func(*G.Node), roots ...*G.Node) {
	seen := make(map[*G.Node]bool)
	for stack := slices.Clone(roots); len(stack) > 0; {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !seen[n] {
			seen[n] = true
			visit(n)
			stack = append(stack, children(n)...)
		}
	}
}

func (o *op) Arity() int                                     { return len(o.wrt) }
func (o *op) InferShape(...G.DimSizer) (tensor.Shape, error) { return slices.Clone(o.shape), nil }
func (o *op) ReturnsPtr() bool                               { return false }
func (o *op) CallsExtern() bool                              { return false }
func (o *op) OverwritesInput() int                           { return -1 }
func (o *op) WriteHash(h hash.Hash)                          { h.Write(binary.LittleEndian.AppendUint32(nil, o.id)) }
func (o *op) Hashcode() uint32                               { return o.id }
func (o *op) String() string                                 { return o.name }
func (o *op) DiffWRT(int) []bool                             { return o.wrt }

func (o *op) Type() hm.Type {
	types := make([]hm.Type, len(o.wrt), len(o.wrt)+1)
	for i := range types {
		types[i] = hm.TypeVariable('c' + rune(i))
	}
	return hm.NewFnType(append(types, typeOf(o.shape))...)
}

func (o *op) Do(...G.Value) (G.Value, error) {
	return nil, fmt.Errorf("op %s runs in a fit, not on Gorgonia's machines", o.name)
}

func (o *op) SymDiff(_ G.Nodes, out, grad *G.Node) (G.Nodes, error) {
	grads := make(G.Nodes, len(o.wrt))
	grad = Reshape(grad, o.shape...)
	for i, flows := range o.wrt {
		if flows {
			grads[i] = o.diff(o, i, out, grad)
		}
	}
	return grads, nil
}
