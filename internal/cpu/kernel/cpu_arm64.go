//go:build !purego

package kernel

// NEON is part of every arm64 processor that Go supports.
func supported() []target { return []target{targetNEON} }
