package discriminative

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/internal/model"
)

// terms turn θ into the lines of the coefficient table. They hold no data, since a model keeps them.
type terms struct {
	params []trace.Param
	// at says where each feature's coefficients are. Each parameter is a feature unless f is a design.
	at      []int
	outputs int
	classes []string // of the outputs; nil for one
	// contrast is set if coefficients are given against the first class.
	contrast bool
	// categories have their features, and are given against their baselines. Lines are the features that are no baseline.
	categories []category
	lines      []int
	// anchor is where in θ the intercept is, if thresholds stand for it in the table, and otherwise −1.
	anchor int

	encoding  *encode.Encoding
	intercept bool
	names     []string           // of the features after the intercept; nil if they are x itself
	columns   []int32            // unless nil, those of x that they are
	named     bool               // features have names of their own
	weights   map[int]weightRows // where they have none
	// Where features are x standardised, feature k is scale[k]·x[k] + shift[k].
	scale, shift []float64
	rescaled     bool // features are products of such columns
}

func (f *fitting) newTerms(p *objective.Problem) (*terms, error) {
	t, err := f.termsOfDesign(p)
	if err != nil || t.named {
		return t, err
	}
	scores, err := p.B.Program(p.Scores)
	if err == nil {
		t.weights = termsOfWeights(scores, f.Encoding)
	}
	return t, err
}

// termsOfDesign names the features if f is a weighted sum of terms.
func (f *fitting) termsOfDesign(p *objective.Problem) (*terms, error) {
	b, d := p.B, shownDesign(p)
	t := &terms{params: p.Params, outputs: 1, encoding: f.Encoding, anchor: f.layout.anchor}
	if d == nil || !p.Linear {
		for _, param := range p.ParamsOfF() {
			for j := param.At; j < param.At+param.Size && !hidden(p.Graph, param.At); j++ {
				t.at = append(t.at, j)
			}
		}
		return t, nil
	}
	t.at, t.outputs, t.intercept = d.At, b.Size(p.Scores), d.Intercept
	if t.outputs > 1 && f.layout.scores != nil {
		t.classes = f.layout.names()
	} else if t.outputs > 1 {
		t.classes, t.contrast = f.Encoding.Classes[len(f.Encoding.Classes)-t.outputs:], p.Softmax
	}
	x := b.Input(max(1, f.Encoding.Width()))
	if p.Penalties != nil && len(d.Parts) == 1 && b.Node(d.Parts[0]).Op == ir.Gather && b.Node(d.Parts[0]).Args[0] == x {
		t.columns, x = b.Node(d.Parts[0]).Index, d.Parts[0]
	}
	// Parameters that a formula declares one by one keep the names that it gave them.
	if t.named = len(d.Parts) == 0 || len(d.Parts) == 1 && d.Parts[0] == x; t.named || len(p.ParamsOfF()) > 2 && len(p.ParamsOfF()) == len(d.At) {
		return t, nil
	}
	phi := b.Concat(d.Parts...)
	if t.names, t.named = model.TermNames(b, phi, f.TermName); !t.named {
		t.names, t.named = polynomialNames(b, phi, b.Size(x), f.TermName)
		t.rescaled = t.named
		return t, nil
	}
	t.rescaled = b.Uses(phi, func(n ir.Node) bool { return n.Op == ir.Const })
	slope := b.Tangent(func(v ir.Value) (ir.Value, bool) { return b.Const(1), v == x }, phi)[0]
	if !t.rescaled || b.Uses(slope, func(n ir.Node) bool { return n.Op == ir.Input }) {
		return t, nil
	}
	out, err := engine.MapValues(context.WithoutCancel(f.ctx), b, &rows.Block{N: 1}, nil, slope, b.Replace(map[ir.Value]ir.Value{x: b.Zero(b.Size(x))}, phi)[0])
	if err == nil && (t.intercept || !slices.ContainsFunc(out[1], func(shift float64) bool { return shift != 0 })) {
		t.scale, t.shift, t.rescaled = out[0], out[1], false
	}
	return t, err
}

// shownDesign is the design without the terms that have learned priors.
func shownDesign(p *objective.Problem) *objective.Design {
	if p.Design == nil || p.Penalties == nil {
		return p.Design
	}
	shown, at := &objective.Design{Intercept: p.Design.Intercept}, p.Design.At
	if shown.Intercept {
		shown.At, at = []int{at[0]}, at[1:]
	}
	for _, part := range p.Design.Parts {
		if !hidden(p.Graph, at[0]) {
			shown.Parts, shown.At = append(shown.Parts, part), append(shown.At, at[:p.B.Size(part)]...)
		}
		at = at[p.B.Size(part):]
	}
	return shown
}

// featureOf returns the feature that a column of x is, or −1.
func (t *terms) featureOf(column int) int {
	if t.columns == nil {
		return t.first() + column
	}
	if k, ok := slices.BinarySearch(t.columns, int32(column)); ok {
		return t.first() + k
	}
	return -1
}

// layOut chooses the table's lines. Contrasts would hide which of a model's own weights L1 or a bound holds, so there they can be left off.
func (t *terms) layOut(contrasts bool) {
	t.contrast = t.contrast && contrasts
	isBaseline := make([]bool, len(t.at))
	if t.named && t.intercept && !t.rescaled && (t.columns != nil && slices.IsSorted(t.columns) || len(t.at) == 1+t.encoding.Width()) && (t.names == nil || t.scale != nil) {
		for _, c := range categoriesOf(t.encoding) {
			if c.baseline >= 0 && !contrasts {
				continue
			}
			for i := range c.levels {
				c.levels[i] = t.featureOf(c.levels[i])
			}
			if slices.Contains(c.levels, -1) || c.baseline >= 0 && t.featureOf(c.baseline) < 0 {
				continue
			}
			if c.baseline >= 0 {
				c.baseline = t.featureOf(c.baseline)
				isBaseline[c.baseline] = true
			}
			t.categories = append(t.categories, c)
		}
	}
	for k, is := range isBaseline {
		if !is && t.at[k] != t.anchor {
			t.lines = append(t.lines, k)
		}
	}
	const mostUnnamed = 1000
	if t.named || len(t.at)*t.outputs <= mostUnnamed {
		return
	}
	// Of a large model, only coefficients are listed, and beside them the scalars.
	t.lines = slices.DeleteFunc(t.lines, func(k int) bool { return !t.isCoefficient(t.at[k]) && t.paramAt(t.at[k]).Size > t.outputs })
	if !slices.ContainsFunc(t.lines, func(k int) bool { return t.isCoefficient(t.at[k]) }) {
		t.lines = nil
	}
}

// linesOf returns the lines of some features, for every class.
func (t *terms) linesOf(features ...int) (lines []int) {
	for _, k := range features {
		line, shown := slices.BinarySearch(t.lines, k)
		for c := 0; c < t.classesShown() && shown; c++ {
			lines = append(lines, c*len(t.lines)+line)
		}
	}
	return lines
}

// classesShown is the number of lines that a feature has.
func (t *terms) classesShown() int { return t.outputs - t.skipped() }

// first is the number of the first feature that is not the intercept.
func (t *terms) first() int {
	if t.intercept {
		return 1
	}
	return 0
}

func (t *terms) feature(k int) string {
	switch {
	case !t.named:
		return t.element(t.at[k])
	case k < t.first():
		return "intercept"
	case t.names != nil:
		return t.names[k-t.first()]
	case t.columns != nil:
		return t.encoding.Term(int(t.columns[k-t.first()])).Name
	}
	return t.encoding.Term(k - t.first()).Name
}

func (t *terms) features(numbers []int) []string {
	names := make([]string, len(numbers))
	for i, k := range numbers {
		names[i] = t.feature(k)
	}
	return names
}

// skipped is the number of outputs that have no lines.
func (t *terms) skipped() int {
	if t.contrast {
		return 1
	}
	return 0
}

// name names line i.
func (t *terms) name(i int) (term, class string) {
	if t.classes != nil {
		class = t.classes[t.skipped()+i/len(t.lines)]
	}
	return t.feature(t.lines[i%len(t.lines)]), class
}

// values returns the table's estimates, in the data's units. It is linear in theta.
func (t *terms) values(theta []float64) []float64 {
	values := make([]float64, 0, len(theta))
	for c := t.skipped(); c < t.outputs; c++ {
		own := t.coefficients(theta, c)
		for _, k := range t.lines {
			values = append(values, own[k])
		}
	}
	return values
}

// coefficients returns that of each feature in score c.
func (t *terms) coefficients(theta []float64, c int) []float64 {
	own := make([]float64, len(t.at))
	for k, j := range t.at {
		own[k] = theta[j+c]
		if t.contrast {
			own[k] -= theta[j]
		}
	}
	for k, scale := range t.scale {
		own[0] += t.shift[k] * own[t.first()+k]
		own[t.first()+k] *= scale
	}
	for _, category := range t.categories {
		if category.baseline < 0 {
			continue
		}
		own[0] += own[category.baseline]
		for _, k := range category.levels {
			own[k] -= own[category.baseline]
		}
	}
	return own
}

// find returns where in θ the coefficients of a term or a parameter are, and the factors that give them the data's units.
func (t *terms) find(name string) (positions []int, scales []float64, err error) {
	param := slices.IndexFunc(t.params, func(p trace.Param) bool { return p.Name == name })
	for k, j := range t.at {
		if t.feature(k) == name || !t.named && t.indexed(j) == name {
			param, positions, scales = -1, nil, nil
		} else if param < 0 || j < t.params[param].At || j >= t.params[param].At+t.params[param].Size {
			continue
		}
		scale := 1.0
		if t.scale != nil && k < t.first() {
			return nil, nil, errors.New("the intercept of standardised columns cannot be bounded")
		} else if t.scale != nil {
			scale = t.scale[k-t.first()]
		}
		for c := range t.outputs {
			positions, scales = append(positions, j+c), append(scales, scale)
		}
	}
	if positions == nil {
		var some []int
		for k := range min(len(t.at), 12) {
			some = append(some, k)
		}
		return nil, nil, fmt.Errorf("no term or parameter is named %q; the terms begin %q", name, t.features(some))
	}
	return positions, scales, nil
}
