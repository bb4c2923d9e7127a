package table

import (
	"context"
	"unicode"
	"unicode/utf8"

	"github.com/expit-go/expit/internal/cpu/team"
)

// NextWord finds the first word of text, and returns it in lower case in the
// memory of buffer, with the text after it. The word is empty if there is none.
// As in scikit-learn, a word is a run of two or more letters, digits or underscores.
func NextWord(buffer []byte, text string) (word []byte, rest string) {
	word, letters := buffer[:0], 0
	for i, r := range text {
		switch {
		case 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_':
			word, letters = append(word, byte(r)), letters+1
		case 'A' <= r && r <= 'Z' || r >= utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsNumber(r)):
			word, letters = utf8.AppendRune(word, unicode.ToLower(r)), letters+1
		case letters >= 2:
			return word, text[i:]
		default:
			word, letters = word[:0], 0
		}
	}
	if letters < 2 {
		word = word[:0]
	}
	return word, ""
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
			var word []byte
			for r, end := team.Boundary(p.N, lane, wordLanes), team.Boundary(p.N, lane+1, wordLanes); r < end; r++ {
				i := p.Stored(r)
				for text := texts[i]; text != "" && p.Weight(i) > 0; {
					if word, text = NextWord(word, text); len(word) == 0 {
						break
					}
					c := counts[string(word)]
					if c == nil {
						c = &wordCount{lastRow: -1}
						counts[string(word)] = c
					}
					if c.lastRow != p.First+r {
						c.weight, c.lastRow = c.weight+p.Weight(i), p.First+r
					}
				}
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
