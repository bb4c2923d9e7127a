package graph

import "fmt"

// Precision is the width of the numbers that a fit computes each row with.
type Precision uint8

const (
	// Float64 is the default.
	Float64 Precision = iota
	// Float32 does twice as much in each instruction, and keeps about seven digits.
	Float32
)

// String returns the name of the Go type.
func (p Precision) String() string {
	switch p {
	case Float64:
		return "float64"
	case Float32:
		return "float32"
	}
	return fmt.Sprintf("Precision(%d)", uint8(p))
}
