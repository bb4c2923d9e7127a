package trace

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// A Derived quantity is a function of θ that a report shows.
type Derived struct {
	Name  string
	Value ir.Value
	node  *G.Node
}

// Derived declares one.
func (s *Scope) Derived(name string, n *G.Node) {
	t, name := s.t, s.path+name
	if name == "" || n == nil || slices.ContainsFunc(t.out.Derived, func(d Derived) bool { return d.Name == name }) {
		Failf("derived quantity %q needs a node, and a name of its own", name)
	}
	t.out.Derived = append(t.out.Derived, Derived{Name: name, node: t.result(n, nil)})
}

func (t *tracer) lowerDerived(move func(*G.Node) *G.Node) {
	for i, d := range t.out.Derived {
		n := move(d.node)
		if t.Class(t.value(n).v) != ir.Shared {
			Failf("derived quantity %q depends on the rows, and may depend only on parameters", d.Name)
		}
		t.out.Derived[i] = Derived{Name: d.Name, Value: t.value(Reshape(n, total(Shape(n)))).v}
	}
}
