package trace

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// Conv slides filters, of shape (filters, channels, height, width), over images of shape (batch, channels, height, width).
// The spans need no Length.
func Conv(images, filters *G.Node, y, x ir.Span) *G.Node {
	w := window("a convolution", images, y, x)
	w.Filters = Shape(filters)[0]
	o := slide(ir.Conv, w, []int{Shape(images)[0], w.Filters, w.Y.Places(), w.X.Places()})
	o.diff = func(o *op, i int, _, grad *G.Node) *G.Node {
		if i == 0 {
			return slide(ir.ConvBack, w, Shape(o.args[0])).on(grad, o.args[1])
		}
		return slide(ir.ConvFilters, w, Shape(o.args[1])).on(o.args[0], grad)
	}
	return o.on(images, transpose(Reshape(filters, w.Filters, w.Channels, y.Taps, x.Taps), []int{3, 0, 2, 1}))
}

// MaxPool takes the maximum in each place of a window, as for Conv. Ties share the gradient.
func MaxPool(images *G.Node, y, x ir.Span) *G.Node {
	w := window("a pooling", images, y, x)
	o := slide(ir.MaxPool, w, []int{Shape(images)[0], w.Channels, w.Y.Places(), w.X.Places()})
	// A step that keeps the order within each channel gives the same after the pooling, where it has less to do.
	switch before := *own(images); {
	case before.rising:
		before.shape = o.shape
		return before.on(MaxPool(before.args[0], y, x))
	case before.kind == ir.Add && slices.Equal(Shape(before.args[0]), before.shape) && isChannelwise(Shape(before.args[1])):
		return Zip(ir.Add, MaxPool(before.args[0], y, x), before.args[1])
	}
	o.diff = func(o *op, _ int, _, grad *G.Node) *G.Node {
		return slide(ir.PoolBack, w, Shape(o.args[0])).on(o.args[0], grad)
	}
	return o.on(images)
}

// isChannelwise reports whether a shape broadcasts along an image's height and width.
func isChannelwise(shape []int) bool { return total(shape[max(len(shape)-2, 0):]) == 1 }

func window(name string, images *G.Node, y, x ir.Span) ir.Window {
	shape := Shape(images)
	y.Length, x.Length = shape[2], shape[3]
	if (y.Taps-1)*y.Dilation >= y.Padded() || (x.Taps-1)*x.Dilation >= x.Padded() {
		Failf("%s has a window of %d × %d, which does not fit into images of %d × %d", name, y.Taps, x.Taps, y.Length, x.Length)
	}
	return ir.Window{Channels: shape[1], Filters: shape[1], Y: y, X: x}
}

// slide applies a window's op to each image of a row; most often there is one.
func slide(kind ir.Op, w ir.Window, shape []int) op {
	return op{name: kind.String(), shape: shape, lower: func(l *lowering, o *op, a []value) value {
		local, rowAxis := l.arg(o, 0)
		if rowAxis > 0 {
			failRows(o.name, "mixes rows: its window slides over them")
		}
		results := make([]ir.Value, local[0])
		for i := range results {
			args := plain(a)
			for k, v := range args {
				if k == 0 || kind != ir.Conv && kind != ir.ConvBack {
					args[k] = l.part(v, i, l.Size(v)/len(results))
				}
			}
			results[i] = l.Slide(kind, w, args...)
		}
		if kind != ir.ConvFilters {
			return aligned(o, l.Concat(results...), a)
		}
		sum := l.Const(0)
		for _, v := range results {
			if rowAxis == 0 {
				v = l.SumRows(v)
			}
			sum = l.Add(sum, v)
		}
		return value{v: sum}
	}}
}

// spans returns those of an Im2Col or a MaxPool2D, without their lengths.
func (o nativeOp) spans() (y, x ir.Span) {
	y = ir.Span{Taps: o.int("h"), Stride: o.int("strideH"), Dilation: 1}
	x = ir.Span{Taps: o.int("w"), Stride: o.int("strideW"), Dilation: 1}
	if o.kind == "im2colOp" {
		y.Pad, y.Dilation, x.Pad, x.Dilation = o.int("padH"), o.int("dilationH"), o.int("padW"), o.int("dilationW")
		return y, x
	}
	y.Pad, x.Pad = o.int("padNorth"), o.int("padWest")
	if y.Pad != o.int("padSouth") || x.Pad != o.int("padEast") || y.Pad >= y.Taps || x.Pad >= x.Taps {
		Failf("op %s needs padding that is equal on opposite sides and smaller than its kernel", o.name())
	}
	return y, x
}

// patches returns the Im2Col if o is the product that Conv2d makes of its result and the filters, and else nil.
func (o nativeOp) patches() *G.Node {
	if o.kind != "linAlgBinOp" || o.flag("transA") || !o.flag("transB") || len(Shape(o.node)) != 2 {
		return nil
	}
	flat := children(o.node)[0]
	if inspect(flat).kind != "reshapeOp" {
		return nil
	}
	if n := children(flat)[0]; inspect(n).kind == "im2colOp" && Shape(n)[3] == Shape(flat)[1] {
		return n
	}
	return nil
}

// im2col lists the patches of images. Padding reads a zero put after each image.
func (o nativeOp) im2col(images *G.Node) *G.Node {
	y, x := o.spans()
	w, out := window("op "+o.name(), images, y, x), Shape(o.node)
	checkSize(out[1:])
	index := ir.Table(total(out[1:]), func(i int) int {
		patch, cell := i/out[3], i%out[3]
		row, col := y.At(patch/out[2], cell/x.Taps%y.Taps), x.At(patch%out[2], cell%x.Taps)
		if row < 0 || row >= w.Y.Length || col < 0 || col >= w.X.Length {
			return w.ImageSize()
		}
		return (cell/(y.Taps*x.Taps)*w.Y.Length+row)*w.X.Length + col
	})
	images = Reshape(images, out[0], w.ImageSize())
	if y.Pad > 0 || x.Pad > 0 {
		images = Concat(1, images, broadcast(Number(images, 0), []int{out[0], 1}))
	}
	return Take(images, 1, index)
}
