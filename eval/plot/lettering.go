package plot

import (
	"image/color"
	"strings"
	"unicode"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/text/width"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// A lettering is gonum's plain text, extended to the scripts that its font lacks.
// An SVG leaves those to its viewer, and a PNG has their outlines drawn.
type lettering struct {
	text.Plain
	outline bool
}

func newLettering(outline bool) *lettering {
	return &lettering{text.Plain{Fonts: font.DefaultCache}, outline}
}

func (l *lettering) style(size vg.Length, c color.Color) text.Style {
	return text.Style{Color: c, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: l}
}

// foreign reports whether a rune needs another font, or runs from right to left.
func foreign(face font.Face, r rune) bool {
	if r < 0x250 {
		return false
	}
	glyph, err := face.Face.GlyphIndex(new(sfnt.Buffer), r)
	return err != nil || glyph == 0 || unicode.Is(unicode.Hebrew, r)
}

// Box estimates the width of foreign runes, so that the layout is the same on every machine.
func (l *lettering) Box(s string, f font.Font) (w, height, depth vg.Length) {
	face, ems := l.Fonts.Lookup(f, f.Size), vg.Length(0)
	w, height, depth = l.Plain.Box(strings.Map(func(r rune) rune {
		switch kind := width.LookupRune(r).Kind(); {
		case !foreign(face, r):
			return r
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			ems++
		case !unicode.Is(unicode.Mn, r):
			ems += 0.6
		}
		return -1
	}, s), f)
	return w + ems*f.Size, height, depth
}

// Draw takes one line, as fit returns it.
func (l *lettering) Draw(c vg.Canvas, s string, style text.Style, at vg.Point) {
	face := l.Fonts.Lookup(style.Font, style.Font.Size)
	if !strings.ContainsFunc(s, func(r rune) bool { return foreign(face, r) }) {
		l.Plain.Draw(c, s, style, at)
		return
	}
	c.Push()
	defer c.Pop()
	c.SetColor(style.Color)
	c.Translate(at)
	c.Rotate(style.Rotation)
	baseline := style.Height(s)*vg.Length(style.YAlign) - face.Extents().Ascent + style.Font.Size
	if l.outline {
		if path, advance := outline(s, style.Font.Size); path != nil {
			squeeze := min(style.Width(s)/advance, 1)
			c.Translate(vg.Point{X: advance * squeeze * vg.Length(style.XAlign), Y: baseline})
			c.Scale(float64(squeeze), 1)
			c.Fill(path)
			return
		}
	}
	c.FillString(face, vg.Point{X: style.Width(s) * vg.Length(style.XAlign), Y: baseline}, s)
}

// fit makes a label one line that XML can hold. If that is too wide it loses its
// middle, since names that share a start, such as a column's levels, differ at the end.
func (l *lettering) fit(label string, size, room vg.Length) string {
	const mostRunes = 400
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.IsSpace(r) || r == 0xfffe || r == 0xffff {
			return ' '
		}
		return r
	}, label))
	style := l.style(size, ink)
	if len(runes) <= mostRunes && style.Width(string(runes)) <= room {
		return string(runes)
	}
	for keep := min(len(runes)-1, mostRunes); keep > 0; keep -= 1 + keep/30 {
		if short := string(runes[:keep-keep/2]) + "…" + string(runes[len(runes)-keep/2:]); style.Width(short) <= room {
			return short
		}
	}
	return strings.Repeat("…", min(len(runes), 1))
}
