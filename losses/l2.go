package losses

import (
	"fmt"
	"maps"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// L2 is the Gaussian prior (λ/2)·Σ w². Its value λ is the prior's precision, and equals scikit-learn's 1/C.
type L2 float64

// Term implements [Prior].
func (p L2) Term(weights []graph.Weight) (*G.Node, error) {
	return L2Each{Default: float64(p)}.Term(weights)
}

// Describe implements [Described].
func (p L2) Describe(factor float64) (string, float64) { return "l2", factor * float64(p) }

// L2Each is the Gaussian prior ½·Σ λ·w², with a λ for each parameter or for each element.
type L2Each struct {
	// Strengths has, under a weight's full name, one λ for all its elements or one for each, row-major.
	Strengths map[string][]float64
	// Default is the λ of the weights that Strengths leaves out.
	Default float64
}

// Term implements [Prior].
func (p L2Each) Term(weights []graph.Weight) (*G.Node, error) {
	if err := p.check(weights); err != nil {
		return nil, err
	}
	var nodes []*G.Node
	var strengths [][]float64
	for _, w := range weights {
		each, ok := p.Strengths[w.Name]
		if !ok {
			each = []float64{p.Default}
		}
		if slices.Max(each) > 0 {
			nodes, strengths = append(nodes, w.Node), append(strengths, slices.Clone(each))
		}
	}
	if nodes == nil {
		return nil, nil
	}
	return trace.Formula{
		Name: "l2",
		Value: func(b *ir.Builder, w []ir.Value) ir.Value {
			sum := b.Const(0)
			for i, each := range strengths {
				squares := b.Map(ir.Square, w[i])
				if len(each) == 1 {
					squares = b.Sum(squares)
				}
				sum = b.Add(sum, b.Sum(b.Mul(squares, b.Const(each...))))
			}
			return b.Mul(sum, b.Const(0.5))
		},
		Grad: func(b *ir.Builder, i int, w []ir.Value, _, g ir.Value) ir.Value {
			return b.Mul(w[i], b.Mul(g, b.Const(strengths[i]...)))
		},
	}.Apply(nil, nodes...), nil
}

// Describe implements [Described].
func (L2Each) Describe(float64) (string, float64) { return "l2 for each parameter", math.NaN() }

func (p L2Each) check(weights []graph.Weight) error {
	for _, name := range slices.Sorted(maps.Keys(p.Strengths)) {
		at := slices.IndexFunc(weights, func(w graph.Weight) bool { return w.Name == name })
		if at < 0 {
			names := make([]string, len(weights))
			for i, w := range weights {
				names[i] = w.Name
			}
			return fmt.Errorf("L2 has a strength for %q, but the weights are %q", name, names)
		}
		each := p.Strengths[name]
		if size := max(1, weights[at].Node.DataSize()); len(each) != 1 && len(each) != size {
			return fmt.Errorf("L2 has %d strengths for %q, which needs 1 or %d", len(each), name, size)
		}
		label := fmt.Sprintf("L2 on %q", name)
		for _, strength := range each {
			if err := checkStrength(label, strength); err != nil {
				return err
			}
		}
	}
	return checkStrength("L2", p.Default)
}
