package export

import (
	"math/bits"
	"strings"

	"github.com/expit-go/expit/internal/data/encode"
)

// levelCode returns the number, from 1, of the level that each text spells, or 0.
//
// A plain look-up would take " Red" for an unseen level where expit takes it for
// "red". So levels are matched by patterns, one for each bit of their numbers.
func (g *graph) levelCode(in *encode.Input, text string) string {
	// This keeps a pattern well inside the memory that RE2 allows it.
	const patternBytes = 32 << 10
	code, spell := g.numbers(0), newSpeller(in)
	for first := 0; first < len(in.Levels) && g.err == nil; {
		var group []string
		for size := 0; size < patternBytes && first+len(group) < len(in.Levels); {
			pattern, err := spell.level(in.Levels[first+len(group)])
			if err != nil {
				g.err = err
				return code
			}
			group = append(group, pattern)
			size += len(pattern)
		}
		count := func(patterns []string, worth int) {
			code = g.op("Add", code, g.op("Mul", g.matches(text, strings.Join(patterns, "|")), g.numbers(float64(worth))))
		}
		if first > 0 {
			count(group, first)
		}
		for bit := range bits.Len(uint(len(group))) {
			var set []string
			for i, pattern := range group {
				if (i+1)>>bit&1 == 1 {
					set = append(set, pattern)
				}
			}
			count(set, 1<<bit)
		}
		first += len(group)
	}
	return code
}

// matches is 1 where a text, less its padding, fits the pattern.
func (g *graph) matches(text, pattern string) string {
	const padding = `[\t-\r\x{85}\p{Z}]*`
	return g.indicator(g.opWith("RegexFullMatch", []string{text}, stringAttribute("pattern", padding+"(?:"+pattern+")"+padding)))
}
