package layers

import (
	"errors"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/table"
)

// Additive is a generalised additive model that needs no other setting. It has an intercept, a curve for each
// numeric column, an effect for each level of a category as in [Groups], and an [Interaction] for each pair of
// columns that a first fit shows to help. Its curves are like those of [Smooth], but follow a sudden step more
// readily. In [Sum] it leaves out the columns that other terms have. With more than 200 numeric columns it fits
// linear terms under one learned prior instead of curves.
func Additive() graph.Func {
	return func(scope *graph.Scope, x *G.Node) (*G.Node, error) {
		s := (*trace.Scope)(scope)
		if !s.IsInput(x) {
			return nil, errors.New("layers.Additive needs the model's own input; it cannot follow another layer")
		}
		terms, pairable := mainEffects(s)
		for _, pair := range s.Pairs(pairable) {
			terms = append(terms, surface(pair))
		}
		sum := graph.Add(s.Zeros(), scope.Bias("b", 1, s.Outputs()))
		for _, term := range terms {
			y, err := term(scope, x)
			if err != nil {
				return nil, err
			}
			sum = graph.Add(sum, y)
		}
		return sum, nil
	}
}

// mainEffects returns a term for each column that has none, and lists those that may be in a pair.
func mainEffects(s *trace.Scope) (terms []graph.Func, pairable []string) {
	const leastIntervals, endSplines, mostCurves = 3, 3, 200
	e, numbers := s.Encoding(), 0
	for k := range e.NumInputs() {
		if e.Input(k).Levels == nil {
			numbers++
		}
	}
	intervals := min(max(leastIntervals, s.Affordable()/max(1, numbers)-endSplines), mostIntervals)
	curved := numbers <= mostCurves
	var straight, gaps []int32
	for k := range e.NumInputs() {
		switch in := e.Input(k); {
		case slices.Contains(e.Claimed, in.Name) || in.Width() == 0:
		case in.Levels != nil:
			terms = append(terms, effects(in.Name, in.Name))
			if in.Kind == table.Category {
				pairable = append(pairable, in.Name)
			}
		case curved:
			terms, pairable = append(terms, curve{column: in.Name, intervals: intervals, rough: true}.term), append(pairable, in.Name)
		default:
			straight = append(straight, int32(e.Start(k)))
		}
		if j, ok := e.Gap(k); ok {
			gaps = append(gaps, int32(j))
		}
	}
	if straight != nil {
		terms = append(terms, line("numbers", straight))
	}
	if gaps != nil {
		terms = append(terms, line("missing cells", gaps))
	}
	return terms, pairable
}

// line is a weighted sum of some columns of x. One strength is learned for all, as if they had the same spread.
func line(term string, columns []int32) graph.Func {
	return func(scope *graph.Scope, _ *G.Node) (*G.Node, error) {
		s := (*trace.Scope)(scope)
		weight := scope.Weight(term, graph.Init{}, len(columns), s.Outputs())
		s.LearnPrior(term, term).Standardised = true
		return graph.MatMul(s.Take(columns), weight), nil
	}
}
