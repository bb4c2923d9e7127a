package plot

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/expit-go/expit/eval"
)

// Measured is a result of [eval.Measure] under a name, such as "test".
type Measured struct {
	Name    string
	Metrics *eval.Metrics
}

// unitSquare is a picture of two shares, with its diagonal.
func unitSquare(title, x, y string) *Picture {
	p, diagonal := newPicture(title, x, y), plotter.XYs{{X: 0, Y: 0}, {X: 1, Y: 1}}
	p.cover(diagonal)
	p.line(diagonal, dashed())
	return p
}

var errNoScores = errors.New("plot: there are no scores to draw")

// ROC draws the true against the false positive rate of a model of two classes, at every threshold.
func ROC(results ...Measured) (*Picture, error) {
	if len(results) == 0 {
		return nil, errNoScores
	}
	p := unitSquare("ROC curve", "false positive rate", "true positive rate")
	for i, r := range results {
		if r.Metrics == nil || r.Metrics.ROC == nil {
			return nil, fmt.Errorf("plot: %q has no ROC curve; that needs one model of two classes, and rows of both", r.Name)
		}
		points := plotter.XYs{{}}
		for _, t := range r.Metrics.ROC {
			points = append(points, plotter.XY{X: t.FalsePositiveRate, Y: t.Recall})
		}
		p.explain(strings.TrimSpace(fmt.Sprintf("%s (AUC %.3f)", r.Name, r.Metrics.AUC)), p.line(points, stroke(hue(i))))
	}
	return p, nil
}

// Calibration draws how often an event came true against its predicted
// probability. The larger a dot, the more rows its bin has.
func Calibration(results ...Measured) (*Picture, error) {
	if len(results) == 0 {
		return nil, errNoScores
	}
	p := unitSquare("Calibration", "predicted probability", "observed share")
	for i, r := range results {
		if r.Metrics == nil || r.Metrics.Calibration == nil {
			return nil, fmt.Errorf("plot: %q has no probabilities to check", r.Name)
		}
		if len(r.Metrics.Classes) > 2 {
			p.XLabel, p.YLabel = "probability of the likeliest class", "share that was right"
		}
		var points plotter.XYs
		for _, b := range r.Metrics.Calibration {
			points = append(points, plotter.XY{X: b.Predicted, Y: b.Observed})
			p.dots(points[len(points)-1:], i, vg.Length(1.5+4*math.Sqrt(b.Weight/r.Metrics.Weight)), 1)
		}
		p.explain(r.Name, p.line(points, draw.LineStyle{Color: hue(i), Width: 1}))
	}
	return p, nil
}
