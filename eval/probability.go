package eval

import (
	"fmt"
	"math"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

// epsilon is the spacing of float64 at 1.
const epsilon = 0x1p-52

// LogLoss is the mean of −log p(true class). For each row, p holds the
// probability of every class or, of two classes, that of class 1 alone. A
// probability is kept 2⁻⁵² away from 0 and 1, so the loss is finite.
func LogLoss(y []int, p, w []float64) (float64, error) {
	width, total, err := checkProbabilities(y, p, w)
	if err != nil {
		return 0, err
	}
	var tile [512]float64
	sum := 0.0
	for first := 0; first < len(y); first += len(tile) {
		logs := tile[:min(len(tile), len(y)-first)]
		for r := range logs {
			i := first + r
			if width == 1 {
				logs[r] = math.Abs(float64(1-y[i]) - p[i])
			} else {
				logs[r] = p[i*width+y[i]]
			}
			if logs[r] < epsilon {
				logs[r] = epsilon
			} else if logs[r] > 1-epsilon {
				logs[r] = 1 - epsilon
			}
		}
		kernel.Map(kernel.Log, logs, logs)
		for r, v := range logs {
			sum -= weightAt(w, first+r) * v
		}
	}
	return sum / total, nil
}

// Brier is the mean squared distance between the probabilities, given as for
// [LogLoss], and the true class's indicator. For two classes only class 1 counts,
// so the score is at most 1; for more it is at most 2.
func Brier(y []int, p, w []float64) (float64, error) {
	width, total, err := checkProbabilities(y, p, w)
	if err != nil {
		return 0, err
	}
	sum := 0.0
	for i, class := range y {
		sum += weightAt(w, i) * brier(p[i*width:(i+1)*width], class)
	}
	return sum / total, nil
}

func brier(p []float64, class int) float64 {
	if len(p) <= 2 {
		d := p[len(p)-1] - float64(class)
		return d * d
	}
	sum := 0.0
	for c, v := range p {
		if c == class {
			v--
		}
		sum += v * v
	}
	return sum
}

// checkProbabilities returns the numbers that p has for each row, and the total weight.
func checkProbabilities(y []int, p, w []float64) (width int, total float64, err error) {
	if total, err = totalWeight(w, len(y)); err != nil {
		return 0, 0, err
	}
	if width = len(p) / len(y); width == 0 || len(p)%len(y) != 0 {
		return 0, 0, lengthError("probabilities", len(p), len(y))
	}
	classes := max(width, 2)
	for i, class := range y {
		if uint(class) >= uint(classes) {
			return 0, 0, classError(i, class, classes)
		}
		sum := 0.0
		for _, v := range p[i*width : (i+1)*width] {
			if sum += v; !(v >= 0 && v <= 1) {
				return 0, 0, fmt.Errorf("eval: row %d has probability %v, which is not between 0 and 1", i+1, v)
			}
		}
		if width > 1 && math.Abs(sum-1) > 1e-4 {
			return 0, 0, fmt.Errorf("eval: the probabilities of row %d add up to %v, not 1", i+1, sum)
		}
	}
	return width, total, nil
}
