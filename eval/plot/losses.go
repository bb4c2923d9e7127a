package plot

import (
	"errors"
	"slices"

	"gonum.org/v1/plot/plotter"
)

// A Series is a loss after each step, such as a report's History.
type Series struct {
	Name   string
	Values []float64
}

// Losses draws each loss against the step. The scale is logarithmic if the losses
// are positive and span more than a factor of 20.
func Losses(series ...Series) (*Picture, error) {
	p := newPicture("Loss", "step", "loss")
	for _, s := range series {
		p.y.include(s.Values...)
	}
	if !p.y.set {
		return nil, errors.New("plot: there are no losses to draw; a fit in closed form takes no steps")
	}
	p.x.whole, p.y.log = true, p.y.min > 0 && p.y.max > 20*p.y.min
	for i, s := range series {
		points := thin(s.Values)
		p.cover(points)
		if p.explain(s.Name, p.line(points, stroke(hue(i)))); len(points) <= 30 {
			p.dots(points, i, 2, 1)
		}
	}
	return p, nil
}

// thin keeps the least and the greatest of each stretch of a long series, so that an oscillation still shows.
func thin(values []float64) (points plotter.XYs) {
	const stretches = 1000
	first := 0
	for stretch := range slices.Chunk(values, len(values)/stretches+1) {
		least, most := 0, 0
		for i, v := range stretch {
			if v < stretch[least] {
				least = i
			} else if v > stretch[most] {
				most = i
			}
		}
		for _, i := range slices.Compact([]int{min(least, most), max(least, most)}) {
			points = append(points, plotter.XY{X: float64(first + i + 1), Y: stretch[i]})
		}
		first += len(stretch)
	}
	return points
}
