package discriminative

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/model"
)

// weightRows are the terms of the data that the rows of a parameter meet.
type weightRows struct {
	terms []string
	// coefficients is set if the parameter is one column that multiplies the terms as they are, and no other does.
	coefficients bool
}

// termsOfWeights names the rows of each parameter that meets terms of the data, by its place in θ.
func termsOfWeights(scores *ir.Program, e *encode.Encoding) map[int]weightRows {
	namer, all := model.NewNamer(func(v ir.Value) ir.Node { return scores.Nodes[v] }, true), map[int]weightRows{}
	var unchanged func(v ir.Value) bool
	unchanged = func(v ir.Value) bool {
		n := scores.Nodes[v]
		return slices.Contains([]ir.Op{ir.Input, ir.Gather, ir.Concat}, n.Op) && !slices.ContainsFunc(n.Args, func(a ir.Value) bool { return !unchanged(a) })
	}
	multipliers := map[string]int{}
	for _, n := range scores.Nodes {
		for side := 0; side < 2 && len(n.Args) == 2; side++ {
			x, w := scores.Nodes[n.Args[side]], scores.Nodes[n.Args[1-side]]
			product := n.Op == ir.MatMul && side == 0 && n.Dims[0] == 1
			if x.Class != ir.Row || w.Op != ir.Arg || !product && (n.Op.Kind() != ir.Binary || x.Size != w.Size) {
				continue
			}
			names, _ := namer.Names(n.Args[side], func(j int) string { return e.Term(j).Name })
			if distinct := slices.Compact(slices.Sorted(slices.Values(names))); len(distinct) < x.Size {
				continue
			}
			rows := weightRows{names, (product || n.Op == ir.Mul && x.Size > 1) && x.Size == w.Size && unchanged(n.Args[side])}
			all[w.Dims[1]] = rows
			for i := 0; i < len(names) && rows.coefficients; i++ {
				multipliers[names[i]]++
			}
		}
	}
	for at, rows := range all {
		if slices.ContainsFunc(rows.terms, func(term string) bool { return multipliers[term] > 1 }) {
			all[at] = weightRows{terms: rows.terms}
		}
	}
	return all
}

// paramAt returns the parameter that θ[j] belongs to.
func (t *terms) paramAt(j int) trace.Param {
	return t.params[sort.Search(len(t.params), func(i int) bool { return j < t.params[i].At+t.params[i].Size })]
}

// isCoefficient reports whether θ[j] goes by the name of the term that it multiplies.
func (t *terms) isCoefficient(j int) bool {
	return t.weights[t.paramAt(j).At].coefficients
}

// element names θ[j] by its term where it has one: as age, dense1/w[age,3], b1 or w[2,0].
func (t *terms) element(j int) string {
	param := t.paramAt(j)
	names := t.weights[param.At].terms
	if names == nil || param.Size == t.outputs && !t.isCoefficient(j) {
		return t.indexed(j)
	}
	cols := param.Size / len(names)
	term := names[(j-param.At)/cols]
	switch {
	case t.isCoefficient(j):
		return term
	case cols > t.outputs:
		term += "," + strconv.Itoa((j-param.At)%cols)
	}
	return param.Name + "[" + term + "]"
}

// indexed names θ[j] by its position, as b1 or w[2,0].
func (t *terms) indexed(j int) string {
	param := t.paramAt(j)
	if param.Size == t.outputs {
		return param.Name
	}
	var index []string
	for i, stride := j-param.At, param.Size; len(index) < len(param.Shape) && stride > t.outputs; i %= stride {
		stride /= param.Shape[len(index)]
		index = append(index, strconv.Itoa(i/stride))
	}
	return param.Name + "[" + strings.Join(index, ",") + "]"
}

// polynomialNames names features that are the columns, and then their products, whose factors may each have been bent as layers.Tame does.
func polynomialNames(b *ir.Builder, phi ir.Value, cols int, name func(col int) string) ([]string, bool) {
	if b.Size(phi) <= cols || !model.NewNamer(b.Node, false).Knows(b.Slice(phi, 0, cols)) {
		return nil, false
	}
	namer := model.NewNamer(b.Node, true)
	if shapes, ok := namer.Names(phi, func(int) string { return "x" }); !ok || slices.Contains(shapes[cols:], "x") {
		return nil, false
	}
	return namer.Names(phi, name)
}
