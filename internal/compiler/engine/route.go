package engine

import (
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// A route leads from a sum to its place in the gradient, by way of steps that each combine it with a Shared value.
type route struct {
	at    int
	steps []ir.Value
	terms []ir.Value // those Shared values that are made a piece at a time too, such as a prior's slope
}

// routes says how the gradient can be made piece by piece.
type routes struct {
	of          []*route   // by sum; nil if the gradient cannot be made so
	once, after []ir.Value // the plan's, less those that are on a route
}

// findRoutes looks for a route to each part of the gradient. The update changes the parameters meanwhile, so no step on
// totals may read those.
func (p *Plan) findRoutes() *routes {
	gradient, readers := p.program.Outputs[Gradient], p.readers()
	if readers[gradient] > 1 || slices.ContainsFunc(p.after, p.readsTheta) {
		return new(routes)
	}
	parts := []ir.Value{gradient}
	if p.nodes[gradient].Op == ir.Concat {
		parts = p.nodes[gradient].Args
	}
	of, routed, at := make([]*route, len(p.nodes)), []ir.Value{gradient}, 0
	for _, part := range parts {
		sum, way := p.routeTo(part, at, readers)
		if way == nil {
			return new(routes)
		}
		of[sum], routed, at = way, slices.Concat(routed, way.steps, way.terms), at+p.nodes[part].Size
	}
	others := func(steps []ir.Value) []ir.Value {
		return slices.DeleteFunc(slices.Clone(steps), func(v ir.Value) bool { return slices.Contains(routed, v) })
	}
	return &routes{of, others(p.once), others(p.after)}
}

// routeTo follows the part of the gradient at the given position back to its sum. The route is nil if there is none.
func (p *Plan) routeTo(part ir.Value, at int, readers []int32) (sum ir.Value, way *route) {
	way, size := &route{at: at}, p.nodes[part].Size
	// An update changes only its own piece, so a term may read the parameters in that piece.
	elsewhere := func(a ir.Value) bool {
		return p.values[a].space == ir.Theta && (p.values[a].at != at || p.nodes[a].Size != size)
	}
	for v := part; readers[v] == 1 && p.nodes[v].Size == size; {
		n := &p.nodes[v]
		if n.Op == ir.Outer || n.Op == ir.SumRows {
			return v, way
		}
		if n.Op.Kind() != ir.Binary {
			break
		}
		other := n.Args[1-p.totalSide(v)]
		shared := &p.nodes[other]
		if shared.Class != ir.Shared {
			break
		}
		if shared.Op.Kind() == ir.Binary && shared.Size == size && readers[other] == 1 && !slices.ContainsFunc(shared.Args, elsewhere) {
			way.terms = append(way.terms, other)
		}
		way.steps, v = slices.Insert(way.steps, 0, v), n.Args[p.totalSide(v)]
	}
	return 0, nil
}

func (p *Plan) readsTheta(v ir.Value) bool {
	return slices.ContainsFunc(p.nodes[v].Args, func(a ir.Value) bool { return p.values[a].space == ir.Theta })
}

// totalSide is the side of the binary op v that a sum comes from.
func (p *Plan) totalSide(v ir.Value) int {
	if p.nodes[p.nodes[v].Args[0]].Class == ir.Total {
		return 0
	}
	return 1
}
