package parse

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/expit-go/expit/internal/advice"
)

// A delimited reads the parts of a file of separated cells.
type delimited struct {
	in           *input
	sep          byte
	quotes       bool
	quotedHeader bool
	// A row has width cells, or else cells of which those past width are empty.
	width, cells int
	spans        []span
}

// A bareQuotes error asks for another pass, in which quotes are text. Programs
// that write tabs often quote nothing, whatever the cells hold.
type bareQuotes struct {
	reader *delimited
	at     spot
}

func (e *bareQuotes) Error() string { return e.at.errorf("%w", errQuote).Error() }

func (d *delimited) splitter() *splitter { return &splitter{sep: d.sep, quotes: d.quotes} }

// most bounds the rows of a part. Empty lines must not count in full: each would claim a row of memory.
func (d *delimited) most(part int) int {
	s := d.spans[part]
	return min(s.lines, int(s.end-s.start)/d.width+1)
}

func (d *delimited) read(b *batch, part int) error {
	sp := d.spans[part]
	padded, size, err := b.buffer.load(d.in, sp.start, sp.end)
	if err != nil {
		return err
	}
	text := padded[:size]
	if strings.Count(text, "\n") != sp.lines {
		return d.in.fail(errChanged)
	}
	b.reserve(d.most(part) + 1)
	s := &b.splitter
	s.sep, s.quotes, s.unescaped = d.sep, d.quotes, s.unescaped[:0]
	quote := -1 // the next one that opens a cell
	b.at.line = sp.line
	for p := 0; p < size; b.at.line++ {
		if quote < p {
			if quote = size; d.quotes {
				if i := s.opening(text, p); i >= 0 {
					quote = i
				}
			}
		}
		quoted := quote < size && strings.IndexByte(text[p:quote], '\n') < 0
		if quoted && d.simplyQuoted(text, p) || !quoted && !d.mayBeEmpty(text, p) {
			if next := d.plainRow(b, padded, p, quoted); next >= 0 {
				b.endRow()
				p = next
				continue
			}
			cells, _, err := s.record(text, p)
			if err != nil {
				return b.at.errorf("%w", err)
			}
			return d.ragged(b, cells)
		}
		if p, err = d.anyRow(b, text, p); err != nil {
			return err
		}
	}
	return nil
}

// mayBeEmpty is false if the line at p surely has a filled cell. Spaces outside
// ASCII are left to anyRow.
func (d *delimited) mayBeEmpty(text string, p int) bool {
	for ; text[p] != '\n' && text[p] < 0x80; p++ {
		if text[p] > ' ' && text[p] != d.sep {
			return false
		}
	}
	return true
}

// simplyQuoted reports whether plainRow can take the line at p in spite of its
// quotes: each pair wraps a whole cell, and some cell is filled.
func (d *delimited) simplyQuoted(text string, p int) bool {
	if d.sep == ' ' || d.cells != d.width {
		return false
	}
	line, _ := lineAt(text, p)
	for i := 0; i < len(line); i++ {
		if line[i] != '"' {
			continue
		}
		n := strings.IndexByte(line[i+1:], '"')
		if n < 0 || i > 0 && line[i-1] != d.sep {
			return false
		}
		if i += n + 2; i < len(line) && line[i] != d.sep {
			return false
		}
	}
	return strings.ContainsFunc(line, func(r rune) bool { return r != '"' && r != rune(d.sep) && !unicode.IsSpace(r) })
}

// plainRow splits and parses in one sweep a line that is simply quoted, or else has
// no quoted cell. It returns where the next line starts, or -1 if the row is ragged.
func (d *delimited) plainRow(b *batch, text string, p int, quoted bool) int {
	sep, row, last := d.sep, b.chunk.N, len(b.fields)-1
	mark := b.markBeside(sep)
	for j := 0; j <= last; j++ {
		l := b.fields[j]
		if l.run > 0 {
			var n int
			n, p = shortDecimals(l.cells[row*l.stride:][:l.run], text, p, sep, mark)
			if j += n; n > 0 {
				l = b.fields[j]
			}
		}
		from := p
		for text[p] == ' ' || sep == ' ' && text[p] == '\t' {
			p++
		}
		q := p
		if quoted && text[p] == '"' {
			q += 2 + strings.IndexByte(text[p+1:], '"')
			b.set(l, row, text[p+1:q-1])
			mark = b.markBeside(sep)
		} else if l.fast {
			var v float64
			v, q = decimal(text, p, mark)
			end := q
			for text[q] == ' ' && sep != ' ' {
				q++
			}
			if c := text[q]; end > p && (c == sep || c == '\n' || c == '\r') {
				l.cells[row*l.stride] = v
				if l.spellings != nil {
					l.spell(v, text[p:end])
				}
				if q > end {
					l.tally().padding.add(text[from:q], text[p:end], &b.at, b.plan.style.comma)
				}
				if c == sep && j < last {
					p = q + 1
					continue
				}
			} else {
				q = p
			}
		}
		if q == p {
			for c := text[q]; c != sep && c != '\n' && (c != '\t' || sep != ' '); c = text[q] {
				q++
			}
			if sep == ' ' && (q == p || text[p] == '\r') {
				return -1
			}
			b.set(l, row, text[from:q])
			mark = b.markBeside(sep)
		}
		if j == last {
			p = q
		} else if p = q + 1; text[q] == '\n' || text[q] == '\r' {
			return -1
		}
	}
	cells := d.width
	for ; text[p] != '\n'; p++ {
		if c := text[p]; c == sep && sep != ' ' {
			cells++
		} else if c != ' ' && c != '\t' && c != '\r' {
			return -1
		}
	}
	if cells != d.width && cells != d.cells {
		return -1
	}
	return p + 1
}

// anyRow reads a record that may be quoted or empty, and returns where the next starts.
func (d *delimited) anyRow(b *batch, text string, p int) (int, error) {
	cells, next, err := b.splitter.record(text, p)
	record := text[p:next]
	breaks := strings.Count(record, "\n") - 1
	if d.sep == '\t' && !d.quotedHeader && (errors.Is(err, errQuote) || breaks > 0 && d.wholeRows(record)) {
		return 0, &bareQuotes{d, b.at}
	}
	switch {
	case err != nil:
		return 0, b.at.errorf("%w", err)
	case !slices.ContainsFunc(cells, isFilled):
		b.skipEmpty(d.in)
	case len(cells) != d.width && (len(cells) != d.cells || filled(cells[d.width:]) > 0):
		return 0, d.ragged(b, cells)
	default:
		for j, l := range b.fields {
			b.set(l, b.chunk.N, cells[j])
		}
		b.endRow()
	}
	b.at.line += breaks
	return next, nil
}

// wholeRows reports whether each line of a record would be a row by itself, so
// that two unrelated quotes have swallowed what lies between them.
func (d *delimited) wholeRows(record string) bool {
	for line := range strings.Lines(record) {
		if strings.Count(line, "\t") != d.cells-1 && strings.TrimSpace(line) != "" {
			return false
		}
	}
	return true
}

func (d *delimited) ragged(b *batch, cells []string) error {
	at := b.at.with(strings.Join(trimmed(cells[:min(len(cells), 30)]), string(d.sep)))
	remedy := advice.Errorf("fix the line or list its row in %s", setting("SkipRows"))
	if len(cells) > d.width {
		remedy = errors.New("put quotes around a cell that holds the separator, and give every column a name")
	}
	return at.errorf("%q has %s, but the table has %s separated by %q; %w, or set %s", at.text, plural(len(cells), "cell"), plural(d.width, "column"), d.sep, remedy, setting("Separator"))
}
