package parse

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// A span is a run of whole lines of an input.
type span struct {
	start, end int64
	line       int // number of the first
	lines      int
	colons     int    // bounds the values of a LIBSVM file
	open       bool   // ends inside a quoted cell
	checksum   uint32 // of a skipped row
}

// A textBuffer holds one span at a time.
type textBuffer []byte

// load returns the span's text, in which every line ends in LF or CRLF, and after
// it the padding that numbers need. The text is valid until the next load.
func (t *textBuffer) load(in *input, start, end int64) (padded string, size int, err error) {
	size = int(end - start)
	b := slices.Grow((*t)[:0], size+1+padding)[:size+1+padding]
	*t = b
	if err := in.fill(b[:size], start); err != nil {
		return "", 0, err
	}
	clear(b[size:])
	if size > 0 && b[size-1] != '\n' {
		b[size] = '\n'
		size++
	}
	for rest := b[:size]; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			break
		}
		if rest[i+1] != '\n' {
			rest[i] = '\n'
		}
		rest = rest[i+1:]
	}
	return unsafe.String(&b[0], size+padding), size, nil
}

// afterLine returns the position that follows the first line end at or after from.
func afterLine(in *input, from int64) (int64, error) {
	var b [4096]byte
	for p := from; p < in.size; p += int64(len(b) - 1) {
		if p-from > maxLine {
			return 0, in.fail(errLongLine)
		}
		window := b[:min(int64(len(b)), in.size-p)]
		if err := in.fill(window, p); err != nil {
			return 0, err
		}
		if i := bytes.IndexAny(window[:len(window)-1], "\r\n"); i >= 0 {
			if window[i] == '\r' && window[i+1] == '\n' {
				i++
			}
			return p + int64(i) + 1, nil
		}
	}
	return in.size, nil
}

// cut divides the input from start on, which is on the given line, into spans of
// about size bytes, and checks that they are text. Measure may fill in more of a span.
func cut(ctx context.Context, in *input, start int64, line int, size int64, measure func(*span, string)) ([]span, error) {
	var spans []span
	for start < in.size {
		end, err := afterLine(in, start+size)
		if err != nil {
			return nil, err
		}
		spans, start = append(spans, span{start: start, end: end}), end
	}
	buffers := make([]textBuffer, workersFor(len(spans)))
	err := inOrder(ctx, len(spans), len(buffers), func(worker, i int, turn func() bool) error {
		s := &spans[i]
		text, n, err := buffers[worker].load(in, s.start, s.end)
		if err != nil {
			return err
		}
		text = text[:n]
		s.lines = strings.Count(text, "\n")
		measure(s, text)
		bad := notText(text)
		if !turn() {
			return nil
		}
		s.line, line = line, line+s.lines
		return textError(in, s.line, text, bad)
	}, nil)
	return spans, err
}

// notText returns the position of the first byte that has no place in UTF-8 text, or -1.
func notText(text string) int {
	if strings.IndexByte(text, 0) < 0 && utf8.ValidString(text) {
		return -1
	}
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd") {
			return i
		}
	}
	return -1
}

var errNotText = errors.New("not UTF-8 text")

func textError(in *input, line int, text string, bad int) error {
	if bad < 0 {
		return nil
	}
	return in.at(line+strings.Count(text[:bad], "\n"), "").errorf("byte %#02x is %w; set %s to the file's, such as windows-1252, or save it in UTF-8", text[bad:bad+1], errNotText, setting("Encoding"))
}

// lineAt returns the line that starts at text[p], without its end, and where the next starts.
func lineAt(text string, p int) (line string, next int) {
	n := strings.IndexByte(text[p:], '\n')
	return strings.TrimSuffix(text[p:p+n], "\r"), p + n + 1
}
