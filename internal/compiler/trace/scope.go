package trace

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// A Scope declares parameters under a path.
type Scope struct {
	t    *tracer
	path string // what the names of its parameters start with
	base string // what the paths of its nested scopes start with
}

// A Weight is a parameter that is under the prior.
type Weight struct {
	Name string
	Node *G.Node
}

// An Init gives a parameter its start values. The zero Init leaves them at zero.
type Init struct {
	Fill  func(dst []float64, shape []int, rng *rand.Rand) error
	Given bool
}

// Outputs returns the columns that f must have.
func (s *Scope) Outputs() int { return s.t.spec.Outputs }

// Graph returns the graph that is being built.
func (s *Scope) Graph() *G.ExprGraph { return s.t.g }

// Nested returns a scope whose path ends in the name and a number that makes it unique.
func (s *Scope) Nested(name string) *Scope {
	if s.t.nested == nil {
		s.t.nested = make(map[string]int)
	}
	s.t.nested[s.base+name]++
	path := s.base + name + strconv.Itoa(s.t.nested[s.base+name]) + "/"
	return &Scope{s.t, path, path}
}

// Step is Nested, but the name is left out of the paths of scopes nested further, which are unique without it.
func (s *Scope) Step(name string) *Scope { return &Scope{s.t, s.Nested(name).path, s.base} }

// Rand returns random numbers that depend on the seed, the path and the name only.
func (s *Scope) Rand(name string) *rand.Rand {
	h := fnv.New64a()
	h.Write([]byte(s.path + name))
	return rand.New(rand.NewPCG(s.t.spec.Seed, h.Sum64()))
}

// Param declares a parameter.
func (s *Scope) Param(name string, init Init, penalised bool, shape []int) *G.Node {
	t := s.t
	p := Param{Name: s.path + name, Shape: slices.Clone(shape), At: len(t.out.Start), Size: 1, Penalised: penalised, Given: init.Given}
	for _, d := range shape {
		switch {
		case d < 1 || d > (ir.MaxSize-p.At)/p.Size:
			Failf("parameter %q has shape %v; each length must be positive, and a model has at most %d parameters", p.Name, shape, ir.MaxSize)
		case d%t.rows == 0:
			Failf("parameter %q has shape %v, which uses the row count: %w", p.Name, shape, errRows)
		}
		p.Size *= d
	}
	if name == "" {
		Failf("a parameter has no name")
	}
	if slices.ContainsFunc(t.out.Params, func(q Param) bool { return q.Name == p.Name }) {
		Failf("two parameters are named %q; rename one, or declare it in a nested scope", p.Name)
	}
	t.out.Start = append(t.out.Start, make([]float64, p.Size)...)
	if start := t.out.Start[p.At:]; init.Fill != nil && !t.probing {
		if err := init.Fill(start, shape, s.Rand(name)); err != nil {
			Failf("parameter %q: %w", p.Name, err)
		}
		if i := slices.IndexFunc(start, func(x float64) bool { return math.IsNaN(x - x) }); i >= 0 {
			Failf("parameter %q starts at %v", p.Name, start[i])
		}
	}
	t.out.Params, t.params = append(t.out.Params, p), append(t.params, t.declare(p))
	return t.params[len(t.params)-1]
}

// declare makes p's node, under a name that no node of f's own is merged with.
func (t *tracer) declare(p Param) *G.Node {
	n := newNode(t.g, G.WithName("θ:"+p.Name), p.Shape, nil)
	t.done[n] = value{v: t.Arg(ir.Theta, p.At, p.Size)}
	return n
}

// Column returns the input column of that name, as a matrix.
func (s *Scope) Column(name string) *G.Node {
	spec := s.t.spec
	if s.t.probing {
		return Slice(s.t.x, 1, 0, 1)
	}
	var known []string
	for col := 0; col < spec.Cols && spec.Name != nil; col++ {
		if spec.Name(col) == name {
			return Slice(s.t.x, 1, col, col+1)
		}
		if col < 10 {
			known = append(known, spec.Name(col))
		}
	}
	Failf("no input column is named %q; the first are %q", name, known)
	return nil
}

// ColumnName describes a column of x for a message.
func (s *Scope) ColumnName(x *G.Node, col int) string {
	if x == s.t.input && s.t.spec.Name != nil {
		if s.t.given != nil {
			col = int(s.t.given[col])
		}
		return strconv.Quote(s.t.spec.Name(col))
	}
	return strconv.Itoa(col + 1)
}

// Fixed reports whether x is computed without any parameter.
func (s *Scope) Fixed(x *G.Node) bool {
	fixed := true
	walk(func(n *G.Node) { fixed = fixed && n.Op() != nil }, x)
	return fixed
}
