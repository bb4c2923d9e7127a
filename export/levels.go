package export

import (
	"fmt"
	"math/bits"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/expit-go/expit/internal/data/encode"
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
			group = append(group, spellings(in, in.Levels[first+len(group)]))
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

var wholeNumber = regexp.MustCompile(`^(-|-?[0-9]+)$`)

// variants lists, for a character of a key, the others that the encoding takes for
// it. It asks the encoding about each, so that the two cannot drift apart.
func variants(exactCase bool) map[rune][]rune {
	in, found := encode.Input{ExactCase: exactCase}, map[rune][]rune{}
	for r := rune(0); r < 0x30000; r++ { // later planes have neither case nor forms
		if key := []rune(in.Key("#" + string(r) + "#")); utf8.ValidRune(r) && len(key) == 3 && key[1] != r {
			found[key[1]] = append(found[key[1]], r)
		}
	}
	return found
}

var variantsByCase = map[bool]func() map[rune][]rune{
	false: sync.OnceValue(func() map[rune][]rune { return variants(false) }),
	true:  sync.OnceValue(func() map[rune][]rune { return variants(true) }),
}

// spellings returns a pattern for the texts that the encoding takes for a level.
func spellings(in *encode.Input, level string) string {
	others := variantsByCase[in.ExactCase]()
	class := func(text string) (pattern string) {
		for _, r := range text {
			pattern += "["
			for _, form := range append([]rune{r}, others[r]...) {
				if form < utf8.RuneSelf && !unicode.IsLetter(form) && !unicode.IsDigit(form) {
					pattern += fmt.Sprintf(`\x%02x`, form)
				} else {
					pattern += string(form)
				}
			}
			pattern += "]"
		}
		return pattern
	}
	key := in.Key(level)
	var b strings.Builder
	for _, r := range key {
		if whole, apart := string(r), norm.NFD.String(string(r)); whole == apart {
			b.WriteString(class(whole))
		} else {
			b.WriteString("(?:" + class(whole) + "|" + class(apart) + ")")
		}
	}
	if in.Key(key+".") == key {
		b.WriteString(class(".") + "?")
	}
	if wholeNumber.MatchString(key) {
		b.WriteString("|" + key + `\.0+`)
	}
	return b.String()
}
