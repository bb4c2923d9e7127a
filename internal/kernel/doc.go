// Package kernel holds the inner loops of expit: elementwise functions, reductions, dense and sparse products and
// optimiser steps, in float32 and float64.
//
// Each kernel has a plain Go twin, which defines what it computes. Vector code takes the twin's place where the
// processor allows, unless the build has the purego tag. All kernels run on the calling goroutine, are deterministic,
// allocate nothing, and accept any alignment and any length.
package kernel

// Float is the set of element types.
type Float interface{ float32 | float64 }
