package inference

import "math"

// A bound maps all numbers into a parameter's range. It moves those well inside by next to
// nothing, so that the Laplace covariance still suits them, and bends over the width bend at each end.
type bound struct {
	at                 int
	lower, upper, bend float64
	gain               float64 // the map's slope, over the product of the two ends' sigmoids
}

func newBound(at int, lower, upper, deviation float64) bound {
	bend := deviation / 2
	return bound{at, lower, upper, bend, -math.Expm1((lower - upper) / bend)}
}

// apply returns the parameter for u, minus the logarithm of the map's slope over gain, and the derivative of that.
func (b bound) apply(u float64) (theta, cost, pull float64) {
	below, above := softplus((b.lower-u)/b.bend), softplus((u-b.upper)/b.bend)
	switch { // each form keeps the digits near its end
	case u < b.lower:
		theta = b.lower + b.bend*(softplus((u-b.lower)/b.bend)-above)
	case u > b.upper:
		theta = b.upper + b.bend*(below-softplus((b.upper-u)/b.bend))
	default:
		theta = u + b.bend*(below-above)
	}
	return min(max(theta, b.lower), b.upper), below + above, (math.Expm1(-below) - math.Expm1(-above)) / b.bend
}

func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
