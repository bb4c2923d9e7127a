package trace

import (
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// im2col lists the patches of images (batch, channel, height, width). Padding reads a zero put after each image.
func (o nativeOp) im2col(x *G.Node) *G.Node {
	in, out := Shape(x), Shape(o.node)
	kh, kw, pixels := o.int("h"), o.int("w"), total(in[1:])
	strideH, dilationH, padH := o.int("strideH"), o.int("dilationH"), o.int("padH")
	strideW, dilationW, padW := o.int("strideW"), o.int("dilationW"), o.int("padW")
	checkSize(out[1:])
	index := ir.Table(total(out[1:]), func(i int) int {
		patch, cell := i/out[3], i%out[3]
		row := patch/out[2]*strideH + cell/kw%kh*dilationH - padH
		col := patch%out[2]*strideW + cell%kw*dilationW - padW
		if row < 0 || row >= in[2] || col < 0 || col >= in[3] {
			return pixels
		}
		return (cell/(kh*kw)*in[2]+row)*in[3] + col
	})
	x = Reshape(x, in[0], pixels)
	if padH > 0 || padW > 0 {
		x = concat(1, x, broadcast(Number(x, 0), []int{in[0], 1}))
	}
	return take(x, 1, index)
}

// maxPool takes the maximum of each window. Padding reads the nearest pixel, which is in the window anyway.
func (o nativeOp) maxPool(x *G.Node) *G.Node {
	in, out := Shape(x), Shape(o.node)
	kh, kw, padH, padW := o.int("h"), o.int("w"), o.int("padNorth"), o.int("padWest")
	strideH, strideW, windows := o.int("strideH"), o.int("strideW"), total(out[1:])
	if padH != o.int("padSouth") || padW != o.int("padEast") || padH >= kh || padW >= kw {
		Failf("op %s needs padding that is equal on opposite sides and smaller than its kernel", o.name())
	}
	checkSize([]int{kh, kw, windows})
	index := ir.Table(kh*kw*windows, func(i int) int {
		cell, window := i/windows, i%windows
		row := min(max(window/out[3]%out[2]*strideH+cell/kw-padH, 0), in[2]-1)
		col := min(max(window%out[3]*strideW+cell%kw-padW, 0), in[3]-1)
		return (window/(out[2]*out[3])*in[2]+row)*in[3] + col
	})
	cells := take(Reshape(x, in[0], total(in[1:])), 1, index)
	return Reduce(ir.MaxAxis, Reshape(cells, in[0], kh*kw, windows), 1)
}
