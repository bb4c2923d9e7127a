package pairs

import "math"

// The most bins of a number, and of a category.
const mostBins, mostLevelBins = 16, 8

// A Column has a bin for each row.
type Column struct {
	places, bins int
	numeric      bool
	of           []int8 // −1 for none
}

// NewColumn bins rows by their places: among a number's knots, or among a category's
// levels in an order that puts like ones together. A row whose place is negative is in no pair.
func NewColumn(rows, places int, numeric bool, place func(row int) int) Column {
	c := Column{places: places, bins: min(places, mostLevelBins), numeric: numeric, of: make([]int8, rows)}
	if numeric {
		c.bins = min(places, mostBins)
	}
	for row := range c.of {
		c.of[row] = -1
		if at := place(row); at >= 0 {
			c.of[row] = int8(at * c.bins / places)
		}
	}
	return c
}

// weights is how many a surface has along the column.
func (c *Column) weights(intervals int) int {
	if c.numeric {
		return min(c.places, intervals+1)
	}
	return c.places
}

// A wave is a cosine over a column's bins, as large as a surface's prior makes it. Along a number that
// prior is a random walk, whose waves shrink as they quicken. For a category all waves are alike.
type wave struct {
	values    []float64
	intervals int // that a surface needs to follow it; 0 for the constant
}

func (c *Column) waves(intervals int) []wave {
	waves := make([]wave, min(c.bins, c.weights(intervals)))
	for i := range waves {
		w := wave{make([]float64, c.bins), min(i, 1)}
		if c.numeric {
			w.intervals = i
		}
		for bin := range w.values {
			w.values[bin] = math.Cos(math.Pi*float64(i)*(float64(bin)+0.5)/float64(c.bins)) / float64(max(1, w.intervals))
		}
		waves[i] = w
	}
	return waves
}

// Residuals have the slope and the curvature of the negative log likelihood, for each row and score.
type Residuals struct {
	Slopes, Curvatures []float64
	Scores             int
	// Observations has how many each row stands for.
	Observations []float64
}

// pearson is the slopes' variance over what the likelihood expects. It is below 1 where the model follows its rows closely.
func (r *Residuals) pearson() float64 {
	var squares, expected float64
	for at, slope := range r.Slopes {
		if count := r.Observations[at/r.Scores]; count > 0 {
			squares, expected = squares+slope*slope/count, expected+r.Curvatures[at]
		}
	}
	return squares / expected
}

// telling is Kish's effective number of the observations, weighed by their squared slopes. For a rare class it is about that of the class's own.
func (r *Residuals) telling() float64 {
	var sum, squares float64
	for at, slope := range r.Slopes {
		if count := r.Observations[at/r.Scores]; count > 0 {
			each := slope / count * (slope / count)
			sum, squares = sum+count*each, squares+count*each*each
		}
	}
	return sum * sum / squares
}

// tabulate sums the residuals in each cell of a pair, with a table for each score.
func (s *search) tabulate(p Pair) (slopes, curvatures []float64) {
	a, b, k := &s.columns[p.A], &s.columns[p.B], s.Scores
	cells := a.bins * b.bins
	slopes, curvatures = make([]float64, k*cells), make([]float64, k*cells)
	for row, i := range a.of {
		for c, j := 0, b.of[row]; c < k && i|j >= 0; c++ {
			cell := c*cells + int(i)*b.bins + int(j)
			slopes[cell] += s.Slopes[row*k+c]
			curvatures[cell] += s.Curvatures[row*k+c]
		}
	}
	return slopes, curvatures
}

// subtract takes such tables of effects out of the residuals.
func (s *search) subtract(p Pair, effects []float64) {
	a, b, k := &s.columns[p.A], &s.columns[p.B], s.Scores
	for row, i := range a.of {
		for c, j := 0, b.of[row]; c < k && i|j >= 0; c++ {
			s.Slopes[row*k+c] -= s.Curvatures[row*k+c] * effects[(c*a.bins+int(i))*b.bins+int(j)]
		}
	}
	s.dispersion = s.pearson()
}
