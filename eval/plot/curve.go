package plot

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"

	"github.com/expit-go/expit/eval"
)

// LearningCurve draws a result of [eval.LearningCurve], with a band of one standard error.
func LearningCurve(c *eval.Curve) (*Picture, error) {
	return curve(c, "Learning curve", "training rows")
}

// ValidationCurve draws a result of [eval.ValidationCurve] against the named
// setting, with a band of one standard error.
func ValidationCurve(c *eval.Curve, setting string) (*Picture, error) {
	return curve(c, "Validation curve", setting)
}

func curve(c *eval.Curve, title, x string) (*Picture, error) {
	if c == nil || len(c.Points) == 0 {
		return nil, errors.New("plot: the curve has no points")
	}
	p := newPicture(title, x, c.Metric.String())
	p.x.whole = true
	var train, test, lower, upper plotter.XYs
	for _, at := range slices.SortedFunc(slices.Values(c.Points), func(a, b eval.Point) int { return cmp.Compare(a.X, b.X) }) {
		train, test = append(train, plotter.XY{X: at.X, Y: at.Train}), append(test, plotter.XY{X: at.X, Y: at.Test})
		lower, upper = append(lower, plotter.XY{X: at.X, Y: at.Test - at.StdError}), append(upper, plotter.XY{X: at.X, Y: at.Test + at.StdError})
		p.x.whole = p.x.whole && at.X == math.Trunc(at.X)
	}
	p.cover(train)
	p.cover(test)
	p.x.log, p.y.log = p.x.min > 0 && p.x.max > 50*p.x.min, p.y.min > 0 && p.y.max > 50*p.y.min
	p.cover(lower)
	p.cover(upper)
	p.band(lower, upper, hue(1))
	p.explain("training rows", p.line(train, stroke(hue(0))), p.dots(train, 0, 2.5, 1))
	p.explain("held-out rows", p.line(test, stroke(hue(1))), p.dots(test, 1, 2.5, 1))
	return p, nil
}
