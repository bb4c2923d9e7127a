package export

import (
	"fmt"
	"math/bits"
	"regexp"
	"strings"
	"unicode"

	"github.com/expit-go/expit/internal/encode"
)

// levelCode returns the number, from 1, of the level that each text spells, or 0.
//
// A plain look-up would take " Red" for an unseen level where expit takes it for
// "red". So levels are matched by patterns, one for each bit of their numbers.
func (g *graph) levelCode(in *encode.Input, text string) string {
	// This keeps a pattern well inside the memory that RE2 allows it.
	const patternBytes = 32 << 10
	code := g.numbers(0)
	for first := 0; first < len(in.Levels); {
		var group []string
		for size := 0; size < patternBytes && first+len(group) < len(in.Levels); {
			group = append(group, spellings(in.Levels[first+len(group)], in.ExactCase))
			size += len(group[len(group)-1])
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

var wholeNumber = regexp.MustCompile(`^(-|-?[0-9]+)(?:\.0+)?$`)

// spellings returns a pattern for the texts that the encoding takes for a level.
func spellings(level string, exactCase bool) string {
	level = strings.TrimSpace(level)
	if whole := wholeNumber.FindStringSubmatch(level); whole != nil {
		return whole[1] + `(?:\.0+)?`
	}
	if exactCase {
		return regexp.QuoteMeta(level)
	}
	// The encoding compares lower case, which is not quite the folding of (?i).
	var b strings.Builder
	for _, r := range level {
		lower := unicode.ToLower(r)
		forms := []rune{lower}
		for other := unicode.SimpleFold(lower); other != lower; other = unicode.SimpleFold(other) {
			if unicode.ToLower(other) == lower {
				forms = append(forms, other)
			}
		}
		if lower == 'i' {
			forms = append(forms, 'İ')
		}
		if len(forms) == 1 {
			b.WriteString(regexp.QuoteMeta(string(lower)))
		} else {
			fmt.Fprintf(&b, "[%s]", string(forms))
		}
	}
	return b.String()
}
