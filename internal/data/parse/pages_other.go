//go:build !linux

package parse

func askForHugePages[T int | int32 | float64]([]T) {}
