package kernel

import "unsafe"

const cacheLine = 64

// Scratch is working memory for the products of one goroutine. The zero value is ready, and grows as needed.
type Scratch struct{ a, b, c buffer }

// buffer starts on a cache line.
type buffer []byte

func (b *buffer) reserve(bytes int) unsafe.Pointer {
	if len(*b) < bytes {
		fresh := make([]byte, max(bytes, 2*len(*b))+cacheLine)
		*b = fresh[-uintptr(unsafe.Pointer(&fresh[0]))%cacheLine:]
	}
	return unsafe.Pointer(unsafe.SliceData(*b))
}

// like returns room for a row-major matrix of v's shape. Its rows start on vectors, and its stride is never so round
// that they compete for a few sets of the cache.
func (b *buffer) like(v *view) view {
	row := v.vectors(v.cols) * vectorBytes()
	if row%(8*cacheLine) == 0 {
		row += cacheLine
	}
	data := b.reserve(v.rows * row)
	if v.narrow() { // the padding takes part in the arithmetic, and old bytes could be slow denormals
		clear((*b)[:v.rows*row])
	}
	return view{data, v.rows, v.cols, row, v.size, v.size}
}

// hold returns a row-major copy of v.
func (b *buffer) hold(v *view) view {
	to := b.like(v)
	v.copyTo(to.data, to.row, to.col)
	return to
}
