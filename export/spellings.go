package export

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
)

const (
	// lastPlaneEnd bounds the characters that have a case or a decomposition.
	lastPlaneEnd = 0x30000
	// maxMarks bounds the marks on one letter, since each order of them is a spelling. Pointed Hebrew has up to four.
	maxMarks = 5
	// fullWidthOffset leads from an ASCII character to its full-width form.
	fullWidthOffset = '！' - '!'
)

var (
	wholeNumber = regexp.MustCompile(`^(-|-?[0-9]+)$`)
	withZeros   = regexp.MustCompile(`^(-|-?[0-9]+)\.0+$`)
)

// A speller writes patterns for the texts that an input takes for its levels. It lists what might
// spell each letter and asks the input about each candidate, so that the two cannot drift apart.
type speller struct {
	in       *encode.Input
	variants map[rune][]rune
	letters  map[string]string // the patterns so far
}

func newSpeller(in *encode.Input) *speller {
	return &speller{in, variantsByCase[in.ExactCase](), map[string]string{}}
}

// level returns the pattern for a level.
func (s *speller) level(level string) (string, error) {
	key := s.in.Key(level)
	if withZeros.MatchString(key) {
		return s.partlyFullWidth(key), nil
	}
	var b strings.Builder
	for rest := key; rest != ""; {
		letter := rest[:norm.NFC.NextBoundaryInString(rest, true)]
		if marks := utf8.RuneCountInString(norm.NFD.String(letter)) - 1; marks > maxMarks {
			return "", fmt.Errorf("level %.60q of column %q has %d marks on one letter, and the limit for ONNX is %d; serve the model from Go", level, s.in.Name, marks, maxMarks)
		}
		b.WriteString(s.letter(letter))
		rest = rest[len(letter):]
	}
	if s.in.Key(key+".") == key {
		b.WriteString(s.letter(".") + "?")
	}
	if wholeNumber.MatchString(key) {
		b.WriteString("|" + key + `\.0+`)
	}
	return b.String(), nil
}

// partlyFullWidth returns the pattern for an ASCII key with at least one character in its
// full-width form. That is how 7.0 keeps its zeros: all in ASCII, it is a spelling of 7.
func (s *speller) partlyFullWidth(key string) string {
	last := len(key) - 1
	pattern, rest := string(rune(key[last])+fullWidthOffset), s.letter(key[last:])
	for i := last - 1; i >= 0; i-- {
		pattern = "(?:" + string(rune(key[i])+fullWidthOffset) + rest + "|" + escape(key[i:i+1]) + pattern + ")"
		rest = s.letter(key[i:i+1]) + rest
	}
	return pattern
}

// letter returns the pattern for one character of a key, with its marks.
func (s *speller) letter(letter string) string {
	if pattern, ok := s.letters[letter]; ok {
		return pattern
	}
	var class string
	var choices []string
	for _, spelling := range s.candidates(letter) {
		switch {
		case innerKey(s.in, spelling) != letter:
		case utf8.RuneCountInString(spelling) == 1:
			class += escape(spelling)
		default:
			choices = append(choices, escape(spelling))
		}
	}
	if class != "" {
		choices = append(choices, "["+class+"]")
	}
	pattern := strings.Join(choices, "|")
	if len(choices) > 1 || class == "" {
		pattern = "(?:" + pattern + ")"
	}
	s.letters[letter] = pattern
	return pattern
}

// candidates lists each Unicode form of each variant of a letter.
func (s *speller) candidates(letter string) (texts []string) {
	forms := []string{""}
	for _, r := range letter {
		var longer []string
		for _, form := range forms {
			for _, variant := range append([]rune{r}, s.variants[r]...) {
				longer = append(longer, form+string(variant))
			}
		}
		forms = longer
	}
	for _, form := range forms {
		decomposed := norm.NFD.String(form)
		for _, order := range permutations(decomposed) {
			if norm.NFD.String(order) == decomposed {
				texts = append(texts, compositions(order)...)
			}
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

func permutations(text string) (orders []string) {
	if text == "" {
		return []string{""}
	}
	for i, r := range text {
		for _, rest := range permutations(text[:i] + text[i+utf8.RuneLen(r):]) {
			orders = append(orders, string(r)+rest)
		}
	}
	return orders
}

// compositions lists the texts whose characters, each decomposed in its place, give text.
func compositions(text string) (texts []string) {
	if text == "" {
		return []string{""}
	}
	for i, r := range text {
		end := i + utf8.RuneLen(r)
		firsts := composites()[text[:end]]
		if i == 0 {
			firsts = append([]rune{r}, firsts...)
		}
		for _, first := range firsts {
			for _, rest := range compositions(text[end:]) {
				texts = append(texts, string(first)+rest)
			}
		}
	}
	return texts
}

// composites lists the characters that have each decomposition.
var composites = sync.OnceValue(func() map[string][]rune {
	found := map[string][]rune{}
	for r := range rune(lastPlaneEnd) {
		if decomposed := norm.NFD.String(string(r)); decomposed != string(r) {
			found[decomposed] = append(found[decomposed], r)
		}
	}
	return found
})

// innerKey is the key of a text that stands inside a level, where nothing is trimmed.
func innerKey(in *encode.Input, text string) string {
	key := in.Key("#" + text + "#")
	return key[1 : len(key)-1]
}

// variants lists, for a character of a key, the others that the encoding takes for it.
func variants(exactCase bool) map[rune][]rune {
	in, found := &encode.Input{ExactCase: exactCase}, map[rune][]rune{}
	for r := range rune(lastPlaneEnd) {
		if key := []rune(innerKey(in, string(r))); utf8.ValidRune(r) && len(key) == 1 && key[0] != r {
			found[key[0]] = append(found[key[0]], r)
		}
	}
	return found
}

var variantsByCase = map[bool]func() map[rune][]rune{
	false: sync.OnceValue(func() map[rune][]rune { return variants(false) }),
	true:  sync.OnceValue(func() map[rune][]rune { return variants(true) }),
}

// missingPattern matches an empty text or a missing-value code: a word in any case, or a number with any padding of zeros.
func missingPattern(codes []string) string {
	choices := []string{""}
	for _, code := range codes {
		choices = append(choices, "(?i:"+escape(strings.TrimSpace(code))+")")
		if v, ok := table.ParseLabel(code); ok {
			whole, fraction, _ := strings.Cut(strconv.FormatFloat(math.Abs(v), 'f', -1, 64), ".")
			sign, decimals := `\+?`, `(?:\.0*)?`
			if v < 0 {
				sign = "-"
			}
			if fraction != "" {
				whole, decimals = strings.TrimPrefix(whole, "0"), `\.`+fraction+"0*"
			}
			choices = append(choices, sign+"0*"+whole+decimals)
		}
	}
	return strings.Join(choices, "|")
}

// escape makes a text stand for itself in a pattern, inside or outside of a class.
func escape(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			fmt.Fprintf(&b, `\x%02x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
