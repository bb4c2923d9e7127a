package engine

import (
	"math/bits"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// A convolution is computed one row of its result at a time, from a band: the few rows of the image that the window
// covers, with their padding. The band is a matrix, with a row for each of those in each channel. What one column of
// the window sees at all its places is a view of that matrix, shifted sideways. So each column takes one matrix product,
// whose vectors run along the places and the tile's rows together, and no patch is ever written out.
type band[F kernel.Float] struct {
	ir.Window
	n     int // rows of the tile
	phase int // the band's columns are sorted by their remainder of the stride, so many for each remainder
	data  []F
	spare []F // a row of the image

	y, firstTap, taps int // the row of the result, and the window's rows that are inside the image there
}

// column returns where a column of the padded image starts in a row of the band.
func (b *band[F]) column(x int) int { return (x%b.X.Stride*b.phase + x/b.X.Stride) * b.n }

func (b *band[F]) width() int { return b.X.Stride * b.phase * b.n }

// moveTo puts the band over row y of the result.
func (b *band[F]) moveTo(y int) {
	b.y, b.firstTap, b.taps = y, 0, 0
	for tap := range b.Y.Taps {
		if at := b.Y.At(y, tap); at < 0 {
			b.firstTap++
		} else if at < b.Y.Length {
			b.taps++
		}
	}
}

// pair calls move for each row of the image under the band, with its row of the band.
func (b *band[F]) pair(image []F, move func(inBand, inImage []F)) {
	rowSize, width, inBand := b.X.Length*b.n, b.width(), b.data
	for tap := range b.taps {
		y := b.Y.At(b.y, b.firstTap+tap)
		for c := range b.Channels {
			move(inBand[:width], image[(c*b.Y.Length+y)*rowSize:][:rowSize])
			inBand = inBand[width:]
		}
	}
}

// load copies a row of the image into the band.
func (b *band[F]) load(inBand, inImage []F) {
	if b.X.Stride == 1 {
		copy(inBand[b.X.Pad*b.n:], inImage)
		return
	}
	for x := range min(b.X.Stride, b.X.Length) {
		count := (b.X.Length - x + b.X.Stride - 1) / b.X.Stride
		kernel.CopyRows(inBand[b.column(b.X.Pad+x):], b.n, inImage[x*b.n:], b.X.Stride*b.n, count, b.n)
	}
}

// unload adds a row of the band to the image.
func (b *band[F]) unload(inBand, inImage []F) {
	if b.X.Stride == 1 {
		kernel.Axpy(inImage, 1, inBand[b.X.Pad*b.n:][:len(inImage)])
		return
	}
	for x := range min(b.X.Stride, b.X.Length) {
		count := (b.X.Length - x + b.X.Stride - 1) / b.X.Stride
		kernel.CopyRows(b.spare[x*b.n:], b.X.Stride*b.n, inBand[b.column(b.X.Pad+x):], b.n, count, b.n)
	}
	kernel.Axpy(inImage, 1, b.spare)
}

// product returns the three matrices of result = filters · view, for one column of the window.
func (b *band[F]) product(tap int, result, filters []F) (r, f, view kernel.Matrix[F]) {
	depth, used, across := b.Y.Taps*b.Channels, b.taps*b.Channels, b.X.Places()*b.n
	return strided(result[b.y*across:], b.Filters, across, b.Y.Places()*across),
		strided(filters[tap*b.Filters*depth+b.firstTap*b.Channels:], b.Filters, used, depth),
		strided(b.data[b.column(tap*b.X.Dilation):], used, across, b.width())
}

// grain is what the rows of a part are a multiple of, so that lines are whole vectors. A convolution's
// vectors also run along the image, so it is worth sharing out even a few rows.
func (p *Plan) grain(rows int) int {
	const vector, unevenness = 16, 8 // parts may differ by one in so many of all rows
	if !p.convolves {
		return vector
	}
	return min(vector, 1<<bits.Len(uint(rows/(2*unevenness))))
}

func strided[F kernel.Float](data []F, rows, cols, stride int) kernel.Matrix[F] {
	return kernel.Matrix[F]{Data: data, Rows: rows, Cols: cols, RowStride: stride, ColStride: 1}
}

// convolve computes one of the image, the filters and the result from the other two. A sum over rows is added to dst.
func (f *frame[F]) convolve(dst []F, node *ir.Node) {
	b := band[F]{Window: node.Window(), n: f.n}
	b.phase = (b.X.Padded() + b.X.Stride - 1) / b.X.Stride
	size := b.Y.Taps * b.Channels * b.width()
	room := grown(&f.temp, size+b.X.Length*b.n)
	b.data, b.spare = room[:size], room[size:]
	clear(b.data)
	first, last := f.at(node.Args[0]), f.at(node.Args[1])
	if node.Op == ir.ConvBack || node.Op == ir.ConvFilters {
		clear(dst)
	}
	for y := range b.Y.Places() {
		b.moveTo(y)
		if node.Op == ir.ConvBack {
			f.convolveBack(&b, dst, last, first)
			continue
		}
		b.pair(first, b.load)
		for tap := range b.X.Taps {
			switch node.Op {
			case ir.Conv:
				result, filters, view := b.product(tap, dst, last)
				kernel.MatMul(result, filters, view, tap > 0, &f.scratch)
			case ir.ConvSum:
				result, filters, view := b.product(tap, last, dst)
				kernel.MatMul(filters, result, view.T(), true, &f.scratch)
			default:
				b.addEachRow(dst, tap, last)
			}
		}
	}
}

func (f *frame[F]) convolveBack(b *band[F], image, filters, result []F) {
	for tap := range b.X.Taps {
		result, filters, view := b.product(tap, result, filters)
		kernel.MatMul(view, filters.T(), result, true, &f.scratch)
	}
	b.pair(image, b.unload)
	clear(b.data)
}

// addEachRow is ConvSum's product without the sum over the tile's rows: it takes one for each.
func (b *band[F]) addEachRow(dst []F, tap int, result []F) {
	grad, filters, view := b.product(tap, result, dst)
	start := len(dst) - len(filters.Data)
	for o := range filters.Rows {
		for r := range filters.Cols {
			sum := dst[(start+o*filters.RowStride+r)*b.n:][:b.n]
			g, x := grad.Data[o*grad.RowStride:][:grad.Cols], view.Data[r*view.RowStride:]
			for at := 0; at < len(g); at += b.n {
				for i := range sum {
					sum[i] += g[at+i] * x[at+i]
				}
			}
		}
	}
}
