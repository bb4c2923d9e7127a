package plot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/model"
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
	if m.NumScores() == 0 {
		return nil, errNoModel
	}
	return coefficients(slopes(m.Report().Coefficients), "Coefficients")
}

// ScaledCoefficients is [Coefficients] with each multiplied by the standard deviation of its term in the rows, so that
// their sizes can be compared whatever the units. The model's terms must be its columns and levels themselves.
func ScaledCoefficients(ctx context.Context, m *expit.Model, ds *data.Dataset) (*Picture, error) {
	if m.NumScores() == 0 {
		return nil, errNoModel
	}
	deviations, err := termDeviations(ctx, (*model.Model)(m).Parts().Encoding, ds)
	if err != nil {
		return nil, err
	}
	var scaled []expit.Coefficient
	for _, c := range slopes(m.Report().Coefficients) {
		if d, ok := deviations[c.Term]; ok {
			c.Estimate, c.Unpenalised, c.Lower, c.Upper = d*c.Estimate, d*c.Unpenalised, d*c.Lower, d*c.Upper
			scaled = append(scaled, c)
		} else if strings.ContainsAny(c.Term, "*^[") { // any other is a parameter of the likelihood, or derived
			return nil, fmt.Errorf("plot: term %q is no column or level, and has no deviation to be scaled by", c.Term)
		}
	}
	return coefficients(scaled, "Coefficients × deviations")
}

// termDeviations returns that of each value of x, by its name, in a sample of the rows.
func termDeviations(ctx context.Context, e *encode.Encoding, ds *data.Dataset) (map[string]float64, error) {
	const mostRows = 50_000
	few, err := someRows(ds, mostRows)
	if err != nil {
		return nil, err
	}
	// These are of each value's nonzeros, which suits sparse rows. The zeros come in at the end.
	weights, means, squares, total := make([]float64, e.Width()), make([]float64, e.Width()), make([]float64, e.Width()), 0.0
	err = e.Each(ctx, few, false, func(_ int, b *rows.Block, _ []encode.Flags) error {
		for row := range b.N {
			w := b.Weight(b.Stored(row))
			index, values := b.Nonzeros(nil, nil, b.Stored(row))
			for n := 0; n < len(index) && w > 0; n++ {
				j, change := index[n], values[n]-means[index[n]]
				weights[j] += w
				means[j] += change * w / weights[j]
				squares[j] += w * change * (values[n] - means[j])
			}
			total += w
		}
		return nil
	})
	deviations := map[string]float64{}
	for j, mean := range means {
		share := weights[j] / total
		deviations[e.Term(j).Name] = math.Sqrt(squares[j]/total + max(0, share*(1-share))*mean*mean)
	}
	return deviations, err
}

func coefficients(all []expit.Coefficient, title string) (*Picture, error) {
	if len(all) == 0 {
		return nil, errors.New("plot: the model has no coefficients to draw")
	}
	shown := largest(all, mostLines)
	if len(shown) < len(all) {
		title = fmt.Sprintf("%s: the %d furthest from zero, of %d", title, len(shown), len(all))
	}
	var names []string
	for _, c := range shown {
		names = append(names, termName(c))
	}
	p := newList(title, "estimate", names)
	for i, c := range shown {
		label := "estimate and 95% interval"
		if !math.IsNaN(c.Unpenalised) { // which is what the interval belongs to
			c.Estimate, label = c.Unpenalised, "estimate without the prior, and 95% interval"
		}
		if p.mark(i, 0, c.Estimate, c.Lower, c.Upper); !math.IsNaN(c.Lower) {
			p.XLabel = label
		}
	}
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
