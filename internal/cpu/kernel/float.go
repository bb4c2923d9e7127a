package kernel

import "unsafe"

// Float is the set of element types.
type Float interface{ float32 | float64 }

func sizeOf[F Float]() int { return int(unsafe.Sizeof(F(0))) }

// lanes is the number of elements in a vector.
func lanes[F Float]() int { return vectorBytes() / int(unsafe.Sizeof(F(0))) }

// first returns the address of s for vector code, having checked that it holds the n > 0 elements that will be touched.
func first[T any](s []T, n int) unsafe.Pointer {
	_ = s[n-1]
	return unsafe.Pointer(unsafe.SliceData(s))
}
