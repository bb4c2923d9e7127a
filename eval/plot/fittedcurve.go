package plot

import (
	"context"
	"errors"

	"gonum.org/v1/plot/plotter"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/model"
)

// FittedCurve draws a model of one numeric column over up to 2,000 of the data's
// rows: a regression's value, or the probability of the second of two classes. A
// model with uncertainty has its 95% band, which for a regression is that of a new
// observation. The axes follow the data, so a wild curve leaves the picture.
func FittedCurve(ctx context.Context, m *expit.Model, ds *data.Dataset) (*Picture, error) {
	const steps = 400
	s, err := newSample(ctx, m, ds, 1)
	if err != nil {
		return nil, err
	}
	classes := m.Classes()
	if !hasCurve(&s.parts) {
		return nil, errors.New("plot: a fitted curve needs a regression, or the probabilities of two classes")
	}
	p := newPicture("Fitted curve", s.inputs[0].Name, s.parts.Encoding.Target)
	p.x = s.axis(0)
	if p.y.include(s.y...); classes != nil {
		p.YLabel = "probability of " + s.className(classes[1])
		p.y.include(0, 1)
	} else {
		room := (p.y.max - p.y.min) / 4
		p.y.include(p.y.min-room, p.y.max+room)
	}

	// The curve stays within the data, past which f may not be defined.
	var span axis
	span.include(s.columns[0]...)
	xs := make([]float64, steps+1)
	for i := range xs {
		xs[i] = span.at(float64(i) / steps)
	}
	var o expit.PredictOptions
	if s.parts.HasIntervals() {
		o.Level = 0.95
	}
	predicted, err := s.predict(ctx, o, xs)
	if err != nil {
		return nil, err
	}
	var curve, lower, upper, points plotter.XYs
	for i, x := range xs {
		if curve = append(curve, plotter.XY{X: x, Y: predicted.Value(i)}); classes != nil {
			curve[i].Y = predicted.Proba(i)[1]
		}
		if r, err := predicted.Interval(i); err == nil {
			lower, upper = append(lower, plotter.XY{X: x, Y: r.Lower}), append(upper, plotter.XY{X: x, Y: r.Upper})
		}
	}
	for i, y := range s.y {
		points = append(points, plotter.XY{X: s.columns[0][i], Y: y})
	}
	band := p.band(lower, upper, hue(1))
	p.explain("data", p.dots(points, 0, s.radius(), 0.8))
	if p.explain("fit", p.line(curve, stroke(hue(1)))); lower != nil {
		p.explain("95% band", band)
	}
	return p, nil
}

func hasCurve(p *model.Parts) bool {
	return p.Encoding.Task == encode.Regress && !p.NoMean || p.Encoding.Task == encode.Classify && p.HasProba() && len(p.ClassNames()) == 2
}
