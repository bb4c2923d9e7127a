package parse

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/expit-go/expit/internal/data/table"
)

// A feed parses text in batches. It makes a plan from the first, and reads the others as later parts of the same sheet.
type feed struct {
	options *Options
	name    string
	visit   func(*table.Table) error
	// charset is the encoding of the schema's file. It applies from the first batch that is not UTF-8.
	charset  string
	decoding bool

	plan    *plan
	reader  textReader
	earlier history
	line    int   // on which the next batch starts
	totals  error // if the last row so far seems to hold totals
}

// A textReader is the reader of a format whose rows can be read before the file ends.
type textReader interface {
	// cutSheet divides the sheet's input into parts, from a byte on that is on the given line.
	cutSheet(ctx context.Context, s *sheet, start int64, line int, o *Options) error
	// wholeRecords returns how many bytes of some whole lines are whole rows.
	wholeRecords(lines []byte) int
}

func (f *feed) deliver(t *table.Table, err error) error {
	if err != nil {
		return err
	}
	defer t.Close()
	return f.visit(t)
}

// finish delivers the last of the text.
func (f *feed) finish(ctx context.Context, text []byte) error {
	if _, err := f.add(ctx, text, true); err != nil {
		return err
	}
	if f.earlier.rows == 0 {
		return f.plan.sheets[0].in.fail(errEmpty)
	}
	return f.totals
}

// add delivers the whole rows at the start of text, and returns how many bytes they took.
// If last is set, all of it is taken.
func (f *feed) add(ctx context.Context, text []byte, last bool) (used int, err error) {
	// What is not a whole row at the limit is left for the parser to report.
	last = last || len(text) > maxLine+2*inboxBytes
	if !last {
		// A CR at the end may yet be followed by its LF.
		text = text[:bytes.LastIndexAny(bytes.TrimSuffix(text, []byte("\r")), "\r\n")+1]
	}
	if f.plan == nil {
		return f.addFirst(ctx, text, last)
	}
	if !last {
		text = text[:f.reader.wholeRecords(text)]
	}
	if len(text) == 0 {
		return 0, nil
	}
	s := f.plan.sheets[0]
	if s.in, err = f.input(ctx, text); err != nil {
		return 0, err
	}
	defer s.in.close()
	s.continued, f.plan.notes = true, nil
	if err := f.reader.cutSheet(ctx, s, 0, f.line, f.options); err != nil {
		return 0, err
	}
	return len(text), f.parse(ctx, text, last)
}

// addFirst is add for whole lines that there is no plan for. It takes none if more must arrive to show the layout.
func (f *feed) addFirst(ctx context.Context, text []byte, last bool) (used int, err error) {
	unlessEarly := func(err error) error {
		if !last && (errors.Is(err, errEmpty) || mayBeTitle(text)) {
			return nil
		}
		return err
	}
	in, err := f.input(ctx, text)
	if err != nil {
		return 0, err
	}
	defer in.close()
	sheets, err := (&opener{ctx: ctx}).sheets([]*input{in}, []Source{{}}, f.options)
	if err != nil {
		return 0, unlessEarly(err)
	}
	s := sheets[0]
	reader, ok := s.reader.(textReader)
	if !ok {
		return 0, in.fail(errors.New("this is damaged Parquet"))
	}
	if whole := reader.wholeRecords(text); !last && whole < len(text) {
		return f.addFirst(ctx, text[:whole], false)
	}
	if !last && !f.showsLayout(s) {
		return 0, nil
	}
	totals := s.totals
	s.totals = nil // until it is known to be the last row
	if f.plan, err = newPlan(sheets, f.options); err != nil {
		f.plan = nil
		return 0, unlessEarly(err)
	}
	f.reader, s.totals = reader, totals
	f.plan.guess()
	return len(text), f.parse(ctx, text, last)
}

// mayBeTitle reports whether text has at most one line that is neither blank nor a remark.
func mayBeTitle(text []byte) bool {
	lines := 0
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			lines++
		}
	}
	return lines <= 1
}

// showsLayout reports whether the sheet has a row of data, and all rows that are to be skipped.
func (f *feed) showsLayout(s *sheet) bool {
	hasData := s.sparse || slices.ContainsFunc(s.head, func(r record) bool { return !ruled(r.cells) })
	return hasData && len(s.in.skipped) >= len(slices.Compact(slices.Sorted(slices.Values(f.options.SkipRows))))
}

// input returns text as an input in UTF-8, which must be closed.
func (f *feed) input(ctx context.Context, text []byte) (in *input, err error) {
	in = &input{name: f.name, held: text, size: int64(len(text))}
	f.decoding = f.decoding || f.charset != "" && !utf8.Valid(text)
	if f.decoding {
		err = (&opener{ctx: ctx, dir: f.options.TempDir}).decode(in, f.charset)
	}
	in.marked = true
	return in, err
}

// parse delivers the rows of the plan's sheet, which was made from text.
func (f *feed) parse(ctx context.Context, text []byte, last bool) error {
	p := f.plan
	f.line += bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
	totals := p.checkTotals(p.sheets[0])
	if totals != nil && last {
		return totals
	}
	var s store
	defer s.discard()
	for again := true; again; {
		err := p.pass(ctx, &s)
		f.earlier.addTo(p)
		if again, err = p.review(ctx, err); err != nil {
			return err
		}
	}
	if p.rows > f.earlier.rows {
		f.totals = totals
	}
	if err := f.earlier.update(p); err != nil {
		return err
	}
	return f.deliver(p.table(&s))
}
