package plot

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/internal/model"
)

// Posterior draws the density of each line of a sampled model's table, beside the traces of its chains. Of more than 12
// lines it shows the derived quantities and deviations, and then the coefficients that have the fewest effective draws.
func Posterior(m *expit.Model) (*Picture, error) {
	const mostShown, height = 12, 170
	draws, err := m.Draws()
	if err != nil {
		return nil, err
	}
	e, lines := (*model.Model)(m).Parts().Estimates, m.Report().Coefficients
	var shown []int
	for i, c := range lines {
		if c.StdError > 0 && !math.IsNaN(c.RHat) {
			shown = append(shown, i)
		}
	}
	if shown == nil {
		return nil, errors.New("plot: no line of the table varies between draws")
	}
	isCoefficient := func(i int) int { return min(max(len(lines)-e.Derived-i, 0), 1) }
	slices.SortStableFunc(shown, func(i, j int) int {
		return cmp.Or(isCoefficient(i)-isCoefficient(j), cmp.Compare(lines[i].EffectiveDraws, lines[j].EffectiveDraws))
	})
	var panels []*Picture
	for _, i := range slices.Sorted(slices.Values(shown[:min(len(shown), mostShown)])) {
		panels = append(panels, density(lines[i], draws[i]), traces(lines[i], draws[i], e.Sample.Chains))
	}
	for _, p := range panels {
		p.Height = height
	}
	grid := Grid(2, panels...)
	grid.Title = "The posterior's densities, with their 95% intervals, and the chains"
	return grid, nil
}

// density smooths the draws by a normal kernel of Silverman's width. The kernel is mirrored at the outermost draws, where there may be a bound.
func density(c expit.Coefficient, draws []float64) *Picture {
	const steps, tail = 150, 0.002
	p, sorted := newPicture(termName(c), "", "density"), slices.Sorted(slices.Values(draws))
	quantile := func(share float64) float64 { return stat.Quantile(share, stat.Empirical, sorted, nil) }
	spread := min(c.StdError, cmp.Or((quantile(0.75)-quantile(0.25))/1.34, c.StdError))
	kernel := distuv.Normal{Sigma: 0.9 * spread * math.Pow(float64(len(draws)), -0.2)}
	var curve, inside, floor plotter.XYs
	for i := range steps + 1 {
		at := plotter.XY{X: quantile(tail) + (quantile(1-tail)-quantile(tail))*float64(i)/steps}
		for _, x := range []float64{at.X, 2*sorted[0] - at.X, 2*sorted[len(sorted)-1] - at.X} {
			lo, _ := slices.BinarySearch(sorted, x-4*kernel.Sigma)
			hi, _ := slices.BinarySearch(sorted, x+4*kernel.Sigma)
			for _, d := range sorted[lo:hi] {
				at.Y += kernel.Prob(x-d) / float64(len(draws))
			}
		}
		if curve = append(curve, at); at.X >= c.Lower && at.X <= c.Upper {
			inside, floor = append(inside, at), append(floor, plotter.XY{X: at.X})
		}
	}
	p.cover(slices.Concat(curve, floor))
	p.band(floor, inside, hue(0))
	p.line(curve, stroke(hue(0)))
	return p
}

func traces(c expit.Coefficient, draws []float64, chains int) *Picture {
	const mostPoints = 300
	p, length := newPicture(fmt.Sprintf("%.0f effective draws, R-hat %.3f", c.EffectiveDraws, c.RHat), "", ""), len(draws)/chains
	for k := range chains {
		var points plotter.XYs
		for t := 0; t < length; t += 1 + length/mostPoints {
			points = append(points, plotter.XY{X: float64(t + 1), Y: draws[k*length+t]})
		}
		p.cover(points)
		p.line(points, draw.LineStyle{Color: translucent(hue(k), 0.6), Width: 0.5})
	}
	return p
}
