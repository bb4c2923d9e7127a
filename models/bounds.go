package models

import (
	"math"
)

// A Bound is the range that a coefficient must stay in. The zero Bound fixes it at zero.
type Bound struct{ lower, upper float64 }

// AtLeast bounds a coefficient from below.
func AtLeast(lower float64) Bound { return Bound{lower, math.Inf(1)} }

// AtMost bounds a coefficient from above.
func AtMost(upper float64) Bound { return Bound{math.Inf(-1), upper} }

// Between bounds a coefficient on both sides.
func Between(lower, upper float64) Bound { return Bound{lower, upper} }
