package parse

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

// layoutDelay is how long the first rows wait for more, since the layout is found from those that have arrived.
const layoutDelay = 100 * time.Millisecond

// Batches calls visit with the rows of the files, and closes each table after it. Text from a
// lone pipe comes in batches, as it arrives. Anything else is one table, as from Files.
func Batches(ctx context.Context, paths []string, o Options, visit func(*table.Table) error) error {
	if o.Schema == nil {
		return advice.Errorf("set %s, since the first rows cannot tell what the columns are", setting("Schema"))
	}
	f := &feed{options: &o, visit: visit, line: 1}
	farSkip := slices.ContainsFunc(o.SkipRows, func(row int) bool { return row > headRecords })
	if len(paths) != 1 || !isPipe(paths[0]) || farSkip {
		return f.deliver(Files(ctx, paths, o))
	}
	if err := o.check(); err != nil {
		return err
	}
	if paths[0] == "-" {
		f.name = standardInput
		return f.readPipe(ctx, os.Stdin)
	}
	pipe, err := os.Open(paths[0])
	if err != nil {
		return err
	}
	defer pipe.Close()
	f.name = paths[0]
	return f.readPipe(ctx, pipe)
}

// isPipe reports whether a path is of something that is read as it comes, such as a pipe or a terminal.
func isPipe(path string) bool {
	info, err := os.Stat(path)
	if path == "-" {
		info, err = os.Stdin.Stat()
	}
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// readPipe unpacks and decodes a pipe, and delivers its rows.
func (f *feed) readPipe(ctx context.Context, pipe io.Reader) error {
	in := &input{name: f.name}
	r, err := in.unpacked(pipe)
	if err != nil {
		return in.fail(err)
	}
	binary, err := startsBinary(r)
	if err != nil {
		return in.fail(err)
	}
	if binary {
		return f.deliver(read(ctx, []Source{{}}, f.options, func(op *opener, _ string) (*input, error) { return op.copy(in, r) }))
	}
	if f.options.Encoding != "" && !in.marked {
		decoder, err := decoderOf(f.options.Encoding)
		if err != nil {
			return err
		}
		if decoder != nil {
			r = bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(decoder)))
		}
	}
	if f.options.Encoding == "" && !in.marked {
		f.charset = f.options.earlier().Charset
	}
	return f.readText(ctx, r)
}

// startsBinary reports whether the first bytes to arrive hold a control character that text has no use for.
func startsBinary(r *bufio.Reader) (bool, error) {
	start, err := r.Peek(1)
	if err == nil {
		start, err = r.Peek(min(r.Buffered(), magicBytes))
	}
	if string(start) == "PAR1" { // which a writer of Parquet may send by itself
		start, err = r.Peek(len(start) + 1)
	}
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return bytes.ContainsFunc(start, func(c rune) bool { return c < ' ' && !strings.ContainsRune("\t\r\n", c) }), err
}

// readText delivers, each time, all the whole rows that have arrived. So a fast producer gets large batches.
func (f *feed) readText(ctx context.Context, r io.Reader) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	box := newInbox()
	go box.fill(ctx, r)
	select {
	case <-box.full:
	case <-time.After(layoutDelay):
	}
	var pending []byte
	for {
		select {
		case <-box.arrived:
		case <-ctx.Done():
			return ctx.Err()
		}
		var end error
		pending, end = box.take(pending)
		if end == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			return f.finish(ctx, pending)
		}
		used, err := f.add(ctx, pending, false)
		if err := cmp.Or(err, (&input{name: f.name}).fail(end)); err != nil {
			return err
		}
		pending = slices.Delete(pending, 0, used)
	}
}
