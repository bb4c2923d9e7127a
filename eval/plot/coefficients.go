package plot

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/expit-go/expit"
)

func termName(c expit.Coefficient) string {
	if c.Class == "" {
		return c.Term
	}
	return c.Class + ": " + c.Term
}

// slopes leaves out the intercepts, whose size would hide the rest, and aliased terms.
func slopes(all []expit.Coefficient) []expit.Coefficient {
	return slices.DeleteFunc(slices.Clone(all), func(c expit.Coefficient) bool { return c.Term == "intercept" || c.AliasedWith != "" })
}

// largest returns the n coefficients furthest from zero, in standard errors if all have those. They keep their order.
func largest(all []expit.Coefficient, n int) []expit.Coefficient {
	if len(all) <= n {
		return all
	}
	sizes := make([]float64, len(all))
	byEstimate := slices.ContainsFunc(all, func(c expit.Coefficient) bool { return math.IsNaN(c.Z) })
	for i, c := range all {
		if sizes[i] = math.Abs(c.Z); byEstimate {
			sizes[i] = math.Abs(c.Estimate)
		}
	}
	var kept []expit.Coefficient
	for _, i := range slices.Sorted(slices.Values(descending(sizes)[:n])) {
		kept = append(kept, all[i])
	}
	return kept
}

// descending returns the places of the sizes from the largest down.
func descending(sizes []float64) []int {
	order := make([]int, len(sizes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	return order
}

// Coefficients draws a model's coefficients, but for intercepts, with their 95%
// intervals if it has those. Of more than 30 it shows the 30 furthest from zero.
func Coefficients(m *expit.Model) (*Picture, error) {
	const mostShown = 30
	if m.NumScores() == 0 {
		return nil, errNoModel
	}
	all := slopes(m.Report().Coefficients)
	if len(all) == 0 {
		return nil, errors.New("plot: the model has no coefficients to draw")
	}
	shown := largest(all, mostShown)
	p := newPicture("Coefficients", "estimate", "")
	if len(shown) < len(all) {
		p.Title = fmt.Sprintf("Coefficients: the %d furthest from zero, of %d", len(shown), len(all))
	}
	p.Height = max(leastSide+40, 85+14*float64(len(shown)))
	zero := plotter.XYs{{Y: -0.6}, {Y: float64(len(shown)) - 0.4}}
	p.cover(zero)
	p.line(zero, dashed())
	p.y.exact = true
	var points plotter.XYs
	for _, c := range slices.Backward(shown) {
		y, label := float64(len(points)), "estimate and 95% interval"
		if !math.IsNaN(c.Unpenalised) { // which is what the interval belongs to
			c.Estimate, label = c.Unpenalised, "estimate without the prior, and 95% interval"
		}
		points, p.y.names = append(points, plotter.XY{X: c.Estimate, Y: y}), append(p.y.names, termName(c))
		if p.x.include(c.Estimate, c.Lower, c.Upper); !math.IsNaN(c.Lower) {
			p.XLabel = label
			p.line(plotter.XYs{{X: c.Lower, Y: y}, {X: c.Upper, Y: y}}, stroke(hue(0)))
		}
	}
	p.dots(points, 0, 2.8, 1)
	return p, nil
}

// RegularizationPath draws each coefficient against the strength of the prior, for
// the models of a Path method. It names the 8 largest, and draws up to 200.
func RegularizationPath(path []*expit.Model) (*Picture, error) {
	const mostNamed, mostDrawn = 8, 200
	p := newPicture("Regularisation path", "strength of the prior, λ", "coefficient")
	p.x.log = true
	var names []string
	var lines []plotter.XYs
	var sizes []float64
	for k, m := range path {
		if m.NumScores() == 0 {
			return nil, errNoModel
		}
		r := m.Report()
		if !(r.Lambda > 0) {
			return nil, fmt.Errorf("plot: model %d of the path has no prior with a strength", k+1)
		}
		terms := slopes(r.Coefficients)
		if k == 0 {
			names, lines, sizes = make([]string, len(terms)), make([]plotter.XYs, len(terms)), make([]float64, len(terms))
			for j, c := range terms {
				names[j] = termName(c)
			}
		}
		if !slices.EqualFunc(terms, names, func(c expit.Coefficient, name string) bool { return termName(c) == name }) {
			return nil, fmt.Errorf("plot: model %d of the path has other terms than the first", k+1)
		}
		for j, c := range terms {
			lines[j], sizes[j] = append(lines[j], plotter.XY{X: r.Lambda, Y: c.Estimate}), max(sizes[j], math.Abs(c.Estimate))
		}
	}
	if len(path) < 2 || len(lines) == 0 {
		return nil, errors.New("plot: a path needs at least two models with coefficients")
	}
	order := descending(sizes)
	for rank, j := range slices.Backward(order[:min(len(order), mostDrawn)]) {
		slices.SortFunc(lines[j], func(a, b plotter.XY) int { return cmp.Compare(a.X, b.X) })
		if p.cover(lines[j]); rank < mostNamed {
			p.explain(names[j], p.line(lines[j], stroke(hue(rank))))
		} else {
			p.line(lines[j], draw.LineStyle{Color: tint(rule, 0.6), Width: 0.6})
		}
	}
	slices.Reverse(p.legend)
	return p, nil
}
