package plot

import (
	"io"
	"log"
	"sync"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
	"github.com/go-text/typesetting/fontscan"
	"github.com/go-text/typesetting/shaping"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/vg"
)

// systemFonts is nil on a machine without any. Its faces serve one goroutine at a time.
var (
	systemFontsLock sync.Mutex
	systemFonts     = sync.OnceValue(func() *fontscan.FontMap {
		fonts := fontscan.NewFontMap(log.New(io.Discard, "", 0))
		if fonts.UseSystemFonts("") != nil {
			return nil
		}
		fonts.SetQuery(fontscan.Query{Families: []string{"Liberation Sans", "Arial", fontscan.SansSerif}})
		if fonts.ResolveFace('a') == nil {
			return nil
		}
		return fonts
	})
)

// outline shapes a line with the machine's fonts, and returns its outline and width. It is nil if there are none.
func outline(line string, size vg.Length) (path vg.Path, advance vg.Length) {
	const em = 1024 // shaping rounds to whole units
	systemFontsLock.Lock()
	defer systemFontsLock.Unlock()
	fonts, runes := systemFonts(), []rune(line)
	if fonts == nil {
		return nil, 0
	}
	var shaper shaping.HarfbuzzShaper
	var runs []shaping.Output
	for _, run := range new(shaping.Segmenter).Split(shaping.Input{Text: runes, RunEnd: len(runes), Size: fixed.I(em)}, fonts) {
		runs = append(runs, shaper.Shape(run))
	}
	// One line of any length: the wrapper is what puts runs from right to left in order.
	lines, _ := new(shaping.LineWrapper).WrapParagraph(shaping.WrapConfig{}, 1<<24, runes, shaping.NewSliceIterator(runs))
	if len(lines) == 0 {
		return nil, 0
	}
	ordered := make([]shaping.Output, len(lines[0]))
	for _, run := range lines[0] {
		ordered[run.VisualIndex] = run
	}
	length := func(v fixed.Int26_6) vg.Length { return vg.Length(v) / 64 / em * size }
	for _, run := range ordered {
		for _, g := range run.Glyphs {
			if shape, ok := run.Face.GlyphData(g.GlyphID).(font.GlyphOutline); ok {
				trace(&path, shape, vg.Point{X: advance + length(g.XOffset), Y: length(g.YOffset)}, size/vg.Length(run.Face.Upem()))
			}
			advance += length(g.Advance)
		}
	}
	return path, advance
}

func trace(path *vg.Path, shape font.GlyphOutline, origin vg.Point, scale vg.Length) {
	for _, s := range shape.Segments {
		var p [3]vg.Point
		for i, a := range s.Args {
			p[i] = origin.Add(vg.Point{X: vg.Length(a.X), Y: vg.Length(a.Y)}.Scale(scale))
		}
		switch s.Op {
		case opentype.SegmentOpMoveTo:
			path.Move(p[0])
		case opentype.SegmentOpLineTo:
			path.Line(p[0])
		case opentype.SegmentOpQuadTo:
			path.QuadTo(p[0], p[1])
		case opentype.SegmentOpCubeTo:
			path.CubeTo(p[0], p[1], p[2])
		}
	}
}
