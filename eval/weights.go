package eval

import (
	"errors"
	"fmt"
	"math"
)

var errNoWeight = errors.New("eval: there are no rows, or all have weight 0")

// totalWeight checks the weights of n rows and returns their sum.
func totalWeight(w []float64, n int) (float64, error) {
	total := float64(n)
	if w != nil {
		if len(w) != n {
			return 0, fmt.Errorf("eval: there are %d weights for %d rows", len(w), n)
		}
		total = 0
		for i, v := range w {
			if !(v >= 0 && v <= math.MaxFloat64) {
				return 0, fmt.Errorf("eval: row %d has weight %v; a weight must be finite and not negative", i+1, v)
			}
			total += v
		}
	}
	if total == 0 {
		return 0, errNoWeight
	}
	return total, nil
}

func weightAt(w []float64, i int) float64 {
	if w == nil {
		return 1
	}
	return w[i]
}

func lengthError(what string, got, rows int) error {
	return fmt.Errorf("eval: there are %d %s for %d rows", got, what, rows)
}

func classError(row, class, classes int) error {
	return fmt.Errorf("eval: row %d has class %d, but the classes are 0 to %d", row+1, class, classes-1)
}
