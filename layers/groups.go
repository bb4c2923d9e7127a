package layers

import (
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/table"
)

// Groups is a random intercept: an effect for each level of a column, drawn from a normal distribution whose standard deviation
// is learned. A missing or unseen level gets the population's mean, with a wider interval. The column is read as a category
// even if it holds whole numbers. It goes into [Sum], whose input then lacks the column. Several may be crossed or nested.
func Groups(column string) graph.Func { return claiming(column, effects(column, column)) }

// GroupSlopes is a random slope on a number for each level of a column, independent of any other term. A number whose
// zero is over 100 standard deviations away, such as a calendar year, counts from its mean. If on is a category, it is a random intercept for each of its levels within each of the column's, as for class 1 of every school.
func GroupSlopes(column, on string) graph.Func {
	return claiming(column, func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		scope := (*trace.Scope)(s)
		e := scope.Encoding()
		if k, ok := e.Find(on); ok && e.Input(k).Kind == table.Category {
			scope.Claim(on)
			scope.Categorical(column)
			return Interaction(column, on)(s, x)
		}
		slopes, err := effects(column, column+":"+on)(s, x)
		return graph.Mul(slopes, nearZero(scope, s.Column(on))), err
	})
}

// nearZero centres a number whose zero is far from all rows, as a calendar year's is. A slope from there would act as an intercept.
func nearZero(s *trace.Scope, number *G.Node) *G.Node {
	const far = 100 // deviations
	if !s.Measures() {
		return number
	}
	if mean, deviation := denseSpread(s, number); math.Abs(mean[0]) > far*deviation[0] {
		return graph.Sub(number, mean[0])
	}
	return number
}

func effects(column, term string) graph.Func {
	return func(s *graph.Scope, _ *G.Node) (*G.Node, error) {
		s = s.Nested("groups")
		looked := s.Lookup(term, column, graph.Init{}, s.Outputs())
		(*trace.Scope)(s).LearnPrior(term, term)
		return looked, nil
	}
}
