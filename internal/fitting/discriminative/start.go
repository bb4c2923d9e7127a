package discriminative

import (
	"fmt"
	"slices"

	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/model"
)

// match overwrites theta with the values of an old model. Parameters are matched by name, the rows of
// one that multiplies the data by column and level, and the columns of one that gives the scores by class.
func (f *fitting) match(old *model.Parts, theta []float64) ([]float64, error) {
	p := f.problem
	if !slices.ContainsFunc(p.Params, func(param trace.Param) bool { return old.Has(param.Name) }) {
		return nil, fmt.Errorf("the start model's parameters %q include none of this model's", f.Start.ParamNames())
	}
	scores, err := p.B.Program(p.Scores)
	if err != nil {
		return nil, err
	}
	terms, oldTerms := termsOfWeights(scores, f.Encoding), termsOfWeights(old.Scores, old.Encoding)
	classes, oldClasses := lastOf(f.Encoding.Classes, p.Outputs()), old.ClassNames()
	atBaselines := map[int][]float64{}
	for i, param := range p.Params {
		at := slices.IndexFunc(old.Params, func(q model.Param) bool { return q.Name == param.Name })
		if at < 0 {
			continue
		}
		from := old.Params[at]
		rows, oldRows := terms[param.At].terms, oldTerms[from.At].terms
		if rows == nil || oldRows == nil {
			rows, oldRows = nil, nil
		}
		values, cols := old.Theta[from.At:][:from.Size], param.Size/max(1, len(rows))
		if p.GivesScores(i) && classes != nil && len(from.Shape) > 0 {
			values = byClass(values, lastOf(oldClasses, from.Shape[len(from.Shape)-1]), oldClasses, classes)
		}
		if len(values) != cols*max(1, len(oldRows)) {
			return nil, fmt.Errorf("parameter %q has shape %v, but %v in the start model; both need the same f", param.Name, param.Shape, from.Shape)
		}
		if rows == nil {
			copy(theta[param.At:], values)
			continue
		}
		known := map[string][]float64{}
		for r, name := range oldRows {
			known[name] = values[r*cols:][:cols]
		}
		if !param.Table() { // a new level's row keeps its drawn start, since a product of zeros would never move
			clear(theta[param.At:][:param.Size])
		}
		atBaselines[param.At] = f.matchRows(theta[param.At:][:param.Size], rows, known)
	}
	for _, layer := range p.Layers() {
		for c, x := range atBaselines[layer.Weights.At] {
			if layer.Bias >= 0 {
				theta[layer.Bias+c] += x
			}
		}
	}
	return theta, nil
}

// matchRows fills a matrix with the known rows of the same names. Where a category has no
// row for its first level, it makes the others contrasts with that, and returns what the bias must take over.
func (f *fitting) matchRows(matrix []float64, names []string, known map[string][]float64) (atBaselines []float64) {
	e, cols := f.Encoding, len(matrix)/len(names)
	for r, name := range names {
		copy(matrix[r*cols:], known[name])
	}
	if len(names) != e.Width() {
		return nil
	}
	atBaselines = make([]float64, cols)
	for _, c := range categoriesOf(e) {
		if c.baseline >= 0 {
			continue
		}
		for col, x := range known[c.Column+"="+c.Baseline] {
			for _, level := range c.levels {
				matrix[level*cols+col] -= x
			}
			atBaselines[col] += x
		}
	}
	return atBaselines
}

func lastOf(classes []string, n int) []string { return classes[max(0, len(classes)-n):] }

// byClass returns a matrix with a column for each wanted class, from one with a column for each of those that it has.
// A class with no column has scores of zero, and where fewer are wanted than there are, they are relative to the one left over.
func byClass(matrix []float64, has, all, wanted []string) (out []float64) {
	leftOver := ""
	if len(wanted) == len(all)-1 && !slices.ContainsFunc(wanted, func(c string) bool { return !slices.Contains(all, c) }) {
		leftOver = all[slices.IndexFunc(all, func(c string) bool { return !slices.Contains(wanted, c) })]
	}
	if len(has) == 0 || len(wanted) == 1 && leftOver == "" {
		return matrix
	}
	for row := range slices.Chunk(matrix, len(has)) {
		of := func(class string) float64 {
			if c := slices.Index(has, class); c >= 0 {
				return row[c]
			}
			return 0
		}
		for _, class := range wanted {
			out = append(out, of(class)-of(leftOver))
		}
	}
	return out
}
