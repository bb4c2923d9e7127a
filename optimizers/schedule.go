package optimizers

import "math"

// A Schedule returns the factor on the rate after the given number of steps. Nil is constant.
type Schedule func(step int) float64

// StepDecay multiplies the rate by factor after every so many steps.
func StepDecay(every int, factor float64) Schedule {
	return func(step int) float64 { return math.Pow(factor, math.Floor(float64(step)/float64(every))) }
}

// InverseTime is 1 / (1 + decay·step).
func InverseTime(decay float64) Schedule {
	return func(step int) float64 { return 1 / (1 + decay*float64(step)) }
}

// Cosine falls from 1 to 0 over the given steps, along half a cosine wave.
func Cosine(steps int) Schedule {
	return func(step int) float64 { return (1 + math.Cos(math.Pi*min(1, float64(step)/float64(steps)))) / 2 }
}
