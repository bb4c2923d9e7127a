package parse

import (
	"slices"
	"strings"
)

// A record is a row from the head of a file.
type record struct {
	cells []string
	line  int
	start int // in the head
}

// comment reports whether the record may be a remark such as "# exported today".
func (r record) comment() bool {
	return strings.HasPrefix(r.cells[0], "#") && (len(r.cells[0]) > 1 || len(r.cells) == 1)
}

// cell is empty past the record's end.
func (r record) cell(j int) string {
	if j < len(r.cells) {
		return r.cells[j]
	}
	return ""
}

func (r record) isWord(j int) bool {
	c, _ := style{}.classify(r.cell(j))
	return c == word
}

// sample splits the first records of head that are not empty. One whose quotes
// are wrong is split without them: the pass over the whole file reports it.
func sample(head string, s *splitter, limit int) (records []record) {
	for p, line := 0, 1; p < len(head) && len(records) < limit; {
		cells, next, err := s.record(head, p)
		if err != nil {
			var text string
			text, next = lineAt(head, p)
			cells = s.plain(text[:min(len(text), 2*maxColumns)])
		}
		if filled(cells) > 0 {
			records = append(records, record{trimmed(cells), line, p})
		}
		p, line = next, line+strings.Count(head[p:next], "\n")
	}
	return records
}

func trimmed(cells []string) []string {
	cells = slices.Clone(cells)
	for j, cell := range cells {
		cells[j] = strings.TrimSpace(cell)
	}
	return cells
}

// usualWidth is the most common number of cells, and the share of records that have it.
func usualWidth(records []record) (width int, share float64) {
	for len(records) > 1 && records[0].comment() {
		records = records[1:]
	}
	seen := map[int]int{}
	for _, r := range records {
		n := len(r.cells)
		if seen[n]++; seen[n] > seen[width] || seen[n] == seen[width] && n > width {
			width = n
		}
	}
	return width, float64(seen[width]) / float64(max(1, len(records)))
}

// findSeparator picks the separator under which the rows are most alike in width
// and most full of numbers, and an expected name stands as a cell. Of equals it
// takes the one that is least likely to be part of a cell.
func findSeparator(head string, quotes bool, e *expected, limit int) (sep byte, records []record) {
	best := 0.0
	for _, candidate := range []byte("\t;|, ") {
		if strings.IndexByte(head, candidate) < 0 {
			continue
		}
		rows := sample(head, &splitter{sep: candidate, quotes: quotes}, limit)
		width, share := usualWidth(rows)
		named := slices.ContainsFunc(rows[:min(len(rows), 10)], func(r record) bool { return len(r.cells) > 1 && e.header(r.cells) })
		if width < 2 || candidate == ' ' && share <= 0.5 || e.single != nil && !named && !e.divides(rows) {
			continue
		}
		score := share * (1 + numberShare(rows[max(0, len(rows)-3):]))
		if candidate == ' ' {
			score *= 0.7 // spaces are also found inside cells, and as padding
		}
		if named {
			score += 2
		}
		if score > best {
			sep, records, best = candidate, rows, score
		}
	}
	if best == 0 || e.single != nil {
		rows := sample(head, &splitter{sep: '\n', quotes: quotes}, limit)
		if best == 0 || e.header(rows[0].cells) {
			return '\n', rows
		}
	}
	return sep, records
}

func numberShare(records []record) float64 {
	numbers, all := 0, 0
	for _, r := range records {
		for _, cell := range r.cells[:min(len(r.cells), 16)] {
			if c, _ := (style{}).number(cell); c != word {
				numbers++
			}
			all++
		}
	}
	return float64(numbers) / float64(all)
}
