// Package kernel holds the inner loops of expit: elementwise functions, reductions, dense and sparse products and
// optimiser steps, in float32 and float64.
//
// Each kernel has a plain Go twin, which defines what it computes. Vector code takes the twin's place on amd64 with
// AVX-512 or with AVX2 and FMA, and on arm64, unless the build has the purego tag. These targets may round
// differently. All kernels run on the calling goroutine, are deterministic, allocate nothing, and accept any alignment
// and any length. A slice that is too short causes a panic.
//
// The module in gen writes args.go and the files named kernels_*.
package kernel

//go:generate go run -C gen .
