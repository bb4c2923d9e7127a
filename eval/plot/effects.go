package plot

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/model"
)

const (
	bandErrors = 1.96 // on either side of an estimate, for 95%
	mostLines  = 30   // of a picture that has one for each name
)

// byTerm puts the effects of each term together. They keep their order.
func byTerm(effects []expit.Effect) (terms [][]expit.Effect) {
	places := map[string]int{}
	for _, e := range effects {
		if _, seen := places[e.Term]; !seen {
			places[e.Term], terms = len(terms), append(terms, nil)
		}
		terms[places[e.Term]] = append(terms[places[e.Term]], e)
	}
	return terms
}

// newList returns a picture with a line for each name, from the top down, and an upright line at zero.
func newList(title, x string, names []string) *Picture {
	p := newPicture(title, x, "")
	p.Height = max(leastSide+40, 85+14*float64(len(names)))
	zero := plotter.XYs{{Y: -0.6}, {Y: float64(len(names)) - 0.4}}
	p.cover(zero)
	p.line(zero, dashed())
	p.y.exact, p.y.names = true, slices.Clone(names)
	slices.Reverse(p.y.names)
	return p
}

// mark draws an estimate of some series on line i of a list, and its interval unless that is NaN.
func (p *Picture) mark(i, series int, estimate, lower, upper float64) *plotter.Scatter {
	y := float64(len(p.y.names) - 1 - i)
	p.x.include(estimate, lower, upper)
	p.line(plotter.XYs{{X: lower, Y: y}, {X: upper, Y: y}}, stroke(hue(series)))
	return p.dots(plotter.XYs{{X: estimate, Y: y}}, series, 2.8, 1)
}

// Importance ranks the first 30 terms of [expit.Model.Effects], or of [eval.Dependence], by the standard deviation of what they add to the scores.
func Importance(effects []expit.Effect) (*Picture, error) {
	terms := byTerm(effects)
	if terms == nil {
		return nil, errors.New("plot: there are no effects to rank")
	}
	var names []string
	for _, term := range terms[:min(len(terms), mostLines)] {
		names = append(names, term[0].Term)
	}
	p := newList("Importance", "standard deviation of the effect over the rows", names)
	for i := range names {
		y := float64(len(names) - 1 - i)
		bar := plotter.XYs{{Y: y}, {X: terms[i][0].Importance, Y: y}}
		p.cover(bar)
		p.line(bar, draw.LineStyle{Color: hue(0), Width: 8})
	}
	return p, nil
}

// Effects draws each term of [expit.Model.Effects], or of [eval.Dependence], in its order: a curve with its 95% band, or up to 30 levels
// with their intervals. A pair has a curve for each of a few values of its second column, and several scores have one each.
func Effects(m *expit.Model, effects []expit.Effect) (pictures []*Picture, _ error) {
	if m.NumScores() == 0 {
		return nil, errNoModel
	}
	parts := (*model.Model)(m).Parts()
	for _, term := range byTerm(effects) {
		first := term[0]
		points := 1
		for _, a := range first.Axes {
			points *= len(a.Values) + len(a.Levels)
		}
		misshapen := func(e expit.Effect) bool { return len(e.Estimates) != points || len(e.StdErrors) != points }
		if len(first.Axes) < 1 || len(first.Axes) > 2 || points == 0 || slices.ContainsFunc(term, misshapen) {
			return nil, fmt.Errorf("plot: the effect of %q needs one or two axes, and an estimate and an error for each of their points", first.Term)
		}
		var p *Picture
		if along := slices.IndexFunc(first.Axes, func(a expit.Axis) bool { return a.Values != nil }); along < 0 {
			p = levelsOf(term, effectLabel(parts))
		} else {
			p = curvesOf(term, along, effectLabel(parts))
			k, ok := parts.Encoding.Find(first.Axes[along].Column)
			p.x.dates = ok && parts.Encoding.Input(k).Kind == table.Date
		}
		pictures = append(pictures, p)
	}
	return pictures, nil
}

// effectLabel says what an effect is added to.
func effectLabel(p *model.Parts) string {
	switch classes := p.ClassNames(); {
	case p.Link == model.Logit && p.NumScores() == 1:
		return "effect on the log odds of " + classes[1]
	case p.Link == model.Identity && p.Family == nil && p.Encoding.Target != "":
		return "effect on " + p.Encoding.Target
	}
	return "effect on the score"
}

// levelsOf lists a term's levels, or pairs of them, from the highest effect down. Of too many it takes those furthest from zero.
func levelsOf(term []expit.Effect, label string) *Picture {
	first := term[0]
	sizes := make([]float64, len(first.Estimates))
	for _, e := range term {
		for i, estimate := range e.Estimates {
			sizes[i] = max(sizes[i], math.Abs(estimate))
		}
	}
	shown, title := descending(sizes), first.Term
	if len(shown) > mostLines {
		shown, title = shown[:mostLines], fmt.Sprintf("%s: the %d furthest from zero, of %d", first.Term, mostLines, len(shown))
	}
	slices.SortStableFunc(shown, func(a, b int) int { return cmp.Compare(first.Estimates[b], first.Estimates[a]) })
	var names []string
	for _, i := range shown {
		last := first.Axes[len(first.Axes)-1].Levels
		name := last[i%len(last)]
		if len(first.Axes) == 2 {
			name = first.Axes[0].Levels[i/len(last)] + ", " + name
		}
		names = append(names, name)
	}
	p := newList(title, label, names)
	for series, e := range term[:min(len(term), len(palette))] {
		for line, i := range shown {
			reach := bandErrors * e.StdErrors[i]
			if len(term) > 1 { // intervals would hide each other
				reach = math.NaN()
			}
			if dot := p.mark(line, series, e.Estimates[i], e.Estimates[i]-reach, e.Estimates[i]+reach); line == 0 {
				p.explain(e.Class, dot)
			}
		}
	}
	return p
}

// curvesOf draws a term along one of its axes.
func curvesOf(term []expit.Effect, along int, label string) *Picture {
	const mostSlices, skew = 5, 20
	axes := term[0].Axes
	xs := axes[along].Values
	p := newPicture(term[0].Term, axes[along].Column, label)
	p.x.log = xs[0] > 0 && xs[len(xs)-1] > skew*xs[len(xs)/2] // or else most rows would lie at the left edge
	p.x.include(xs...)
	p.line(plotter.XYs{{X: xs[0]}, {X: xs[len(xs)-1]}}, dashed())
	series := 0
	add := func(name string, e expit.Effect, first, stride int) {
		if series < len(palette) {
			p.explain(strings.Trim(e.Class+", "+name, ", "), p.curve(xs, e, first, stride, series))
			series++
		}
	}
	for _, e := range term {
		if len(axes) == 1 {
			add("", e, 0, 1)
			continue
		}
		other := axes[1-along]
		n := len(other.Values) + len(other.Levels)
		strides := [2]int{len(e.Estimates) / (len(axes[0].Values) + len(axes[0].Levels)), 1}
		for _, i := range slicesOf(e, other, strides[1-along], min(n, max(2, mostSlices/len(term)))) {
			if other.Levels != nil {
				add(other.Levels[i], e, i*strides[1-along], strides[along])
			} else {
				add(fmt.Sprintf("%s = %.4g", other.Column, other.Values[i]), e, i*strides[1-along], strides[along])
			}
		}
	}
	return p
}

// slicesOf picks places on an axis of a pair, given its stride: values from the inside of its range, or the levels that have the largest effects.
func slicesOf(e expit.Effect, a expit.Axis, stride, count int) (places []int) {
	if a.Levels == nil {
		for i := range count {
			places = append(places, (2*i+1)*len(a.Values)/(2*count))
		}
		return places
	}
	sizes := make([]float64, len(a.Levels))
	for i, estimate := range e.Estimates {
		sizes[i/stride%len(sizes)] += math.Abs(estimate)
	}
	return descending(sizes)[:count]
}

// curve draws the estimates from the first on, with their band. Where few rows leave that far wider than usual, it runs off the picture.
func (p *Picture) curve(xs []float64, e expit.Effect, first, stride, series int) *plotter.Line {
	const usualWidths = 3
	var curve, lower, upper plotter.XYs
	var reaches []float64
	for i, x := range xs {
		y, reach := e.Estimates[first+i*stride], bandErrors*e.StdErrors[first+i*stride]
		curve, reaches = append(curve, plotter.XY{X: x, Y: y}), append(reaches, reach)
		lower, upper = append(lower, plotter.XY{X: x, Y: y - reach}), append(upper, plotter.XY{X: x, Y: y + reach})
	}
	widest := usualWidths * slices.Sorted(slices.Values(reaches))[len(xs)/2]
	for i, at := range curve {
		p.y.include(0, at.Y, at.Y-min(reaches[i], widest), at.Y+min(reaches[i], widest))
	}
	p.band(lower, upper, hue(series))
	return p.line(curve, stroke(hue(series)))
}
