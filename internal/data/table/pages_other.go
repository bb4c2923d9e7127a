//go:build !linux

package table

// AskForHugePages does nothing here.
func AskForHugePages[T any]([]T) {}
