package plot

import (
	"context"
	"errors"
	"image"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
)

// Regions draws the class that a model of two numeric columns decides on at each
// point, paler where it is less sure, under up to 2,000 of the data's rows. Rows
// with a missing cell have no place in it.
func Regions(ctx context.Context, m *expit.Model, ds *data.Dataset) (*Picture, error) {
	const across, down = 640, 480
	s, err := newSample(ctx, m, ds, 2)
	if err != nil {
		return nil, err
	}
	classes := m.Classes()
	if classes == nil {
		return nil, errors.New("plot: decision regions need a classifier, not a regression")
	}
	p := newPicture("Decision regions", s.inputs[0].Name, s.inputs[1].Name)
	p.x, p.y = s.axis(0), s.axis(1)

	shades, decided := image.NewNRGBA(image.Rect(0, 0, across, down)), make([]int, across*down)
	xs, ys := make([]float64, across), make([]float64, across)
	for row := range down {
		for i := range xs {
			xs[i], ys[i] = p.x.at((float64(i)+0.5)/across), p.y.at(1-(float64(row)+0.5)/down)
		}
		line, err := s.predict(ctx, expit.PredictOptions{}, xs, ys)
		if err != nil {
			return nil, err
		}
		for i := range across {
			at, class, sure := row*across+i, line.Class(i), 0.7
			if proba, chance := line.Proba(i), 1/float64(len(classes)); proba != nil {
				sure = max(proba[class]-chance, 0) / (1 - chance)
			}
			shade := tint(hue(class), 0.04+0.22*sure)
			if decided[at] = class; i > 0 && decided[at-1] != class || row > 0 && decided[at-across] != class {
				shade = tint(ink, 0.8)
			}
			shades.SetNRGBA(i, row, shade)
		}
	}
	p.layers = append(p.layers, background{shades})

	if s.parts.Encoding.Task == encode.Unsupervised && len(s.y) > 0 {
		own, err := s.predict(ctx, expit.PredictOptions{}, s.columns...)
		if err != nil {
			return nil, err
		}
		for i := range s.y {
			s.y[i] = own.Value(i)
		}
	}
	points := make([]plotter.XYs, len(classes))
	for i, class := range s.y {
		points[int(class)] = append(points[int(class)], plotter.XY{X: s.columns[0][i], Y: s.columns[1][i]})
	}
	for c, name := range classes {
		p.explain(s.className(name), p.dots(points[c], c, s.radius(), 0.85))
	}
	return p, nil
}

// className gives a bare number the target's name.
func (s *sample) className(class string) string {
	if _, numeric := table.ParseLabel(class); numeric && s.parts.Encoding.Target != "" {
		return s.parts.Encoding.Target + " = " + class
	}
	return class
}

// tint mixes a share of c into white.
func tint(c color.NRGBA, share float64) color.NRGBA {
	mix := func(v uint8) uint8 { return uint8(255.5 - share*float64(255-v)) }
	return color.NRGBA{mix(c.R), mix(c.G), mix(c.B), 0xff}
}

// A background fills the area between the axes.
type background struct{ image image.Image }

func (b background) Plot(c draw.Canvas, _ *plot.Plot) { c.DrawImage(c.Rectangle, b.image) }
