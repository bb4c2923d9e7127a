package parse

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
)

var (
	errLongLine = fmt.Errorf("a line is longer than the limit of %d MiB", maxLine>>20)
	errWide     = fmt.Errorf("the row has more cells than the limit of %d", maxColumns)
	errQuote    = errors.New(`a quote is not closed, or is out of place; inside a quoted cell write it as "", or set NoQuotes if quotes are ordinary text here`)
)

// A splitter divides records into cells.
type splitter struct {
	sep    byte // a space stands for any run of spaces and tabs, and LF for a single column
	quotes bool

	cells  []string
	csv    *csv.Reader
	feeder feeder
	copied int // bytes that went through encoding/csv, which allocates each record
}

// A feeder gives encoding/csv one line at a time, so that it never reads past a record.
type feeder struct {
	text string
	p    int
}

func (f *feeder) Read(b []byte) (int, error) {
	rest := f.text[f.p:]
	if rest == "" {
		return 0, io.EOF
	}
	rest = rest[:min(len(rest), len(b))]
	if i := strings.IndexByte(rest, '\n'); i >= 0 {
		rest = rest[:i+1]
	}
	f.p += len(rest)
	return copy(b, rest), nil
}

// record splits the record at text[p] into trimmed cells, which are valid until
// the next call, and returns where the next record starts.
func (s *splitter) record(text string, p int) (cells []string, next int, err error) {
	line, next := lineAt(text, p)
	if len(line) > maxColumns && s.sep != ' ' && strings.Count(line, string(s.sep)) >= maxColumns {
		return nil, next, errWide
	}
	if !s.quotes || s.opening(line, 0) < 0 {
		return s.plain(line), next, nil
	}
	cells, err = s.quoted(text, p)
	next = s.feeder.p
	if err != nil {
		next, _ = s.recordEnd(text, p, false)
		if cells, err = s.quoted(s.unpadded(text[p:next]), 0); err != nil {
			return nil, next, errQuote
		}
	}
	if last := len(cells) - 1; s.sep == ' ' && cells[last] == "" && text[next-2] != '"' && !strings.HasSuffix(text[:next], "\"\r\n") {
		cells = cells[:last]
	}
	for i, c := range cells {
		cells[i] = strings.TrimSpace(c)
	}
	return cells, next, nil
}

func (s *splitter) plain(line string) []string {
	s.cells = s.cells[:0]
	if s.sep == ' ' {
		for cell := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ' ' || r == '\t' }) {
			if s.cells = append(s.cells, strings.TrimSpace(cell)); len(s.cells) > maxColumns {
				break
			}
		}
		return s.cells
	}
	for {
		i := strings.IndexByte(line, s.sep)
		if i < 0 {
			s.cells = append(s.cells, strings.TrimSpace(line))
			return s.cells
		}
		s.cells, line = append(s.cells, strings.TrimSpace(line[:i])), line[i+1:]
	}
}

func (s *splitter) quoted(text string, p int) ([]string, error) {
	if s.csv == nil {
		s.csv = csv.NewReader(&s.feeder)
		s.csv.FieldsPerRecord, s.csv.ReuseRecord = -1, true
	}
	s.csv.Comma, s.csv.TrimLeadingSpace = rune(s.sep), s.sep == ' '
	if s.sep == '\n' {
		s.csv.Comma = '\uffff' // not a character, so not in the text
	}
	s.feeder = feeder{text, p}
	cells, err := s.csv.Read()
	s.copied += s.feeder.p - p
	return cells, err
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

// unpadded removes the spaces around quoted cells, which encoding/csv refuses.
func (s *splitter) unpadded(record string) string {
	var b strings.Builder
	b.Grow(len(record))
	s.copied += len(record)
	for s.sep != ' ' {
		from := s.opening(record, 0)
		if from < 0 {
			break
		}
		to := closing(record, from+1)
		if to < 0 {
			break
		}
		b.WriteString(strings.TrimRight(record[:from], " "))
		b.WriteString(record[from:to])
		if record = strings.TrimLeft(record[to:], " "); record[0] == '"' {
			b.WriteByte(' ') // still an error, and not an escaped quote
		}
	}
	b.WriteString(record)
	return b.String()
}

func filled(cells []string) (n int) {
	for _, c := range cells {
		if c != "" {
			n++
		}
	}
	return n
}
