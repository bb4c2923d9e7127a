package encode

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expit-go/expit/internal/data/table"
)

// unseen is the cell of a category whose level was not in the training rows.
const unseen = -1

// A group is the spellings of one level or class.
type group struct {
	key, text    string // text is the commonest spelling
	number       float64
	weight, best float64
	other        string // another spelling, if any
	members      []int  // the places of its texts
}

// join groups the texts that have weight by key, and sorts the groups: as
// numbers if all are numbers, else as text.
func join(texts []string, weights []float64, key func(string) string) []group {
	groups, place := make([]group, 0, len(texts)), make(map[string]int, len(texts))
	for i, text := range texts {
		w := weights[i]
		if text = strings.TrimSpace(text); w == 0 || text == "" {
			continue
		}
		key := key(text)
		k, ok := place[key]
		if !ok {
			k, place[key] = len(groups), len(groups)
			groups = append(groups, group{key: key, text: text})
		}
		g := &groups[k]
		g.members = append(g.members, i)
		if g.weight += w; w > g.best || w == g.best && text < g.text {
			text, g.text, g.best = g.text, text, w
		}
		if text != g.text {
			g.other = text
		}
	}
	numbers := true
	for k := 0; numbers && k < len(groups); k++ {
		groups[k].number, numbers = table.ParseLabel(groups[k].text)
	}
	slices.SortFunc(groups, func(a, b group) int {
		if numbers && a.number != b.number {
			return cmp.Compare(a.number, b.number)
		}
		return strings.Compare(a.key, b.key)
	})
	return groups
}

// noteSpellings tells of spellings that were taken as one, or kept apart.
func (e *Encoding) noteSpellings(column string, groups []group, exactCase bool) {
	if k := slices.IndexFunc(groups, func(g group) bool { return g.other != "" }); k >= 0 {
		e.note(fmt.Sprintf("column %q: different spellings of one value, such as %q and %q, count as one", column, groups[k].text, groups[k].other))
	}
	if exactCase {
		e.note(fmt.Sprintf("column %q: spellings that differ by case are different values", column))
	}
}

func allNumbers(texts []string) bool {
	return !slices.ContainsFunc(texts, func(s string) bool {
		_, ok := table.ParseLabel(s)
		return !ok
	})
}

// A levelIndex finds a category's level or a text's word.
type levelIndex struct {
	byKey map[string]int32
	// For cells that were read as numbers or as dates, and have lost their text.
	byNumber, byDate map[float64]int32
	// gap is the cell for a gap in such a column: the level spelled like a gap, such
	// as "?", if training had one such level and no true gaps; else NaN.
	gap float64
}

func newLevelIndex(e *Encoding, k int) levelIndex {
	in := &e.Inputs[k]
	x := levelIndex{byKey: make(map[string]int32, len(in.Levels)), gap: math.NaN()}
	if in.Kind == table.Text {
		for c, word := range in.Levels {
			x.byKey[word] = int32(c)
		}
		return x
	}
	x.byNumber, x.byDate = map[float64]int32{}, map[float64]int32{}
	put := func(m map[float64]int32, v float64, c int, level string) {
		// Of 742 and 0742, a number that has lost its text is the first.
		if _, taken := m[v]; !taken || level == table.FormatNumber(v) {
			m[v] = int32(c)
		}
	}
	var gaps []int
	for c, level := range in.Levels {
		x.byKey[keyOf(level, in.ExactCase)] = int32(c)
		if v, ok := table.ParseLabel(level); ok {
			put(x.byNumber, v, c, level)
			if e.Rules > 0 && v != math.Trunc(v) { // 0.1 from a float32 is still that level
				put(x.byNumber, float64(float32(v)), c, level)
			}
		} else if v, ok := table.ParseDate(level, in.Order, in.FirstYear); ok {
			put(x.byDate, v, c, level)
		} else if v, ok := table.ParseClock(level); ok {
			put(x.byNumber, v, c, level)
		} else if table.IsMissing(level) {
			gaps = append(gaps, c)
		}
	}
	if _, indicated := slices.BinarySearch(e.Gaps, k); len(gaps) == 1 && !indicated {
		x.gap = float64(gaps[0])
	}
	return x
}

// find returns the cell for a value that has lost its text.
func (x *levelIndex) find(by map[float64]int32, v float64) float64 {
	if math.IsNaN(v) {
		return x.gap
	}
	if c, ok := by[v]; ok {
		return float64(c)
	}
	return unseen
}
