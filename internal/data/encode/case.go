package encode

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/expit-go/expit/internal/data/table"
)

// Male and male are one level, and AA and Aa are two. Spellings that differ by case are
// joined only where that loses nothing, and that is decided for a column as a whole.

// spell groups the texts of a column, and reports whether case tells its levels apart. Differs
// says whether the target depends on the spellings within groups, if that can be known.
func spell(texts []string, weights []float64, key func(string, bool) string, differs func([]group) (differs, known bool)) (groups []group, exactCase bool) {
	groups = join(texts, weights, func(s string) string { return key(s, false) })
	var mixed []group
	for _, g := range groups {
		if g.other != "" && slices.ContainsFunc(g.members, func(i int) bool { return key(texts[i], true) != key(g.text, true) }) {
			mixed = append(mixed, g)
		}
	}
	if mixed == nil {
		return groups, false
	}
	const (
		mostLetterPairs = 8   // more is an alphabet in both cases
		mostSlips       = 0.1 // as a share of their group
	)
	letters, commonCodes := 0, false
	for _, g := range mixed {
		if len([]rune(g.key)) == 1 {
			letters++
		}
		code := isCode(g.key)
		exactCase = exactCase || code && (len(groups) == 1 || slices.ContainsFunc(g.members, func(i int) bool { return casedOnPurpose(texts[i]) }))
		commonCodes = commonCodes || code && g.weight-g.best > mostSlips*g.weight
	}
	exactCase = exactCase || letters > mostLetterPairs
	if !exactCase {
		differs, known := differs(mixed)
		exactCase = differs || !known && commonCodes
	}
	if exactCase {
		groups = join(texts, weights, func(s string) string { return key(s, true) })
	}
	return groups, exactCase
}

// isCode reports whether a key is too short to be a word, and is no common way to write yes, no or a sex.
func isCode(key string) bool {
	return len([]rune(key)) <= 2 && !slices.Contains([]string{"y", "n", "t", "f", "m", "no", "ok"}, key)
}

// casedOnPurpose is true of mW and Aa, which no rule of capitals gives.
func casedOnPurpose(text string) bool {
	r := []rune(strings.TrimSpace(text))
	return len(r) == 2 && (unicode.IsLower(r[0]) && unicode.IsUpper(r[1]) || r[0] != r[1] && unicode.ToLower(r[0]) == r[1])
}

// An outcome sums the target over some rows: the weight of each class, or the moments of a quantity.
type outcome struct {
	classes              map[float64]float64
	weight, mean, spread float64
}

func (o *outcome) add(y, weight float64, classify bool) {
	o.weight += weight
	if classify {
		if o.classes == nil {
			o.classes = map[float64]float64{}
		}
		o.classes[y] += weight
		return
	}
	step := y - o.mean
	o.mean += step * weight / o.weight
	o.spread += weight * step * (y - o.mean)
}

// deviance is that of the best constant: for a quantity, the sum of squares.
func (o *outcome) deviance() float64 {
	deviance := o.spread
	for _, weight := range o.classes {
		deviance -= 2 * weight * math.Log(weight/o.weight)
	}
	return deviance
}

// targetDiffers tests, by the likelihood ratio, whether the spellings within groups of
// column j predict the target. It costs a pass, which only a column with such groups pays.
func (l *learner) targetDiffers(j int, groups []group) (differs, known bool) {
	if l.each == nil || l.Task == Unsupervised {
		return false, false
	}
	s, classify := l.stats, l.Task == Classify
	target, classes := s.Schema.Target, newClassIndex(l.Classes)
	values := make(map[float64]float64, len(s.Target.Labels)) // of a class, or of a quantity that was read as text
	for _, label := range s.Target.Labels {
		text := target.Text(label.Cell)
		values[label.Cell], _ = table.ParseLabel(text)
		if classify {
			values[label.Cell] = float64(classes.byKey[classKey(text, classes.exactCase)])
		}
	}
	joined, apart := make([]outcome, len(groups)), make([]outcome, len(s.Levels[j]))
	groupOf, freedom := slices.Repeat([]int{-1}, len(apart)), 0.0
	for g := range groups {
		for _, level := range groups[g].members {
			groupOf[level] = g
		}
		freedom += float64((len(groups[g].members) - 1) * max(len(l.Classes)-1, 1))
	}
	scale := max(1, float64(s.Counted)/s.Weight) // small weights must not hide a difference
	err := l.each(func(p table.Piece) error {
		for r := range p.N {
			i := p.Stored(r)
			level, y, weight := p.Cell(i, j), p.Y[i], scale*p.Weight(i)
			if v, ok := values[y]; ok && (classify || target.Levels != nil) {
				y = v
			}
			if !math.IsNaN(level+y) && weight > 0 && groupOf[int(level)] >= 0 {
				apart[int(level)].add(y, weight, classify)
				joined[groupOf[int(level)]].add(y, weight, classify)
			}
		}
		return nil
	})
	l.err = cmp.Or(l.err, err)
	var before, after, rows float64
	for _, o := range joined {
		before, rows = before+o.deviance(), rows+o.weight
	}
	for _, o := range apart {
		after += o.deviance()
	}
	gain := before - after
	if !classify {
		gain *= rows / before
	}
	// Chance passes this bound about once in a thousand columns.
	return gain > freedom+5*math.Sqrt(2*freedom)+3, true
}
