package export

import "github.com/expit-go/expit/internal/compiler/ir"

// conv is a product with the image's patches, since onnxruntime has no Conv in float64.
func (g *graph) conv(w ir.Window, image string, filters []float64) string {
	image = g.op("Reshape", image, g.ints(0, w.Channels, w.Y.Length, w.X.Length))
	image = g.op("Pad", image, g.ints(0, 0, w.Y.Pad, w.X.Pad, 0, 0, w.Y.Pad, w.X.Pad))
	patches := g.patches(w, image, func(s ir.Span, place, tap int) int { return s.At(place, tap) + s.Pad })
	weights := g.op("Reshape", g.numbers(filters...), g.ints(w.X.Taps, w.Filters, w.Y.Taps, w.Channels))
	result := g.opWith("Einsum", []string{patches, weights}, stringAttribute("equation", "ncyixj,joic->noyx"))
	return g.op("Reshape", result, g.ints(0, w.ResultSize()))
}

func (g *graph) maxPool(w ir.Window, image string) string {
	patches := g.patches(w, g.op("Reshape", image, g.ints(0, w.Channels, w.Y.Length, w.X.Length)), ir.Span.Nearest)
	return g.op("Reshape", g.op("ReduceMax", patches, g.ints(3, 5)), g.ints(0, w.ResultSize()))
}

// patches turns each of an image's last two axes into two: the window's places and its taps.
func (g *graph) patches(w ir.Window, image string, at func(s ir.Span, place, tap int) int) string {
	along := func(image string, axis int, s ir.Span) string {
		index := ir.Table(s.Places()*s.Taps, func(i int) int { return at(s, i/s.Taps, i%s.Taps) })
		return g.opWith("Gather", []string{image, g.op("Reshape", g.ints(widen(index)...), g.ints(s.Places(), s.Taps))}, intAttribute("axis", axis))
	}
	return along(along(image, 3, w.X), 2, w.Y)
}
