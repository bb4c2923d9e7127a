package encode

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

// classKey is like keyOf, but takes all spellings of a number as one.
func classKey(label string, exactCase bool) string {
	if v, ok := table.ParseLabel(label); ok {
		return table.FormatNumber(v)
	}
	if label = strings.TrimSpace(label); withoutStop(label) != label {
		return keyOf(label, exactCase) + "." // classes are not merged on a guess
	}
	return keyOf(label, exactCase)
}

type classIndex struct {
	byKey     map[string]int
	exactCase bool
}

func newClassIndex(classes []string) classIndex {
	x := classIndex{byKey: make(map[string]int, len(classes))}
	for _, x.exactCase = range []bool{false, true} { // case matters if it is all that tells two classes apart
		clear(x.byKey)
		for c, class := range classes {
			x.byKey[classKey(class, x.exactCase)] = c
		}
		if len(x.byKey) == len(classes) {
			break
		}
	}
	return x
}

// Class returns the number of the class that a label spells, in any of the ways that Apply takes.
func (e *Encoding) Class(label string) (class int, ok bool) {
	x := &e.laid().indexed(e).classes
	class, ok = x.byKey[classKey(label, x.exactCase)]
	return class, ok
}

func (e *Encoding) learnClasses(s *table.Stats, positive string) error {
	target := s.Schema.Target
	texts, weights := make([]string, len(s.Target.Labels)), make([]float64, len(s.Target.Labels))
	for k, l := range s.Target.Labels {
		texts[k], weights[k] = target.Text(l.Cell), l.Weight
	}
	groups, exactCase := spell(texts, weights, classKey, func([]group) (differs, known bool) { return false, false })
	for _, g := range groups {
		e.Classes, e.ClassWeights = append(e.Classes, g.text), append(e.ClassWeights, g.weight)
	}
	if err := checkClasses(e.Classes, s); err != nil {
		return err
	}
	e.noteSpellings(target.Name, groups, exactCase)
	if positive == "" {
		return nil
	}
	switch c := slices.IndexFunc(groups, func(g group) bool { return g.key == classKey(positive, exactCase) }); {
	case c < 0:
		return fmt.Errorf("the positive class %q is not among the classes: %s", positive, table.List(e.Classes))
	case len(groups) > 2:
		return fmt.Errorf("a positive class needs two classes, but target %q has %d", target.Name, len(groups))
	case c == 0:
		slices.Reverse(e.Classes)
		slices.Reverse(e.ClassWeights)
	}
	return nil
}

// checkClasses refuses a target that has too few values, or too many for its rows.
func checkClasses(classes []string, s *table.Stats) error {
	name, n := s.Schema.Target.Name, len(classes)
	numbers := allNumbers(classes)
	fractions := numbers && slices.ContainsFunc(classes, func(class string) bool {
		v, _ := table.ParseLabel(class)
		return v != math.Trunc(v)
	})
	rare := float64(2*n) > max(s.Weight, float64(s.Counted))
	switch {
	case n == 0:
		return fmt.Errorf("target %q is empty in every row", name)
	case n == 1:
		return fmt.Errorf("target %q has a single class, %q; a classifier needs rows of at least two", name, classes[0])
	case s.Target.Many, fractions && (n > 20 || n > 2 && rare), numbers && n > 20 && rare:
		return advice.Errorf("target %q looks continuous, with values such as %s; use %s, or cut it into classes", name, table.List(classes[:min(n, 3)]), advice.Setting("models.Regression"))
	case n > table.MaxClasses:
		return fmt.Errorf("target %q has %d classes, past the limit of %d", name, n, table.MaxClasses)
	case n > 100 && rare:
		return fmt.Errorf("target %q has %d different labels in %d rows, like an identifier; choose another column", name, n, s.Counted)
	}
	for _, class := range classes {
		if bare, dotted := strings.CutSuffix(class, "."); dotted && slices.Contains(classes, bare) {
			return fmt.Errorf("target %q has the labels %q and %q, which differ by a full stop alone; spell them alike, or rename one", name, bare, class)
		}
	}
	return nil
}

// A labeller turns a table's target into Block.Y.
type labeller struct {
	e      *Encoding
	target *table.Target
	// values holds the Y of each cell that has one. It is nil for a regression on numbers.
	values map[float64]float64
	small  []float64 // the same for whole numbers from -1, with NaN for none
	same   bool      // every row's cell is its Y
	known  bool      // every row has a Y

	unlabelled int // rows
}

func (e *Encoding) newLabeller(s *table.Stats) (*labeller, error) {
	target := s.Schema.Target
	if target == nil {
		return nil, fmt.Errorf("the data has no target; the labels must be in a column named %q", e.Target)
	}
	if !slices.Equal(s.Schema.Targets, e.Targets) {
		return nil, fmt.Errorf("the data's target is %q, but the model's is %q", target.Name, e.Target)
	}
	l := &labeller{e: e, target: target, unlabelled: s.Target.Unlabelled}
	l.same, l.known = l.unlabelled == 0, l.unlabelled == 0
	if e.Task == Regress && target.Levels == nil {
		return l, nil
	}
	l.values = make(map[float64]float64, len(s.Target.Labels))
	l.known = l.known && !s.Target.Many
	for _, label := range s.Target.Labels {
		y := l.parse(label.Cell)
		l.values[label.Cell] = y
		l.known, l.same = l.known && !math.IsNaN(y), l.same && y == label.Cell
	}
	if l.same = l.same && l.known; !l.same {
		l.small = make([]float64, 257)
		for k := range l.small {
			y, ok := l.values[float64(k-1)]
			if l.small[k] = y; !ok {
				l.small[k] = math.NaN()
			}
		}
	}
	return l, nil
}

func (l *labeller) parse(cell float64) float64 {
	if l.e.Task == Regress {
		v, _ := table.ParseLabel(l.target.Text(cell))
		return v
	}
	if c, ok := l.e.Class(l.target.Text(cell)); ok {
		return float64(c)
	}
	return math.NaN()
}

// of returns the Y of a cell, or NaN if it has none.
func (l *labeller) of(cell float64) float64 {
	if k := int(cell) + 1; uint(k) < uint(len(l.small)) && float64(k-1) == cell && !math.IsNaN(l.small[k]) {
		return l.small[k]
	}
	if l.same || l.values == nil {
		return cell
	}
	if y, ok := l.values[cell]; ok {
		return y
	}
	return l.parse(cell)
}

// fill sets the Y of each of a piece's rows: at the row's own number, or if
// stored, at its place in the chunk. A row of weight 0 needs no label.
func (l *labeller) fill(y []float64, t *table.Table, p table.Piece, stored bool) error {
	for r := range p.N {
		i := p.Stored(r)
		v := l.of(p.Y[i])
		if math.IsNaN(v) {
			if v = 0; p.Weight(i) > 0 {
				return l.refuse(t.Where(p.First+r), p.Y[i])
			}
		}
		if stored {
			y[i] = v
		} else {
			y[r] = v
		}
	}
	return nil
}

// NoLabel is the error for the row at place, which is one of n that have no label.
func NoLabel(place, target string, n int) error {
	return advice.Errorf("%s has no label: target %q is missing in %d of the rows; fill it in, or set %s", place, target, n, advice.Setting("DropUnlabelled"))
}

func (l *labeller) refuse(place string, cell float64) error {
	switch text := l.target.Text(cell); {
	case text == "":
		return NoLabel(place, l.target.Name, l.unlabelled)
	case l.e.Task == Regress:
		return fmt.Errorf("%s: target %q is %q, but a regression needs a number", place, l.target.Name, text)
	default:
		return fmt.Errorf("%s: unknown label %q; the model's classes are %s", place, text, table.List(l.e.Classes))
	}
}
