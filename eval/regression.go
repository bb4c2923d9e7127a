package eval

import (
	"fmt"
	"math"
)

// RMSE is the root of the mean squared error.
func RMSE(y, predicted, w []float64) (float64, error) {
	r, err := sumResiduals(y, predicted, w)
	return r.rmse(), err
}

// R2 is 1 minus the squared error over the spread of y about its mean. If y does
// not vary, it is 1 for a perfect prediction and 0 for any other.
func R2(y, predicted, w []float64) (float64, error) {
	r, err := sumResiduals(y, predicted, w)
	return r.r2(), err
}

// residuals are the mergeable sums of a regression's metrics.
type residuals struct {
	weight, squared float64
	mean, spread    float64 // of y: its mean, and Σw(y − mean)²
}

func sumResiduals(y, predicted, w []float64) (residuals, error) {
	if len(predicted) != len(y) {
		return residuals{}, lengthError("predictions", len(predicted), len(y))
	}
	if _, err := totalWeight(w, len(y)); err != nil {
		return residuals{}, err
	}
	var r residuals
	r.add(y, predicted, w)
	// Bad input shows in the sums, so good input is read only once.
	for i := 0; r.squared-r.squared != 0 && i < len(y); i++ {
		if d := y[i] - predicted[i]; d-d != 0 && weightAt(w, i) > 0 {
			return residuals{}, fmt.Errorf("eval: row %d has target %v and prediction %v; both must be finite", i+1, y[i], predicted[i])
		}
	}
	return r, nil
}

// add sums y about the first of its values, so that a large mean costs no digits.
func (r *residuals) add(y, predicted, w []float64) {
	var weight, squared, origin, sum, squares float64
	for i, v := range y {
		u := weightAt(w, i)
		if u == 0 {
			continue
		}
		if weight == 0 {
			origin = v
		}
		d, e := v-origin, v-predicted[i]
		weight, squared, sum, squares = weight+u, squared+u*e*e, sum+u*d, squares+u*d*d
	}
	r.merge(residuals{weight, squared, origin + sum/weight, max(squares-sum*sum/weight, 0)})
}

// merge follows Chan, Golub and LeVeque.
func (r *residuals) merge(o residuals) {
	if o.weight == 0 {
		return
	}
	d, share := o.mean-r.mean, o.weight/(r.weight+o.weight)
	r.spread += o.spread + d*d*r.weight*share
	r.mean, r.weight, r.squared = r.mean+d*share, r.weight+o.weight, r.squared+o.squared
}

func (r residuals) rmse() float64 { return math.Sqrt(r.squared / r.weight) }

func (r residuals) r2() float64 {
	switch {
	case r.weight == 0:
		return math.NaN()
	case r.squared == 0:
		return 1
	case r.spread == 0:
		return 0
	}
	return 1 - r.squared/r.spread
}
