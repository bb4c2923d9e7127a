package model

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
)

// Contributions hands visit each term and its share of each score.
func (m *Model) Contributions(row Row, visit func(term string, share []float64)) error {
	r, err := m.compiled()
	if err != nil {
		return err
	}
	x, err := m.explainer.get(m, newExplainer)
	if err != nil {
		return err
	}
	width := r.parts.Encoding.Width()
	block := rows.Block{N: 1, Cols: width, Stride: width, F64: make([]float64, width)}
	err = r.score(&row, false, func(w *workspace) {
		copy(block.F64, w.x.X)
		for i, j := range w.x.Index {
			block.F64[j] = w.x.Values[i]
		}
		block.Offset = slices.Clone(w.offset[:])
	})
	if err != nil {
		return err
	}
	features, err := engine.Map(context.Background(), x.features, &block, r.parts.Theta)
	if err != nil {
		return fmt.Errorf("expit: %w", err)
	}
	shares := make([]float64, len(x.terms)*r.scores)
	copy(shares, x.form.Constant)
	for f, values := range features {
		for i, value := range values {
			for k, weight := range rowOf(x.form.Weights[f], i, r.scores) {
				shares[x.termOf[f][i]*r.scores+k] += weight * value
			}
		}
	}
	for t, term := range x.terms {
		share := rowOf(shares, t, r.scores)
		if t == 0 || !r.parts.Encoding.Sparse || slices.ContainsFunc(share, func(v float64) bool { return v != 0 }) {
			visit(term, share)
		}
	}
	return nil
}

// An explainer states f as a weighted sum of features, each of which belongs to a term.
type explainer struct {
	form     *Linear
	features *ir.Program
	terms    []string
	termOf   [][]int // for each number of each feature
}

func newExplainer(p *Parts) (*explainer, error) {
	q := p.Scores
	node := func(v ir.Value) ir.Node { return q.Nodes[v] }
	learned := make([]bool, len(q.Nodes))
	for v, n := range q.Nodes {
		learned[v] = n.Op == ir.Arg || slices.ContainsFunc(n.Args, func(a ir.Value) bool { return learned[a] })
	}
	namer := NewNamer(node, true)
	// Only what a parameter multiplies is a feature: f's last steps are not, even if f has them as constants.
	multiplied := make([]bool, len(q.Nodes))
	for v := len(q.Nodes) - 1; v >= 0; v-- {
		for _, a := range q.Nodes[v].Args {
			multiplied[a] = multiplied[a] || multiplied[v] || q.Nodes[v].Op == ir.MatMul || q.Nodes[v].Op == ir.Mul
		}
	}
	form, ok := Linearize(q, p.Theta, func(v ir.Value) bool { return multiplied[v] && !learned[v] && namer.Knows(v) })
	if !ok {
		return nil, errors.New("the model's weights are too many to multiply out, or not all finite, so its scores do not split into contributions")
	}
	x := &explainer{form: form, features: &ir.Program{Nodes: q.Nodes, Outputs: form.Features}, terms: []string{"intercept"}}
	numbers, unnamed := map[string]int{"intercept": 0}, 0
	for _, v := range form.Features {
		names, ok := namer.Names(v, func(j int) string { return termName(p.Encoding, j) })
		switch {
		case ok:
		case q.Nodes[v].Op == ir.Offset:
			names = []string{"offset"}
		case learned[v]:
			return nil, fmt.Errorf("f is not linear in its parameters, which pass through %v, so its scores do not split into contributions", q.Nodes[v].Op)
		default:
			for range q.Nodes[v].Size {
				unnamed++
				names = append(names, fmt.Sprint("feature ", unnamed))
			}
		}
		termOf := make([]int, len(names))
		for i, name := range names {
			if termOf[i], ok = numbers[name]; !ok {
				termOf[i], numbers[name], x.terms = len(x.terms), len(x.terms), append(x.terms, name)
			}
		}
		x.termOf = append(x.termOf, termOf)
	}
	var b ir.Builder
	var err error
	x.features, err = b.RowProgram(b.Import(x.features, nil)...)
	return x, err
}

func termName(e *encode.Encoding, j int) string {
	t := e.Term(j)
	if t.Kind == encode.Word {
		return t.Name
	}
	return t.Column
}
