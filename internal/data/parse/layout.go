package parse

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/expit-go/expit/internal/advice"
)

// openDelimited finds the separator, the header and the parts of a delimited file.
func openDelimited(ctx context.Context, in *input, t top, o *Options, e *expected) (*sheet, error) {
	d := &delimited{in: in, sep: byte(o.Separator), quotes: !o.NoQuotes}
	if first, _ := strings.CutPrefix(t.text, "sep="); d.sep == 0 && len(first) < len(t.text) && strings.IndexAny(first, "\r\n") == 1 && strings.Contains("\t;|, ", first[:1]) {
		d.sep = first[0] // as written for Excel; the line itself is skipped as a title
	}
	var records []record
	if d.sep == 0 {
		d.sep, records = findSeparator(t.text, d.quotes, e, headRecords)
	} else {
		records = sample(t.text, d.splitter(), headRecords)
	}
	if len(records) == 0 {
		return nil, in.fail(errEmpty)
	}
	if o.Separator == 0 && strings.HasPrefix(t.text, "sep="+string(d.sep)) && len(records) > 1 {
		records[0].cells = records[0].cells[:1]
	}
	h := newHead(in, records)
	if h.width > maxColumns {
		return nil, in.fail(errWide)
	}
	header, data, err := h.find(o.Header, e)
	if err != nil {
		return nil, err
	}
	s := &sheet{in: in, reader: d, named: header >= 0, head: records[data:], pointLikely: d.sep == ',' || d.sep == ' '}
	titles := records[:data]
	if s.named {
		titles = records[:header]
		d.nameColumns(s, records[header], t.text)
	} else {
		d.cells = h.width
		for j := range h.width {
			s.names = append(s.names, columnName(j))
		}
	}
	if len(titles) > 0 {
		text, _ := lineAt(t.text, titles[0].start)
		at := in.at(titles[0].line, strings.TrimRight(text, string(d.sep)))
		s.notes = append(s.notes, advice.Notef("%v: skipped %s above the table, starting with %q", at, plural(len(titles), "line"), at.text))
	}
	if s.named && o.Header == DetectHeader && !slices.Contains(h.typed, true) && !e.header(records[header].cells) {
		s.notes = append(s.notes, advice.Notef("%v: took this line for the header; set %s if it is data", in.at(records[header].line, ""), setting("Header")))
	}
	d.width = len(s.names)

	// Data starts after the header, so that empty rows below it are counted.
	start, line := 0, 1
	if s.named {
		start, _ = d.splitter().recordEnd(t.text, records[header].start, false)
		if !d.quotes {
			_, start = lineAt(t.text, records[header].start)
		}
		line = 1 + strings.Count(t.text[:start], "\n")
		if _, _, err := d.splitter().record(t.text, records[header].start); err != nil {
			return nil, in.at(records[header].line, "").errorf("%w", err)
		}
		d.quotedHeader = strings.Contains(t.text[records[header].start:start], `"`)
		if len(s.head) > 1 && ruled(s.head[0].cells) {
			s.notes = append(s.notes, advice.Notef("%v: skipped a row of dashes below the header", in.at(s.head[0].line, "")))
			s.head = s.head[1:]
			start, line = s.head[0].start, s.head[0].line
		}
	} else if len(titles) > 0 {
		start, line = records[data].start, records[data].line
	}
	if s.named && o.Header == DetectHeader && o.Schema == nil {
		if err := s.checkCaptions(); err != nil {
			return nil, err
		}
	}
	return s, d.cutSheet(ctx, s, t.start+int64(start), line, o)
}

func (d *delimited) cutSheet(ctx context.Context, s *sheet, start int64, line int, o *Options) (err error) {
	d.in, d.spans = s.in, nil
	if err := d.cut(ctx, start, line, partBytes(o, d.width)); err != nil {
		return err
	}
	s.parts, s.rows = len(d.spans), 0
	for i := range d.spans {
		s.rows += d.most(i)
	}
	s.totals, err = d.findTotals(s.continued)
	return err
}

func (d *delimited) wholeRecords(lines []byte) (end int) {
	if !d.quotes || bytes.IndexByte(lines, '"') < 0 {
		return len(lines)
	}
	s, text := d.splitter(), strings.ReplaceAll(string(lines), "\r", "\n")
	for p := 0; p >= 0; {
		open := s.opening(text, p)
		if open < 0 {
			return len(lines)
		}
		if i := strings.LastIndexByte(text[p:open], '\n'); i >= 0 {
			end = p + i + 1
		}
		p = closing(text, open+1)
	}
	return end
}

// ruled reports whether a row holds nothing but dashes, as a rule or a row of no units does.
func ruled(cells []string) bool {
	return filled(cells) > 1 && !slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(cell, "-") != "" })
}

// nameColumns takes the sheet's names from its header.
func (d *delimited) nameColumns(s *sheet, header record, text string) {
	names := header.cells
	if strings.HasPrefix(names[0], "# ") { // as NumPy writes a header
		names[0] = strings.TrimSpace(names[0][1:])
	}
	d.cells = len(names)
	if len(s.head) > 0 {
		first := s.head[0]
		switch extra := len(first.cells) - len(names); {
		case extra == -1 && d.sep == ' ' && names[0] == "#":
			names = names[1:]
			d.cells--
		case extra == 1 && text[header.start] == '"' && text[first.start] == '"' && first.cells[len(names)] != "": // as R writes row names
			names = slices.Insert(names, 0, "row.names")
			d.cells++
		case extra > 0 && !slices.ContainsFunc(s.head, func(r record) bool { return len(r.cells) != len(first.cells) || filled(r.cells[len(names):]) > 0 }):
			d.cells += extra
		}
	}
	for last := len(names) - 1; names[last] == ""; last-- {
		if slices.ContainsFunc(s.head, func(r record) bool { return len(r.cells) > last && r.cells[last] != "" }) {
			break
		}
		names = names[:last]
	}
	for j, name := range names {
		if name == "" {
			name = fmt.Sprint("Unnamed: ", j) // as in pandas, whose row numbers the encoding knows by this name
		}
		s.names = append(s.names, strings.Clone(name))
	}
}

// cut divides the rows into parts. A cut that fell inside a quoted cell is moved
// to the end of that record.
func (d *delimited) cut(ctx context.Context, start int64, line int, size int64) (err error) {
	s := d.splitter()
	spans, err := cut(ctx, d.in, start, line, size, func(sp *span, text string) { sp.open = d.quotes && sp.end < d.in.size && s.endsOpen(text) })
	if err != nil {
		return err
	}
	var buffer textBuffer
	for _, sp := range spans {
		// A quote that stays open past the limit is left for the parser to report.
		if n := len(d.spans); n > 0 && d.spans[n-1].open && sp.start-d.spans[n-1].start < maxLine+size {
			if err := ctx.Err(); err != nil {
				return err
			}
			last := &d.spans[n-1]
			text, size, err := buffer.load(d.in, sp.start, sp.end)
			if err != nil {
				return err
			}
			end, closed := s.recordEnd(text[:size], 0, true)
			lines := strings.Count(text[:end], "\n")
			sp.start, sp.line, sp.lines, sp.open = min(sp.start+int64(end), sp.end), sp.line+lines, sp.lines-lines, s.endsOpen(text[end:size])
			last.end, last.lines, last.open = sp.start, last.lines+lines, !closed
		}
		if sp.start < sp.end {
			d.spans = append(d.spans, sp)
		}
	}
	return nil
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
