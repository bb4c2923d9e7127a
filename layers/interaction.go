package layers

import (
	"fmt"

	"gonum.org/v1/gonum/mat"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/encode"
)

// Interaction is what two columns do together beyond what each does alone, under a prior whose strength is learned: a surface
// for two numbers, a curve for each level of a category, or an effect for each pair of levels. It goes into [Sum],
// beside the columns' own terms. A missing or unseen level adds nothing.
func Interaction(first, second string) graph.Func {
	const intervals = 7
	return surface(encode.Request{Column: first, With: second, Intervals: intervals})
}

func surface(r encode.Request) graph.Func {
	return func(scope *graph.Scope, _ *G.Node) (*G.Node, error) {
		const centring = 10
		if r.Column == r.With {
			return nil, fmt.Errorf("an interaction needs two columns, and was given %q twice", r.Column)
		}
		s := (*trace.Scope)(scope.Nested("interaction"))
		b, columns := s.Basis(r)
		if b == nil {
			return s.Zeros(), nil
		}
		var matrices [][]float64
		for _, f := range b.Factors {
			if f.Knots != nil {
				matrices = append(matrices, gram(append(stepsOf(&f, false, len(f.Means)), scaled(centring, f.Means))))
			}
		}
		if len(matrices) == 2 {
			square := func(i int) *mat.Dense {
				return mat.NewDense(len(b.Factors[i].Means), len(b.Factors[i].Means), matrices[i])
			}
			var both mat.Dense
			both.Kronecker(square(0), square(1))
			matrices = [][]float64{both.RawMatrix().Data}
		}
		return s.Term(r.Column+":"+r.With, columns, 0, matrices...), nil
	}
}
