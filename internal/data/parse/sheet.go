package parse

import (
	"context"
	"errors"
	"strings"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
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
	kinds []table.Kind // given by the format, or nil
	// pointLikely is set if the separator all but rules out a decimal comma.
	pointLikely bool
	head        []record // first rows of data, from which kinds are guessed

	totals *spot // a last row that seems to hold totals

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

func openSheet(ctx context.Context, in *input, o *Options, e *expected) (*sheet, error) {
	magic := make([]byte, min(in.size, 5))
	if err := in.fill(magic, 0); err != nil {
		return nil, err
	}
	var t top
	switch m := string(magic); {
	case len(m) == 5 && m[:4] == "PAR1" && m[4] < ' ' && !strings.Contains("\t\r\n", m[4:]): // not a column called PAR1
		return openColumnar(in, o)
	case strings.HasPrefix(m, "PK\x03\x04") || strings.HasPrefix(m, "\xd0\xcf\x11\xe0"):
		return nil, in.fail(errors.New("this is a workbook or a zip archive; save the table as CSV, or unpack it"))
	case strings.HasPrefix(m, "\ufeff"):
		t.start = int64(len("\ufeff"))
	}
	// Long lines make the head longer, so that it holds a few of them.
	for size := int64(headBytes); ; size *= 4 {
		end, err := afterLine(in, t.start+size)
		if err != nil {
			return nil, err
		}
		text, n, err := new(textBuffer).load(in, t.start, end)
		if err != nil {
			return nil, err
		}
		t.text = text[:n]
		if err := textError(in, 1, t.text, notText(t.text)); err != nil {
			return nil, err
		}
		if end == in.size || size > maxLine/4 || strings.Count(strings.TrimSpace(t.text), "\n") >= 8 {
			break
		}
	}
	if o.Format == LIBSVM || o.Format == DetectFormat && o.Separator == 0 && looksSparse(t.text, o.Schema) {
		return openLIBSVM(ctx, in, t, o)
	}
	return openDelimited(ctx, in, t, o, e)
}

// partBytes is small enough for a part's text and cells to stay in a core's cache,
// but holds some dozens of rows, since each part costs a little for each column.
func partBytes(o *Options, columns int) int64 {
	if o.partSize > 0 {
		return o.partSize
	}
	return min(max(256<<10, 128*int64(columns)), 8<<20)
}
