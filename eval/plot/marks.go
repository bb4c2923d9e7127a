package plot

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

var (
	ink   = color.NRGBA{0x24, 0x29, 0x2f, 0xff}
	rule  = color.NRGBA{0x8c, 0x95, 0x9f, 0xff}
	faint = color.NRGBA{0xe8, 0xeb, 0xee, 0xff}

	// The first six are Okabe and Ito's, which readers with colour blindness can tell apart.
	palette = []color.NRGBA{
		{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
		{0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x6f, 0x42, 0xc1, 0xff}, {0x7f, 0x55, 0x39, 0xff},
		{0x44, 0x44, 0x44, 0xff}, {0x8a, 0x9a, 0x1b, 0xff},
	}
	glyphs = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.PyramidGlyph{}, draw.BoxGlyph{}}
)

func hue(i int) color.NRGBA { return palette[i%len(palette)] }

func translucent(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

func stroke(c color.Color) draw.LineStyle { return draw.LineStyle{Color: c, Width: 1.5} }

func dashed() draw.LineStyle {
	return draw.LineStyle{Color: rule, Width: 0.75, Dashes: []vg.Length{3, 3}}
}

func (p *Picture) canDraw(at plotter.XY) bool {
	return drawable(at.X) && drawable(at.Y) && (!p.x.log || at.X > 0) && (!p.y.log || at.Y > 0)
}

// cover widens the axes to show the points.
func (p *Picture) cover(points plotter.XYs) {
	for _, at := range points {
		p.x.include(at.X)
		p.y.include(at.Y)
	}
}

// line joins the points, with a gap at each that cannot be drawn, and returns its mark for the legend.
func (p *Picture) line(points plotter.XYs, style draw.LineStyle) *plotter.Line {
	for len(points) > 0 {
		n := slices.IndexFunc(points, func(at plotter.XY) bool { return !p.canDraw(at) })
		if n < 0 {
			n = len(points)
		}
		if n > 0 {
			p.layers = append(p.layers, &plotter.Line{XYs: points[:n], LineStyle: style})
		}
		points = points[min(n+1, len(points)):]
	}
	return &plotter.Line{LineStyle: style}
}

// dots marks the points in the hue and shape of series i. Those off the axes must be left out.
func (p *Picture) dots(points plotter.XYs, i int, radius vg.Length, opacity float64) *plotter.Scatter {
	s := &plotter.Scatter{
		XYs:        slices.DeleteFunc(slices.Clone(points), func(at plotter.XY) bool { return !p.canDraw(at) }),
		GlyphStyle: draw.GlyphStyle{Color: translucent(hue(i), opacity), Radius: radius, Shape: glyphs[i%len(glyphs)]},
	}
	// As a mere Plotter it asks for no room around its glyphs, which would part the axes from a background.
	p.layers = append(p.layers, struct{ plot.Plotter }{s})
	return s
}

// band shades the area between two lines that have the same x.
func (p *Picture) band(lower, upper plotter.XYs, c color.NRGBA) *plotter.Polygon {
	var ring, back plotter.XYs
	for i := range lower {
		if p.canDraw(lower[i]) && p.canDraw(upper[i]) {
			ring, back = append(ring, lower[i]), append(back, upper[i])
		}
	}
	slices.Reverse(back)
	shade := &plotter.Polygon{XYs: []plotter.XYs{append(ring, back...)}, Color: translucent(c, 0.18)}
	if shade.LineStyle.Color = color.Transparent; len(ring) > 1 {
		p.layers = append(p.layers, shade)
	}
	return shade
}
