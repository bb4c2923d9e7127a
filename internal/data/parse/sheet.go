package parse

import (
	"context"
	"errors"
	"strings"

	"github.com/expit-go/expit/internal/advice"
)

// A sheet is one file, laid open and cut into parts.
type sheet struct {
	in     *input
	reader partReader
	parts  int
	rows   int // at most
	notes  []advice.Note

	sparse bool
	values int // of a sparse sheet, at most

	names []string // of all its columns
	named bool
	// fields describes the columns that are in the file, if its format has types.
	fields []Field
	// constants are the cells of the last columns, which come from the names of its folders.
	constants []string
	// pointLikely is set if the separator all but rules out a decimal comma.
	pointLikely bool
	head        []record // first rows of data, from which kinds are guessed

	totals    *spot // a last row that seems to hold totals
	continued bool  // earlier rows came in another input

	uses []int // for each of its columns, a column of the plan or absent
}

// A partReader parses a sheet's parts into batches, several at a time.
type partReader interface {
	read(b *batch, part int) error
}

const (
	headBytes   = 64 << 10
	headRecords = 100
)

var errEmpty = errors.New("there are no rows of data")

// A top is the first lines of a text file.
type top struct {
	text  string
	start int64 // in the input
}

// unreadable has the formats that are known by their first bytes, and what to do about each.
var unreadable = [...]struct{ magic, remedy string }{
	{"PK\x03\x04", "a workbook or a zip archive; save the table as CSV, or unpack it"},
	{"\xd0\xcf\x11\xe0", "a workbook; save the table as CSV"},
	{"\xfd7zXZ\x00", "packed with xz; unpack it, or pipe it in through xz -dc"},
	{"\x28\xb5\x2f\xfd", "packed with Zstandard; unpack it, or pipe it in through zstd -dc"},
	{"ARROW1\x00", "an Arrow or Feather file; save the table as Parquet"},
}

func (op *opener) sheet(in *input, o *Options, e *expected) (*sheet, error) {
	magic := make([]byte, min(in.size, magicBytes))
	if err := in.fill(magic, 0); err != nil {
		return nil, err
	}
	m := string(magic)
	if len(m) > 4 && m[:4] == "PAR1" && m[4] < ' ' && !strings.Contains("\t\r\n", m[4:5]) || // not a column called PAR1
		strings.HasPrefix(m, "PAR") && (in.endsWith("\x00PAR1") || in.endsWith("\x00PARE")) {
		return openColumnar(in, o)
	}
	for _, format := range unreadable {
		if strings.HasPrefix(m, format.magic) {
			return nil, in.fail(errors.New("this is " + format.remedy))
		}
	}
	charset := o.Encoding
	if charset == "" {
		// A model's new rows may come as its training rows did, or in UTF-8.
		s, err := openText(op.ctx, in, o, e)
		charset = o.earlier().Charset
		if charset == "" || !errors.Is(err, errNotText) {
			return s, err
		}
		in.skipped = nil
	}
	if err := op.decode(in, charset); err != nil {
		return nil, err
	}
	return openText(op.ctx, in, o, e)
}

func (in *input) endsWith(magic string) bool {
	tail := make([]byte, len(magic))
	return in.fill(tail, in.size-int64(len(tail))) == nil && string(tail) == magic
}

func openText(ctx context.Context, in *input, o *Options, e *expected) (s *sheet, err error) {
	t, err := in.top()
	if err != nil {
		return nil, err
	}
	note, err := in.skipRows(ctx, t, o)
	if err == nil && note != "" {
		t, err = in.top()
	}
	switch {
	case err != nil:
	case o.Format == LIBSVM || o.Format == DetectFormat && o.Separator == 0 && looksSparse(t.text, o.Schema):
		s, err = openLIBSVM(ctx, in, t, o)
	default:
		s, err = openDelimited(ctx, in, t, o, e)
	}
	if err == nil && note != "" {
		s.notes = append(s.notes, note)
	}
	return s, err
}

func (in *input) top() (t top, err error) {
	const byteOrderMark = "\ufeff"
	// Long lines make the head longer, so that it holds a few of them.
	for size := int64(headBytes); ; size *= 4 {
		end, err := afterLine(in, size)
		if err != nil {
			return t, err
		}
		text, n, err := new(textBuffer).load(in, 0, end)
		if err != nil {
			return t, err
		}
		t.text = strings.TrimPrefix(text[:n], byteOrderMark)
		t.start = int64(n - len(t.text))
		if err := textError(in, 1, t.text, notText(t.text)); err != nil {
			return t, err
		}
		if end == in.size || size > maxLine/4 || strings.Count(strings.TrimSpace(t.text), "\n") >= 8 {
			return t, nil
		}
	}
}

// partBytes is small enough for a part's text and cells to stay in a core's cache,
// but holds some dozens of rows, since each part costs a little for each column.
func partBytes(o *Options, columns int) int64 {
	if o.partSize > 0 {
		return o.partSize
	}
	return min(max(256<<10, 128*int64(columns)), 8<<20)
}
