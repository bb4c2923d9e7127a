package plot

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
)

// A Trail is the points that an optimiser went through, in two of its parameters.
type Trail struct {
	Name   string
	Points [][2]float64
}

// Descent draws optimisers' paths on the contours of a loss of two parameters.
func Descent(loss func(x, y float64) (float64, error), trails ...Trail) (*Picture, error) {
	const contours, mostMarked = 14, 200
	p := newPicture("Path on the loss's contours", "first parameter", "second parameter")
	paths := make([]plotter.XYs, len(trails))
	for i, t := range trails {
		for _, at := range t.Points {
			paths[i] = append(paths[i], plotter.XY{X: at[0], Y: at[1]})
		}
		p.cover(paths[i])
	}
	if loss == nil || !p.x.set || !p.y.set {
		return nil, errors.New("plot: a descent needs a loss and at least one point")
	}
	for _, a := range []*axis{&p.x, &p.y} {
		a.include(a.at(-0.15), a.at(1.15))
		a.fix()
	}
	s := &surface{x: p.x, y: p.y}
	for i := range s.z {
		x, y := s.X(i%surfaceSide), s.Y(i/surfaceSide)
		z, err := loss(x, y)
		if err == nil && !drawable(z) {
			err = fmt.Errorf("it is %v", z)
		}
		if s.z[i] = z; err != nil {
			return nil, fmt.Errorf("plot: the loss at (%.4g, %.4g): %w", x, y, err)
		}
	}
	// Levels at squared quantiles are about evenly spaced around a minimum, however steep the loss is.
	sorted := slices.Sorted(slices.Values(s.z[:]))
	var levels []float64
	for k := range contours {
		q := (float64(k) + 1) / (contours + 0.3)
		at := int(q * q * float64(len(sorted)-2))
		if sorted[at] < sorted[len(sorted)-1] && sorted[at+1] > sorted[0] {
			levels = append(levels, (sorted[at]+sorted[at+1])/2)
		}
	}
	if levels != nil {
		lines := plotter.NewContour(s, slices.Compact(levels), nil)
		lines.LineStyles = []draw.LineStyle{{Color: tint(rule, 0.8), Width: 0.6}}
		p.layers = append(p.layers, struct{ plot.Plotter }{lines})
	}
	for i, path := range paths {
		style := stroke(hue(i))
		style.Width = 1
		p.explain(trails[i].Name, p.line(path, style), p.dots(path[:min(len(path), mostMarked)], i, 1.7, 1))
	}
	return p, nil
}

const surfaceSide = 81

// A surface is a loss on a grid. It implements plotter.GridXYZ.
type surface struct {
	x, y axis
	z    [surfaceSide * surfaceSide]float64
}

func (s *surface) Dims() (columns, rows int) { return surfaceSide, surfaceSide }
func (s *surface) X(c int) float64           { return s.x.at(float64(c) / (surfaceSide - 1)) }
func (s *surface) Y(r int) float64           { return s.y.at(float64(r) / (surfaceSide - 1)) }
func (s *surface) Z(c, r int) float64        { return s.z[r*surfaceSide+c] }
