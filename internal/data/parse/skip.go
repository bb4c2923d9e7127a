package parse

import (
	"context"
	"hash/crc32"
	"slices"
	"sort"
	"strings"

	"github.com/expit-go/expit/internal/advice"
)

// Rows are skipped by reading their bytes as spaces. So they count for nothing in
// the layout, and every other row keeps its line number.

// skipRows finds the rows that the user listed, and else those like the captions of
// the schema's file. It returns the note that says so, if there are any.
func (in *input) skipRows(ctx context.Context, t top, o *Options) (note advice.Note, err error) {
	listed, captions, last := slices.Sorted(slices.Values(o.SkipRows)), o.earlier().Captions, headRecords
	if len(listed) > 0 {
		captions, last = nil, listed[len(listed)-1]
	} else if len(captions) == 0 {
		return "", nil
	}
	s := &splitter{sep: byte(o.Separator), quotes: !o.NoQuotes}
	if s.sep == 0 {
		s.sep, _ = findSeparator(t.text, s.quotes, &expected{}, headRecords)
	}
	var skipped []span
	var first spot
	err = in.eachRow(ctx, t.start, s, func(row int, where span, text string) bool {
		text = strings.TrimSpace(text)
		where.checksum = crc32.ChecksumIEEE([]byte(text))
		if _, isListed := slices.BinarySearch(listed, row); isListed || text != "" && slices.Contains(captions, where.checksum) {
			if skipped == nil {
				first = in.at(where.line, text)
			}
			skipped = append(skipped, where)
		}
		return row < last
	})
	in.skipped = skipped
	if skipped != nil {
		note = advice.Notef("%v: skipped %s, starting with %q", first, plural(len(skipped), "row"), first.text)
	}
	return note, err
}

// eachRow yields the rows from byte start on, empty ones too, until visit returns false.
func (in *input) eachRow(ctx context.Context, start int64, s *splitter, visit func(row int, where span, text string) bool) error {
	var buffer textBuffer
	for row, line, size := 1, 1, int64(headBytes); start < in.size && ctx.Err() == nil; {
		end, err := afterLine(in, start+size)
		if err != nil {
			return err
		}
		text, n, err := buffer.load(in, start, end)
		if err != nil {
			return err
		}
		p := 0
		for text = text[:n]; p < n; row++ {
			next, closed := s.recordEnd(text, p, false)
			if !closed && s.quotes && end < in.size && size < maxLine {
				size *= 2
				break
			} else if !closed || !s.quotes {
				_, next = lineAt(text, p)
			}
			where := span{start: start + int64(p), end: start + int64(next), line: line, lines: strings.Count(text[p:next], "\n")}
			if !visit(row, where, text[p:next]) {
				return nil
			}
			p, line = next, line+where.lines
		}
		start += int64(p)
	}
	return ctx.Err()
}

// blank puts spaces in place of the skipped rows in p, which was read from byte off.
func (in *input) blank(p []byte, off int64) {
	end := off + int64(len(p))
	k := sort.Search(len(in.skipped), func(k int) bool { return in.skipped[k].end > off })
	for ; k < len(in.skipped) && in.skipped[k].start < end; k++ {
		row := p[max(in.skipped[k].start, off)-off : min(in.skipped[k].end, end)-off]
		for i, c := range row {
			if c != '\r' && c != '\n' {
				row[i] = ' '
			}
		}
	}
}

// skips reports whether a line is part of a skipped row.
func (in *input) skips(line int) bool {
	k := sort.Search(len(in.skipped), func(k int) bool { return in.skipped[k].line+in.skipped[k].lines > line })
	return k < len(in.skipped) && in.skipped[k].line <= line
}

// captions returns the checksums of the skipped rows above the sheet's data.
func (s *sheet) captions() (checksums []uint32) {
	for _, row := range s.in.skipped[:min(len(s.in.skipped), headRecords)] {
		if len(s.head) > 0 && row.line < s.head[0].line {
			checksums = append(checksums, row.checksum)
		}
	}
	return checksums
}

// checkCaptions refuses rows below the header that describe the columns, as the questions
// of a survey do. Where all columns are categories, nothing else would tell them from data.
func (s *sheet) checkCaptions() error {
	const mostCaptions, fewestRows, fewestColumns = 3, 20, 2
	if len(s.head) < mostCaptions+fewestRows {
		return nil
	}
	var captions [mostCaptions]int // columns in which each row is out of place, or below 0
	for j := range s.names {
		counts, usual, strays := map[string]int{}, 0, 0
		for _, r := range s.head {
			counts[r.cell(j)]++
		}
		isStray := func(r record) bool { return counts[r.cell(j)] == 1 && r.isWord(j) }
		for _, r := range s.head[mostCaptions:] {
			if isStray(r) {
				strays++
			} else if r.cell(j) != "" {
				usual++
			}
		}
		for i := 0; i < mostCaptions && 50*strays < usual; i++ {
			if isStray(s.head[i]) {
				captions[i]++
			} else if s.head[i].cell(j) != "" {
				captions[i] = -len(s.names)
			}
		}
		if captions[0] < 0 {
			return nil
		}
	}
	n := 0
	for n < mostCaptions && captions[n] >= fewestColumns {
		n++
	}
	if n == 0 {
		return nil
	}
	at := s.in.at(s.head[0].line, strings.Join(s.head[0].cells, ", "))
	return at.errorf("%q is unlike the rows below it, and seems to describe the columns (%s in all); list such rows in %s, or set %s if they are data",
		at.text, plural(n, "row"), setting("SkipRows"), setting("WithHeader"))
}
