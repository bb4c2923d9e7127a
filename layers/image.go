package layers

import (
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// Image takes each row as an image for [Conv] and [MaxPool]: its columns are one channel after the other,
// each from its top line down. A series is an image of height 1. [Dense] and [Output] flatten images again.
func Image(channels, height, width int) graph.Func {
	return func(_ *graph.Scope, x *G.Node) (*G.Node, error) {
		rows, cols := trace.Matrix("layers.Image", x)
		if min(channels, height, width) < 1 || float64(channels)*float64(height)*float64(width) != float64(cols) {
			return nil, fmt.Errorf("layers.Image cannot take %d columns as %d × %d × %d", cols, channels, height, width)
		}
		return trace.Reshape(x, rows, channels, height, width), nil
	}
}

// Conv slides so many filters of size × size over an image, or of 1 × size over a series, and adds a bias
// for each. The size is odd, and the image is padded with zeros, so it keeps its height and width.
// The parameters are "conv1/w", of shape (filters, channels, height, width), "conv1/b" and so on.
// For strides, dilations or other padding, call Gorgonia's Conv2d, which runs the same way.
func Conv(filters, size int) graph.Func {
	return func(s *graph.Scope, images *G.Node) (*G.Node, error) {
		if filters < 1 || size < 1 || size%2 == 0 {
			return nil, fmt.Errorf("layers.Conv needs at least 1 filter and an odd size, not %d and %d", filters, size)
		}
		y, x := spans("layers.Conv", images, ir.Span{Taps: size, Pad: size / 2, Stride: 1, Dilation: 1})
		channels := trace.Shape(images)[1]
		bound := math.Sqrt(6 / (float64(channels+filters) * float64(y.Taps) * float64(x.Taps))) // as in graph.Glorot
		s = s.Nested("conv")
		w := s.Weight("w", graph.Uniform(-bound, bound), filters, channels, y.Taps, x.Taps)
		return graph.Add(trace.Conv(images, w, y, x), s.Bias("b", filters, 1, 1)), nil
	}
}

// MaxPool keeps the largest number in each block of size × size of an image, or of 1 × size of a series.
// What is left over at the bottom and on the right is dropped.
func MaxPool(size int) graph.Func {
	return func(_ *graph.Scope, images *G.Node) (*G.Node, error) {
		if size < 1 {
			return nil, fmt.Errorf("layers.MaxPool needs a size of at least 1, not %d", size)
		}
		y, x := spans("layers.MaxPool", images, ir.Span{Taps: size, Stride: size, Dilation: 1})
		return trace.MaxPool(images, y, x), nil
	}
}

// spans returns a square window, or for a series a flat one.
func spans(name string, images *G.Node, span ir.Span) (y, x ir.Span) {
	shape := trace.Shape(images)
	if len(shape) != 4 {
		trace.Failf("%s needs images, not shape %v; put layers.Image before it", name, shape)
	}
	if shape[2] == 1 {
		return ir.Span{Taps: 1, Stride: 1, Dilation: 1}, span
	}
	return span, span
}

// flatten returns images as a matrix, and anything else as it is.
func flatten(x *G.Node) *G.Node {
	if shape := trace.Shape(x); len(shape) == 4 {
		return trace.Reshape(x, shape[0], shape[1]*shape[2]*shape[3])
	}
	return x
}
