package parse

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/expit-go/expit/internal/advice"
)

// heldBytes is how much of all inputs together is kept in memory, and heldFile
// the largest file that is kept although it could be read again.
const (
	heldBytes = 4 << 20
	heldFile  = 256 << 10
)

// unpacker returns what unpacks a file that starts with magic, or nil if it is not packed.
func unpacker(magic []byte) func(io.Reader) (io.Reader, error) {
	switch m := string(magic); {
	case strings.HasPrefix(m, "\x1f\x8b"):
		return func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }
	case strings.HasPrefix(m, "BZh") && strings.HasSuffix(m, "1AY&SY"):
		return func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }
	}
	return nil
}

// magicBytes is enough of a file to tell its format.
const magicBytes = 10

// An input is the bytes of a file, unpacked and decoded, and readable in any order.
// One of held, spool and info is set.
type input struct {
	name  string
	size  int64
	held  []byte
	spool *os.File
	info  os.FileInfo // of the file at name, which is opened for each read so that shards hold no descriptors

	marked  bool   // a byte-order mark said what the encoding is
	skipped []span // rows that read as blanks
}

const standardInput = "standard input"

// An opener makes inputs, from any goroutine.
type opener struct {
	ctx  context.Context
	dir  string
	held atomic.Int64
}

func (o *opener) file(path string) (*input, error) {
	if path == "-" {
		return o.stream(standardInput, os.Stdin)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	var magic [magicBytes]byte
	if _, err := f.ReadAt(magic[:], 0); err != nil || !info.Mode().IsRegular() || unpacker(magic[:]) != nil || magic[0] >= 0xfe {
		return o.stream(path, f)
	}
	in := &input{name: path, size: info.Size()}
	if in.size > heldFile || o.held.Add(in.size) > heldBytes {
		in.info = info
		return in, nil
	}
	in.held = make([]byte, in.size)
	_, err = io.ReadFull(f, in.held)
	return in, in.fail(err)
}

// stream copies r, unpacked, into a new input.
func (o *opener) stream(name string, r io.Reader) (*input, error) {
	in := &input{name: name}
	unpacked, err := in.unpacked(r)
	if err != nil {
		return nil, in.fail(err)
	}
	return o.copy(in, unpacked)
}

// unpacked undoes the packing of r, and the UTF-16 that a byte-order mark announces.
// It waits for no more bytes than it must, since r may be a pipe with a short first row.
func (in *input) unpacked(r io.Reader) (*bufio.Reader, error) {
	raw := bufio.NewReader(r)
	magic, err := raw.Peek(2)
	if string(magic) == "BZ" {
		magic, err = raw.Peek(magicBytes)
	}
	if unpack := unpacker(magic); unpack != nil {
		if r, err = unpack(raw); err != nil {
			return nil, err
		}
		raw = bufio.NewReader(r)
		magic, err = raw.Peek(2)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	in.marked = string(magic) == "\xff\xfe" || string(magic) == "\xfe\xff"
	if in.marked {
		return bufio.NewReader(transform.NewReader(raw, unicode.BOMOverride(transform.Nop))), nil
	}
	return raw, nil
}

// copy copies r into memory or, if it is long, into a temporary file.
func (o *opener) copy(in *input, r io.Reader) (_ *input, err error) {
	var piece bytes.Buffer
	for o.ctx.Err() == nil {
		piece.Reset()
		if _, err = piece.ReadFrom(io.LimitReader(r, 1<<20)); err == nil {
			err = o.keep(in, piece.Bytes())
		}
		if err != nil {
			in.close()
			return nil, in.fail(err)
		}
		if piece.Len() < 1<<20 {
			return in, nil
		}
	}
	in.close()
	return nil, o.ctx.Err()
}

// decode replaces the bytes of in, which are text in the named encoding, by UTF-8.
func (o *opener) decode(in *input, name string) error {
	decoder, err := decoderOf(name)
	if err != nil || decoder == nil || in.marked {
		return err
	}
	decoded, err := o.stream(in.name, transform.NewReader(io.NewSectionReader(in, 0, in.size), unicode.BOMOverride(decoder)))
	if err == nil {
		in.close()
		*in = *decoded
	}
	return err
}

func (o *opener) keep(in *input, piece []byte) (err error) {
	in.size += int64(len(piece))
	if in.spool == nil {
		if o.held.Add(int64(len(piece))) <= heldBytes {
			in.held = append(in.held, piece...)
			return nil
		}
		if in.spool, err = os.CreateTemp(o.dir, "expit-text-*"); err != nil {
			return advice.Errorf("%w; set %s to a folder with room for the text", err, setting("TempDir"))
		}
		// Where an open file can be removed, not even a kill leaves it behind.
		_ = os.Remove(in.spool.Name())
		piece, in.held = append(in.held, piece...), nil
	}
	_, err = in.spool.Write(piece)
	return err
}

func (in *input) close() {
	if in != nil && in.spool != nil {
		_ = in.spool.Close()
		_ = os.Remove(in.spool.Name())
	}
}

var errChanged = errors.New("the file changed while it was being read")

// ReadAt implements io.ReaderAt.
func (in *input) ReadAt(p []byte, off int64) (int, error) {
	if in.spool != nil {
		return in.spool.ReadAt(p, off)
	}
	if in.info == nil {
		return bytes.NewReader(in.held).ReadAt(p, off)
	}
	f, err := os.Open(in.name)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	n, err := f.ReadAt(p, off)
	if now, statErr := f.Stat(); statErr != nil || !os.SameFile(now, in.info) || now.Size() != in.size || !now.ModTime().Equal(in.info.ModTime()) {
		return 0, errChanged
	}
	return n, err
}

// fill reads all of p, which the caller has sized to lie within the input.
func (in *input) fill(p []byte, off int64) error {
	if n, err := in.ReadAt(p, off); n < len(p) {
		return in.fail(err)
	}
	in.blank(p, off)
	return nil
}

// fail puts the input's name on an error, unless that is nil or has it already.
func (in *input) fail(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); err == nil || in.name == "" || ok && pathErr.Path == in.name {
		return err
	}
	return fmt.Errorf("%s: %w", in.name, err)
}

// at is the place of a line, with some of its text.
func (in *input) at(line int, text string) spot {
	return spot{file: in.name, line: line}.with(text)
}
