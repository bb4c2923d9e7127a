package expit

import (
	"errors"
	"math"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitted"
)

var errNotANumber = errors.New("the model gives no number for this row; look for a value that is huge, or outside the domain of f")

// lacksProba returns the error for asking probabilities of a model without any, else nil.
func lacksProba(p *fitted.Parts) error {
	switch p.Link {
	case fitted.Identity:
		return errors.New("expit: a regression has no class probabilities; ask for its value or score")
	case fitted.None:
		return errors.New("expit: the model gives scores and labels, not probabilities; calibrate it to get those")
	}
	return nil
}

// sigmoids returns σ(−s) and σ(s), each to full relative precision.
func sigmoids(s float64) (float64, float64) {
	// A branch on the sign would be mispredicted for every other row.
	if s < -700 {
		return 1, math.Exp(s)
	}
	e := math.Exp(-s)
	p := 1 / (1 + e)
	return e * p, p
}

// softmax writes the probabilities for logits. The scores may be the start of dst.
func softmax(dst, scores []float64) {
	if len(scores) < len(dst) {
		dst[0], dst[1] = sigmoids(scores[0])
		return
	}
	top, sum := scores[argmax(scores)], 0.0
	for k, s := range scores {
		dst[k] = s - top
	}
	kernel.Map(ir.Exp.Unary(), dst, dst)
	for _, e := range dst {
		sum += e
	}
	for k := range dst {
		dst[k] /= sum
	}
}

// logSoftmax is the logarithm of softmax, exact for probabilities that round to 0 or 1.
func logSoftmax(dst, scores []float64) {
	if len(scores) < len(dst) {
		scores = []float64{0, scores[0]}
	}
	top, rest := argmax(scores), 0.0
	for k, s := range scores {
		if dst[k] = 0; k != top {
			dst[k] = s - scores[top]
			rest += math.Exp(dst[k])
		}
	}
	for k := range dst {
		dst[k] -= math.Log1p(rest)
	}
}

// argmax takes the first of equals.
func argmax(values []float64) int {
	best := 0
	for k, v := range values {
		if v > values[best] {
			best = k
		}
	}
	return best
}

// firstBad returns the position of the first NaN, or of an infinity if those are bad too, else -1.
func firstBad(values []float64, infinities bool) int {
	if sum := dot(values, values); sum-sum == 0 {
		return -1
	}
	for i, v := range values {
		if math.IsNaN(v) || infinities && math.IsInf(v, 0) {
			return i
		}
	}
	return -1
}
