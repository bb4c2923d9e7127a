package engine

import (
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

// pair calls move for each stretch of the image under the band, with its place in the band.
func (b *band[F]) pair(image []F, move func(inBand, inImage []F)) {
	rowSize := b.X.Length * b.n
	for r := range b.taps * b.Channels {
		row := image[(r%b.Channels*b.Y.Length+b.Y.At(b.y, b.firstTap+r/b.Channels))*rowSize:][:rowSize]
		line := b.data[r*b.width():]
		if b.X.Stride == 1 {
			move(line[b.column(b.X.Pad):][:rowSize], row)
			continue
		}
		for x := range b.X.Length {
			move(line[b.column(b.X.Pad+x):][:b.n], row[x*b.n:][:b.n])
		}
	}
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
	const vector = 16
	if rows < 2*vector && p.program.Find(ir.Conv) != nil {
		return 1
	}
	return vector
}

func strided[F kernel.Float](data []F, rows, cols, stride int) kernel.Matrix[F] {
	return kernel.Matrix[F]{Data: data, Rows: rows, Cols: cols, RowStride: stride, ColStride: 1}
}

// convolve computes one of the image, the filters and the result from the other two. A sum over rows is added to dst.
func (f *frame[F]) convolve(dst []F, node *ir.Node) {
	b := band[F]{Window: node.Window(), n: f.n}
	b.phase = (b.X.Padded() + b.X.Stride - 1) / b.X.Stride
	b.data = grown(&f.temp, b.Y.Taps*b.Channels*b.width())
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
		b.pair(first, func(inBand, inImage []F) { copy(inBand, inImage) })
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
	b.pair(image, func(inBand, inImage []F) { kernel.Axpy(inImage, 1, inBand) })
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
