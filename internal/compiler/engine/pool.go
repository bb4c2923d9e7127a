package engine

import (
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// A pooling runs on one channel at a time, which stays in the cache. It sorts the channel's lines by their cell of the
// window, so that each step after that is one long vector loop.
type pooling struct {
	pixels []int32 // for each cell of the window, the pixel under it at each place
	// readers inverts that: list i has for each pixel its ith position in pixels, or len(pixels) if there is none.
	readers [][]int32
}

// newPooling returns nil for any other step.
func newPooling(n *ir.Node) *pooling {
	if !n.Op.Pools() {
		return nil
	}
	w := n.Window()
	across, places := w.X.Places(), w.X.Places()*w.Y.Places()
	p := &pooling{pixels: ir.Table(w.Y.Taps*w.X.Taps*places, func(i int) int {
		cell, place := i/places, i%places
		return w.Y.Nearest(place/across, cell/w.X.Taps)*w.X.Length + w.X.Nearest(place%across, cell%w.X.Taps)
	})}
	if n.Op != ir.PoolBack {
		return p
	}
	count := make([]int, w.Y.Length*w.X.Length)
	for i, pixel := range p.pixels {
		if count[pixel] == len(p.readers) {
			p.readers = append(p.readers, slices.Repeat([]int32{int32(len(p.pixels))}, len(count)))
		}
		p.readers[count[pixel]][pixel] = int32(i)
		count[pixel]++
	}
	return p
}

func (f *frame[F]) pool(dst []F, node *ir.Node, p *pooling) {
	w, n := node.Window(), f.n
	taps, plane, pooled := w.Y.Taps*w.X.Taps, w.Y.Length*w.X.Length*n, w.Y.Places()*w.X.Places()*n
	room := grown(&f.temp, taps*pooled+n+pooled+max(taps*pooled, plane))
	cells, top, spare := room[:taps*pooled+n], room[taps*pooled+n:][:pooled], room[taps*pooled+n+pooled:]
	clear(cells[taps*pooled:]) // the line for a pixel without a reader
	// zip applies op to each cell's lines and the same lines of b.
	zip := func(op kernel.Binary, dst, a, b []F, lines int) {
		kernel.Zip(op, dst, kernel.Operand[F]{Data: a, Stride: pooled}, kernel.Operand[F]{Data: b}, lines, pooled)
	}
	image, last := f.at(node.Args[0]), f.at(node.Args[len(node.Args)-1])
	for c := range w.Channels {
		kernel.GatherRows(cells, image[c*plane:], n, n, p.pixels)
		if node.Op == ir.MaxPool {
			kernel.Fold(kernel.Max, dst[c*pooled:][:pooled], cells, taps)
			continue
		}
		kernel.Fold(kernel.Max, top, cells, taps)
		zip(kernel.Equal, cells, cells, top, taps)
		ties := top
		kernel.Fold(kernel.Add, ties, cells, taps)
		if node.Op == ir.PoolPick {
			kernel.GatherRows(spare, last[c*plane:], n, n, p.pixels)
			kernel.Zip(kernel.Mask, cells, kernel.Operand[F]{Data: spare}, kernel.Operand[F]{Data: cells}, 1, taps*pooled)
			kernel.Fold(kernel.Add, spare[:pooled], cells, taps)
			zip(kernel.Div, dst[c*pooled:], spare, ties, 1)
			continue
		}
		share, out := top, dst[c*plane:][:plane]
		zip(kernel.Div, share, last[c*pooled:], ties, 1)
		zip(kernel.Mul, cells, cells, share, taps)
		kernel.GatherRows(out, cells, n, n, p.readers[0])
		for _, readers := range p.readers[1:] {
			kernel.GatherRows(spare, cells, n, n, readers)
			kernel.Axpy(out, 1, spare)
		}
	}
}
