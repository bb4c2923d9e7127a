package parse

import (
	"slices"
	"strings"

	"github.com/expit-go/expit/internal/data/table"
)

// expected is what the options, a schema or an earlier file say about a file's layout.
type expected struct {
	names    map[string]bool // folded names, some of which a header would hold
	noHeader bool            // the file that this one follows had none
	// single is the schema, if a file with a single column would satisfy it.
	single *table.Schema
}

// divides reports whether the rows of a file that may have only one column are
// like those of the schema's file, and not just texts that hold the separator.
func (e *expected) divides(rows []record) bool {
	s := e.single
	if len(rows) > 1 {
		rows = rows[1:] // perhaps a header
	}
	for _, r := range rows {
		if len(r.cells) != len(rows[0].cells) {
			return false
		}
	}
	width := len(rows[0].cells)
	if s.Fields == nil || width == 1 {
		return width > 1
	}
	if s.Target == nil || width != len(s.Fields) {
		return width == len(s.Fields) || width == len(s.Fields)-1
	}
	j := slices.Index(s.Fields, s.Target.Name)
	return j < 0 || slices.ContainsFunc(rows, func(r record) bool {
		c, _ := (style{}).number(r.cells[j])
		return s.Target.Levels == nil && c != word || slices.Contains(s.Target.Levels, r.cells[j])
	})
}

func (e *expected) add(names ...string) {
	for _, name := range names {
		if c, _ := (style{}).number(name); c == word && name != "" {
			if e.names == nil {
				e.names = map[string]bool{}
			}
			e.names[table.FoldName(name)] = true
		}
	}
}

// header reports whether the cells hold half of the expected names, or are half made of them.
func (e *expected) header(cells []string) bool {
	if len(e.names) == 0 {
		return false
	}
	found := 0
	for _, c := range cells {
		if c != "" && e.names[table.FoldName(strings.TrimPrefix(c, "#"))] {
			found++
		}
	}
	return found > 0 && 2*found >= min(len(e.names), len(cells))
}

// A head is the first records of a file, while its header is looked for.
type head struct {
	in      *input
	records []record
	width   int
	typed   []bool // by column: most cells are numbers, dates or booleans
}

func newHead(in *input, records []record) *head {
	h := &head{in: in, records: records}
	h.width, _ = usualWidth(records)
	votes := make([]int, h.width)
	voters := 0
	for i := len(records) - 1; i > 0 && voters < 5; i-- {
		if cells := records[i].cells; len(cells) == h.width {
			voters++
			for j, cell := range cells {
				if c, _ := (style{}).classify(cell); c == word {
					votes[j] -= 2
				} else if c != missing {
					votes[j] += 3
				}
			}
		}
	}
	h.typed = make([]bool, h.width)
	for j, v := range votes {
		h.typed[j] = v > 0
	}
	return h
}

// look counts the values and the words that record i has in typed columns.
func (h *head) look(i int) (values, words int) {
	for j, cell := range h.records[i].cells {
		if j < h.width && (h.typed[j] || i == len(h.records)-1) {
			if c, _ := (style{}).classify(cell); c == word && h.typed[j] {
				words++
			} else if c != missing && c != word {
				values++
			}
		}
	}
	return values, words
}

// recurs reports whether a word of record i is seen again in its column, as a name would not be.
func (h *head) recurs(i int) bool {
	cells := h.records[i].cells
	for _, r := range h.records[i+1:] {
		if len(r.cells) != len(cells) || len(cells) != h.width || slices.Equal(r.cells, cells) && slices.Contains(h.typed, true) {
			continue
		}
		for j, cell := range cells {
			if !h.typed[j] && cell != "" && cell == r.cells[j] {
				return true
			}
		}
	}
	return false
}

// title reports whether record i can only be text above the table.
func (h *head) title(i int) bool {
	r := h.records[i]
	if c, _ := (style{}).classify(r.cells[0]); c != word || i == len(h.records)-1 {
		return false
	}
	if len(r.cells) != h.width {
		return r.comment() || filled(r.cells) == 1
	}
	return h.width > 1 && filled(r.cells) == 1 && (h.typed[0] || r.comment())
}

// find returns the header's record, or -1, and the first record of data.
func (h *head) find(choice Header, e *expected) (header, data int, err error) {
	first := 0
	for h.title(first) {
		first++
	}
	if choice == NoHeader {
		return -1, first, nil
	}
	// Only the records down to the first with more values than words can be the header.
	best, doubt := -1, false
	for i, r := range h.records {
		values, words := h.look(i)
		wide := len(r.cells) >= h.width-1 && !h.title(i)
		if wide && e.header(r.cells) && (words > 0 || !h.recurs(i)) {
			return i, i + 1, nil
		}
		if len(r.cells) == h.width && values > 0 && values >= words {
			doubt = i == first && (words > 0 || h.counts(i)) && !h.recurs(i)
			break
		}
		if wide && words > 0 && (filled(r.cells) <= h.width || r.cells[0] == "#") && (words > 1 || !h.recurs(i)) && (best < 0 || filled(r.cells) > filled(h.records[best].cells)) {
			best = i
		}
	}
	if best >= 0 {
		return best, best + 1, nil
	}
	r := h.records[first]
	values, _ := h.look(first)
	switch {
	case choice == WithHeader:
		return first, first + 1, nil
	case e.noHeader:
	case doubt:
		return 0, 0, h.in.at(r.line, "").errorf("cannot tell whether %q is a header or a row of data; set %s", spot{}.with(strings.Join(r.cells, ", ")).text, setting("Header"))
	case values == 0 && !slices.Contains(h.typed, true) && !h.recurs(first):
		return first, first + 1, nil
	}
	return -1, first, nil
}

// counts reports whether the numbers of record i go up by one, as years do, or
// the 0, 1, 2 that pandas gives to columns without names.
func (h *head) counts(i int) bool {
	first, n := countingRun(h.records[i].cells)
	if n < 2 || i+1 == len(h.records) {
		return false
	}
	below := h.records[i+1].cells
	if _, m := countingRun(below); m == n {
		return false
	}
	fractions := slices.ContainsFunc(below, func(cell string) bool { return strings.Contains(cell, ".") })
	return first >= 1900 && first < 2100 || first == 0 && n > 2 && fractions
}

// countingRun returns the first and the count of the cells' numbers, if they go up by one.
func countingRun(cells []string) (first, n int) {
	for _, cell := range cells {
		if c, v := (style{}).number(cell); c == plain && (n == 0 || v == float64(first+n)) {
			first, n = int(v)-n, n+1
		} else if c != word {
			return 0, 0
		}
	}
	return first, n
}

// columnName is the name of column j of a file that gives none.
func columnName(j int) string { return table.DefaultName(j, false, 0) }
