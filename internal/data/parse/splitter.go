package parse

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/expit-go/expit/internal/advice"
)

var (
	errLongLine = fmt.Errorf("a line is longer than the limit of %d MiB", maxLine>>20)
	errWide     = fmt.Errorf("the row has more cells than the limit of %d", maxColumns)
	errQuote    = advice.Errorf(`a quote is not closed, or is out of place; inside a quoted cell write it as "", or set %s if quotes are ordinary text here`, setting("NoQuotes"))
)

// A splitter divides records into cells. Unlike encoding/csv it allocates nothing for
// a record: the collector would let that garbage pile up to the size of the table.
type splitter struct {
	sep    byte // a space stands for any run of spaces and tabs, and LF for a single column
	quotes bool

	cells []string
	// unescaped holds the cells that differ from their text in the file, until it is emptied.
	unescaped []byte
}

// record splits the record at text[p] into cells, which keep their padding, and
// returns where the next record starts. The slice is valid until the next call.
func (s *splitter) record(text string, p int) (cells []string, next int, err error) {
	line, next := lineAt(text, p)
	if len(line) > maxColumns && s.sep != ' ' && strings.Count(line, string(s.sep)) >= maxColumns {
		return nil, next, errWide
	}
	if !s.quotes || s.opening(line, 0) < 0 {
		return s.plain(line), next, nil
	}
	next, closed := s.recordEnd(text, p, false)
	if !closed {
		return nil, next, errQuote
	}
	cells, err = s.quoted(strings.TrimSuffix(text[p:next-1], "\r"))
	return cells, next, err
}

func (s *splitter) plain(line string) []string {
	s.cells = s.cells[:0]
	if s.sep != ' ' {
		s.cells = slices.AppendSeq(s.cells, strings.SplitSeq(line, string(s.sep)))
		return s.cells
	}
	for cell := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ' ' || r == '\t' }) {
		if s.cells = append(s.cells, cell); len(s.cells) > maxColumns {
			break
		}
	}
	return s.cells
}

// quoted splits a record in which every quote that opens a cell is closed.
func (s *splitter) quoted(record string) ([]string, error) {
	const blanks = " \t"
	if s.sep == ' ' {
		record = strings.Trim(record, blanks)
	}
	for s.cells = s.cells[:0]; len(s.cells) <= maxColumns; record = record[1:] {
		if s.sep == ' ' {
			record = strings.TrimLeft(record, blanks)
		}
		inside, isQuoted := strings.CutPrefix(strings.TrimLeft(record, " "), `"`)
		if isQuoted {
			end := closing(inside, 0)
			s.cells = append(s.cells, s.unescape(inside[:end-1]))
			record = inside[end:]
		}
		end := 0
		for end < len(record) && record[end] != s.sep && (s.sep != ' ' || record[end] != '\t') {
			end++
		}
		if !isQuoted {
			s.cells = append(s.cells, record[:end])
		} else if strings.TrimLeft(record[:end], " ") != "" {
			return nil, errQuote
		}
		if record = record[end:]; record == "" {
			return s.cells, nil
		}
	}
	return nil, errWide
}

// unescape turns "" into a quote, and CRLF into LF.
func (s *splitter) unescape(cell string) string {
	if strings.IndexByte(cell, '"') < 0 && strings.IndexByte(cell, '\r') < 0 {
		return cell
	}
	from, b := len(s.unescaped), s.unescaped
	for i := 0; i < len(cell); i++ {
		if cell[i] == '"' || cell[i] == '\r' {
			i++
		}
		b = append(b, cell[i])
	}
	s.unescaped = b
	return unsafe.String(&s.unescaped[from], len(s.unescaped)-from)
}

// opening returns the position of the first quote from p on that opens a cell, or -1.
func (s *splitter) opening(text string, p int) int {
	for {
		i := strings.IndexByte(text[p:], '"')
		if i < 0 {
			return -1
		}
		p += i
		before := p - 1
		for before >= 0 && text[before] == ' ' && s.sep != ' ' {
			before--
		}
		if before < 0 || text[before] == s.sep || text[before] == '\n' || s.sep == ' ' && text[before] == '\t' {
			return p
		}
		p++
	}
}

// closing returns the position after the quote that closes a cell that is open at p, or -1.
func closing(text string, p int) int {
	for {
		i := strings.IndexByte(text[p:], '"')
		if i < 0 {
			return -1
		}
		if p += i + 1; p == len(text) || text[p] != '"' {
			return p
		}
		p++
	}
}

// endsOpen reports whether text, which starts a record, ends inside a quoted cell.
func (s *splitter) endsOpen(text string) bool {
	for p := s.opening(text, 0); p >= 0; p = s.opening(text, p) {
		if p = closing(text, p+1); p < 0 {
			return true
		}
	}
	return false
}

// recordEnd returns where the record that goes on at p ends, if it does.
func (s *splitter) recordEnd(text string, p int, open bool) (end int, ok bool) {
	for {
		if open {
			if p = closing(text, p); p < 0 {
				return len(text), false
			}
		}
		if p >= end {
			_, end = lineAt(text, p)
		}
		if p = s.opening(text[:end], p); p < 0 {
			return end, true
		}
		p, open = p+1, true
	}
}

func isFilled(cell string) bool { return strings.TrimSpace(cell) != "" }

func filled(cells []string) (n int) {
	for _, c := range cells {
		if isFilled(c) {
			n++
		}
	}
	return n
}
