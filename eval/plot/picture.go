package plot

import (
	"errors"
	"fmt"
	"image/color"
	"io"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/expit-go/expit/internal/emit"
)

// A Picture is a plot, or a grid of them.
type Picture struct {
	Title, XLabel, YLabel string
	// Width and Height are in points, from 120 to 4,000. A PNG has two pixels to the point.
	Width, Height float64

	x, y   axis
	layers []plot.Plotter
	legend []entry

	panels  []*Picture
	columns int
}

const (
	defaultWidth, defaultHeight = 440, 300
	leastSide, mostSide         = 120, 4000
	margin                      = 10
)

func newPicture(title, x, y string) *Picture {
	return &Picture{Title: title, XLabel: x, YLabel: y, Width: defaultWidth, Height: defaultHeight}
}

// Grid lays pictures out in rows of the given number of columns. It is as large as
// they need, and they shrink or grow with it.
func Grid(columns int, pictures ...*Picture) *Picture {
	g := &Picture{panels: pictures, columns: max(min(columns, len(pictures)), 1)}
	for _, p := range pictures {
		if p != nil {
			g.Width, g.Height = max(g.Width, p.Width*float64(g.columns)), max(g.Height, p.Height*float64(g.rows()))
		}
	}
	return g
}

func (p *Picture) rows() int { return (len(p.panels) + p.columns - 1) / p.columns }

// SaveFile writes the picture as SVG or PNG, by the path's ending. The file is replaced whole or not at all.
func (p *Picture) SaveFile(path string) error {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".svg":
		return emit.Save("plot: ", path, p.WriteSVG)
	case ".png":
		return emit.Save("plot: ", path, p.WritePNG)
	}
	return fmt.Errorf("plot: the name %q must end in .svg or .png", path)
}

// svgFixes name fonts of the same widths for machines without ours, and have an
// image state its true type and fill its box, as it does in a PNG.
var svgFixes = strings.NewReplacer(
	`"font-family:Liberation Sans;`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`,
	`"data:image/jpg;`, `"data:image/png;`,
	`<image `, `<image preserveAspectRatio="none" `,
)

// WriteSVG writes the picture as SVG.
func (p *Picture) WriteSVG(w io.Writer) error {
	if err := p.check(); err != nil {
		return err
	}
	c := vgsvg.New(vg.Length(p.Width), vg.Length(p.Height))
	p.draw(draw.New(c), newLettering(false))
	var svg strings.Builder
	if _, err := c.WriteTo(&svg); err != nil {
		return err
	}
	_, err := svgFixes.WriteString(w, svg.String())
	return err
}

// WritePNG writes the picture as PNG.
func (p *Picture) WritePNG(w io.Writer) error {
	if err := p.check(); err != nil {
		return err
	}
	c := vgimg.NewWith(vgimg.UseWH(vg.Length(p.Width), vg.Length(p.Height)), vgimg.UseDPI(144))
	p.draw(draw.New(c), newLettering(true))
	_, err := vgimg.PngCanvas{Canvas: c}.WriteTo(w)
	return err
}

func (p *Picture) check() error {
	if p == nil || p.layers == nil && len(p.panels) == 0 {
		return errors.New("plot: the picture is empty")
	}
	for _, panel := range p.panels {
		if err := panel.check(); err != nil {
			return err
		}
	}
	if !(min(p.Width, p.Height) >= leastSide && max(p.Width, p.Height) <= mostSide) {
		return fmt.Errorf("plot: the size is %v by %v points, but each side must be from %d to %d", p.Width, p.Height, leastSide, mostSide)
	}
	return nil
}

func (p *Picture) draw(c draw.Canvas, l *lettering) {
	c.SetColor(color.White)
	c.Fill(c.Path())
	if p.Title != "" {
		style := l.style(12, ink)
		style.YAlign = draw.YTop
		c.FillText(style, vg.Point{X: c.Min.X + margin, Y: c.Max.Y - margin + 2}, l.fit(p.Title, 12, c.Size().X-2*margin))
		c.Max.Y -= 22
	}
	for i, panel := range p.panels {
		panel.draw(draw.Tiles{Cols: p.columns, Rows: p.rows()}.At(c, i%p.columns, i/p.columns), l)
	}
	if p.panels != nil {
		return
	}
	c = draw.Crop(c, margin, -margin, margin, -margin)
	c = p.drawLegend(c, l)
	g := plot.New()
	g.BackgroundColor, g.TextHandler = nil, l
	lines := draw.LineStyle{Color: faint, Width: 0.5}
	g.Add(&plotter.Grid{Vertical: lines, Horizontal: lines})
	g.Add(p.layers...)
	p.y.apply(&g.Y, l, p.YLabel, c.Size().Y-30, c.Size().X*0.45)
	p.x.apply(&g.X, l, p.XLabel, c.Size().X-30-widest(&g.Y), 0)
	uncrowd(&g.X, c.Size().X-30-widest(&g.Y))
	g.Draw(c)
}

// An entry is a line of the legend.
type entry struct {
	name  string
	marks []plot.Thumbnailer
}

func (p *Picture) explain(name string, marks ...plot.Thumbnailer) {
	if name != "" {
		p.legend = append(p.legend, entry{name, marks})
	}
}

// drawLegend flows the entries along the top of c, where they hide no data, and returns what is left of it.
func (p *Picture) drawLegend(c draw.Canvas, l *lettering) draw.Canvas {
	const size, line, mark, gap, mostLines = 9, 13, 16, 12, 3
	if p.legend == nil {
		return c
	}
	style := l.style(size, ink)
	style.YAlign = draw.YCenter
	at, lines := vg.Point{X: c.Min.X, Y: c.Max.Y - 3}, 1
	for i, e := range p.legend {
		name := l.fit(e.name, size, c.Size().X/vg.Length(min(len(p.legend), 2))-mark-gap-3)
		width := mark + 3 + style.Width(name)
		if more := fmt.Sprintf("and %d more", len(p.legend)-i); lines == mostLines && at.X+width+style.Width(more) > c.Max.X {
			c.FillText(style, at, more)
			break
		}
		if at.X+width > c.Max.X {
			at, lines = vg.Point{X: c.Min.X, Y: at.Y - line}, lines+1
		}
		for _, m := range e.marks {
			m.Thumbnail(&draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{
				Min: vg.Point{X: at.X, Y: at.Y - 4}, Max: vg.Point{X: at.X + mark, Y: at.Y + 4},
			}})
		}
		c.FillText(style, vg.Point{X: at.X + mark + 3, Y: at.Y + 0.5}, name)
		at.X += width + gap
	}
	c.Max.Y = at.Y - line
	return c
}
