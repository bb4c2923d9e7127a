package model

import (
	"context"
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
	encoded := make([]float64, width+1) // x, and then the offset
	err = r.score(&row, false, func(w *workspace) {
		copy(encoded, w.x.X)
		for i, j := range w.x.Index {
			encoded[j] = w.x.Values[i]
		}
		encoded[width] = w.offset[0]
	})
	if err != nil {
		return err
	}
	shares := make([]float64, len(x.terms)*r.scores)
	if err := x.share(shares, encoded); err != nil {
		return fmt.Errorf("expit: %w", err)
	}
	for t, term := range x.terms {
		share := rowOf(shares, t, r.scores)
		if t == 0 || !r.parts.Encoding.Sparse || slices.ContainsFunc(share, func(v float64) bool { return v != 0 }) {
			visit(term, share)
		}
	}
	return nil
}

// An explainer splits a row's scores between terms.
type explainer struct {
	terms   []string
	numbers map[string]int // of the terms
	// share adds each term's shares to its row of a matrix, given x and then the offset.
	share func(shares, x []float64) error
}

func (x *explainer) number(term string) int {
	if _, ok := x.numbers[term]; !ok {
		x.numbers[term], x.terms = len(x.terms), append(x.terms, term)
	}
	return x.numbers[term]
}

func newExplainer(p *Parts) (*explainer, error) {
	x := &explainer{terms: []string{"intercept"}, numbers: map[string]int{"intercept": 0}}
	if form, names := namedForm(p); form != nil {
		return x, x.addUp(p, form, names)
	}
	s, err := newSharer(p, x.number)
	x.share = s.share
	return x, err
}

// namedForm states f as a weighted sum of features, and names the term of each of their numbers. It is nil if f is no such sum.
func namedForm(p *Parts) (_ *Linear, names [][]string) {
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
		return nil, nil
	}
	for _, v := range form.Features {
		its, ok := namer.Names(v, func(j int) string { return termName(p.Encoding, j) })
		if q.Nodes[v].Op == ir.Offset {
			its = []string{"offset"}
		} else if !ok {
			return nil, nil
		}
		names = append(names, its)
	}
	return form, names
}

// addUp makes each term's share the sum of its weighted features.
func (x *explainer) addUp(p *Parts, form *Linear, names [][]string) error {
	var b ir.Builder
	termOf := make([][]int, len(names))
	for f := range names {
		for _, name := range names[f] {
			termOf[f] = append(termOf[f], x.number(name))
		}
	}
	program, err := b.RowProgram(b.Import(&ir.Program{Nodes: p.Scores.Nodes, Outputs: form.Features}, nil)...)
	x.share = func(shares, row []float64) error {
		width, scores := len(row)-1, len(form.Constant)
		block := rows.Block{N: 1, Cols: width, Stride: width, F64: row[:width], Offset: row[width:]}
		features, err := engine.Map(context.Background(), program, &block, p.Theta)
		copy(shares, form.Constant)
		for f, values := range features {
			for i, value := range values {
				for k, weight := range rowOf(form.Weights[f], i, scores) {
					shares[termOf[f][i]*scores+k] += weight * value
				}
			}
		}
		return err
	}
	return err
}

func termName(e *encode.Encoding, j int) string {
	t := e.Term(j)
	if t.Kind == encode.Word {
		return t.Name
	}
	return t.Column
}
