package losses_test

import (
	"fmt"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/trace/tracetest"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
)

func number(c float64) *G.Node { return G.NewConstant(c) }
func sub(a, b *G.Node) *G.Node { return G.Must(G.Sub(a, b)) }
func mul(a, b *G.Node) *G.Node { return G.Must(G.HadamardProd(a, b)) }
func relu(a *G.Node) *G.Node   { return G.Must(G.Rectify(a)) }

func TestLossesAgreeWithGorgoniasPlainOps(t *testing.T) {
	halfSquare := func(r *G.Node) *G.Node { return mul(number(0.5), G.Must(G.Square(r))) }
	sign := func(y *G.Node) *G.Node { return sub(mul(number(2), y), number(1)) }
	shortfall := func(z, y *G.Node, margin float64) *G.Node { return relu(sub(number(margin), mul(sign(y), z))) }
	for _, c := range []struct {
		loss    losses.Loss
		formula func(z, y *G.Node) *G.Node
	}{
		{losses.Squared{}, func(z, y *G.Node) *G.Node { return halfSquare(sub(z, y)) }},
		{losses.SquaredMargin{}, func(z, y *G.Node) *G.Node { return halfSquare(sub(z, sign(y))) }},
		{losses.Hinge{}, func(z, y *G.Node) *G.Node { return shortfall(z, y, 1) }},
		{losses.SquaredHinge{}, func(z, y *G.Node) *G.Node { return G.Must(G.Square(shortfall(z, y, 1))) }},
		{losses.Perceptron{}, func(z, y *G.Node) *G.Node { return shortfall(z, y, 0) }},
		{losses.Hinge{}.Smooth(0.5), func(z, y *G.Node) *G.Node {
			return sub(G.Must(G.Square(shortfall(z, y, 1))), G.Must(G.Square(shortfall(z, y, 0.5))))
		}},
		{losses.CrossEntropy{}, func(z, y *G.Node) *G.Node {
			if z.Shape()[1] == 1 {
				return sub(G.Must(G.Softplus(z)), mul(y, z))
			}
			return sub(G.Must(G.Log(G.Must(G.Sum(G.Must(G.Exp(z)), 1)))), G.Must(G.Sum(mul(y, z), 1)))
		}},
	} {
		for _, scores := range []int{1, 4} {
			t.Run(fmt.Sprintf("%T %d", c.loss, scores), func(t *testing.T) {
				spec := tracetest.Spec(layers.OutputNoIntercept(), 5, scores)
				spec.Loss, spec.Classes = c.loss.Rows, max(2, scores)
				b := tracetest.Rows(37, 5, spec.Classes)
				b.W = nil
				tracetest.Build(t, spec, b).CheckPlain(func(x, y *G.Node, params G.Nodes) *G.Node {
					return c.formula(G.Must(G.Mul(x, params[0])), y)
				})
			})
		}
	}
}
