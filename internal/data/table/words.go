package table

import (
	"context"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"golang.org/x/text/unicode/norm"

	"github.com/expit-go/expit/internal/cpu/team"
)

// A Tokenizer cuts text into words, in memory that it reuses.
//
// As in scikit-learn, a word is a run of two or more letters, digits or underscores, in
// lower case. Marks belong to their word. Beyond the alphabets, Unicode's word boundaries
// divide a run, and a script without spaces gives each pair of neighbouring characters.
type Tokenizer struct{ word []byte }

// Letters before firstIndic make one word and have one form, unless marks go with them.
// Scripts before firstUnspaced, which is Thai, put spaces between words.
const (
	firstIndic    = 0x0900
	firstUnspaced = 0x0e00
)

// Each yields the words of text. A word is valid until visit returns. Under the
// rules of the first release, a mark ends a word and no run is divided.
func (t *Tokenizer) Each(text string, firstRules bool, visit func(word []byte)) {
	word, letters, start, simple := t.word[:0], 0, 0, true
	flush := func(end int) {
		if !simple {
			t.segment(norm.NFC.String(text[start:end]), visit)
			word = t.word
		} else if letters >= 2 {
			visit(word)
		}
		word, letters, simple = word[:0], 0, true
	}
	for i, r := range text {
		if letters == 0 {
			start = i
		}
		switch {
		case 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_':
			word, letters = append(word, byte(r)), letters+1
		case 'A' <= r && r <= 'Z' || r >= utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsNumber(r)):
			word, letters = utf8.AppendRune(word, unicode.ToLower(r)), letters+1
			simple = simple && (r < firstIndic || firstRules)
		case r >= utf8.RuneSelf && letters > 0 && !firstRules && (unicode.IsMark(r) || unicode.Is(unicode.Join_Control, r)):
			simple = false
		default:
			flush(i)
		}
	}
	flush(len(text))
	t.word = word
}

// segment yields the words in a run of letters and marks.
func (t *Tokenizer) segment(run string, visit func(word []byte)) {
	emit := func(first, second string) {
		t.word = t.word[:0]
		for _, part := range [...]string{first, second} {
			for _, r := range part {
				t.word = utf8.AppendRune(t.word, unicode.ToLower(r))
			}
		}
		visit(t.word)
	}
	before := "" // the last segment, if it was a character of a script without spaces
	for state := -1; run != ""; {
		var segment string
		segment, run, state = uniseg.FirstWordInString(run, state)
		switch {
		case !unspaced(segment):
			if utf8.RuneCountInString(segment) >= 2 {
				emit(segment, "")
			}
			before = ""
			continue
		case before != "":
			emit(before, segment)
		case !unspaced(run): // a character on its own is a word
			emit(segment, "")
		}
		before = segment
	}
}

// unspaced reports whether text starts in a script in which Unicode puts a boundary after every character.
func unspaced(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return r >= firstUnspaced && !unicode.IsDigit(r) &&
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tai_Le, unicode.New_Tai_Lue, unicode.Tai_Tham, unicode.Tai_Viet)
}

// wordLanes is the number of separate counts that rows are dealt among. It is
// fixed, so that the sums do not depend on the number of cores.
const wordLanes = 8

type wordCount struct {
	weight  float64
	lastRow int
}

func (t *Table) countWords(ctx context.Context) (map[int]map[string]float64, error) {
	var columns []int
	for j, c := range t.schema.Columns {
		if c.Kind == Text {
			columns = append(columns, j)
		}
	}
	lanes := make([]map[string]*wordCount, wordLanes*len(columns))
	for k := range lanes {
		lanes[k] = map[string]*wordCount{}
	}
	err := t.Each(ctx, func(p Piece) error {
		team.Run(team.Func(func(_, task int) {
			lane, texts, counts := task%wordLanes, p.Text[columns[task/wordLanes]], lanes[task]
			var tokenizer Tokenizer
			for r, end := team.Boundary(p.N, lane, wordLanes), team.Boundary(p.N, lane+1, wordLanes); r < end; r++ {
				i := p.Stored(r)
				if p.Weight(i) == 0 {
					continue
				}
				tokenizer.Each(texts[i], t.schema.FirstRules, func(word []byte) {
					c := counts[string(word)]
					if c == nil {
						c = &wordCount{lastRow: -1}
						counts[string(word)] = c
					}
					if c.lastRow != p.First+r {
						c.weight, c.lastRow = c.weight+p.Weight(i), p.First+r
					}
				})
			}
		}), len(lanes), team.Size())
		return nil
	})
	words := map[int]map[string]float64{}
	for k, counts := range lanes {
		j := columns[k/wordLanes]
		if words[j] == nil {
			words[j] = make(map[string]float64, len(counts))
		}
		for word, c := range counts {
			words[j][word] += c.weight
		}
	}
	return words, err
}
