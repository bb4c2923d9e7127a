package distributed

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"

	"github.com/expit-go/expit/data"
	_ "github.com/expit-go/expit/data/parquet" // so that every worker reads Parquet
	"github.com/expit-go/expit/internal/data/parse"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

var errChanged = errors.New("the file has changed since the data set was opened")

// A parsed is a shard that a worker has read.
type parsed struct {
	sync.Mutex
	table    *table.Table // nil if the file has no rows
	checksum string       // empty if it has not been read
	stamp    stamp

	// The rows under the last encoding, if there was room for them.
	src      rows.Source
	encoding []byte
	labelled bool

	memory, disk int64 // bytes charged to the cache
	expiry       *time.Timer
}

// A stamp is what tells, without reading a file, that it is as it was.
type stamp struct{ size, modified int64 }

// refresh parses the file, unless that was done and it has the same stamp.
func (p *parsed) refresh(ctx context.Context, s shard, o data.Options) error {
	fs, err := filesystem.New(ctx, s.Path)
	if err != nil {
		return err
	}
	defer fs.Close()
	now, err := stampOf(ctx, fs, s.Path)
	if err != nil {
		return err
	}
	if p.checksum == "" || now != p.stamp {
		p.release()
		p.stamp, err = now, p.read(ctx, fs, s.Path, o)
	}
	if s.Checksum != "" && p.checksum != "" && s.Checksum != p.checksum {
		return errChanged
	}
	return err
}

func stampOf(ctx context.Context, fs filesystem.Interface, path string) (s stamp, err error) {
	if s.size, err = fs.Size(ctx, path); err != nil {
		return s, err
	}
	if clock, ok := fs.(filesystem.LastModifiedGetter); ok {
		modified, err := clock.LastModified(ctx, path)
		return stamp{s.size, modified.UnixNano()}, err
	}
	return s, nil
}

func (p *parsed) read(ctx context.Context, fs filesystem.Interface, path string, o data.Options) error {
	file, err := fs.OpenRead(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	// Two checksums of 32 bits, both of which the processor computes, make one of 64.
	first, second := crc32.NewIEEE(), crc32.New(crc32.MakeTable(crc32.Castagnoli))
	o.MaxMemory = max(held.room(o)/atOnce, 1)
	ds, err := data.Read(io.TeeReader(file, io.MultiWriter(first, second)), o)
	if err != nil && !errors.Is(err, parse.ErrEmpty) {
		return cmp.Or(errors.Unwrap(err), err)
	}
	if p.table, p.checksum = (*table.Table)(ds), fmt.Sprintf("%08x%08x", first.Sum32(), second.Sum32()); ds == nil {
		return nil
	}
	if size := int64(ds.Rows()) * int64(p.table.RowBytes()); p.table.Memory() != nil {
		held.charge(p, size, 0)
	} else {
		held.charge(p, 0, size)
	}
	return nil
}

// encoded returns the shard's rows under a task's encoding.
func (p *parsed) encoded(ctx context.Context, t *task) (rows.Source, error) {
	if p.src != nil && p.labelled == t.Labelled && bytes.Equal(p.encoding, t.Encoding) {
		return p.src, nil
	}
	p.src = nil
	src, err := t.encoding.Apply(ctx, p.table, t.Labelled)
	if err != nil {
		return nil, err
	}
	if p.table.Memory() != nil {
		shape, raw := src.Shape(), int64(p.table.Rows())*int64(p.table.RowBytes())
		size := 8 * int64(shape.Rows) * int64(shape.Cols)
		if shape.Sparse {
			size = 12 * int64(shape.Nonzeros)
		}
		if held.charge(p, raw, 0); size > held.room(t.reading) {
			return src, nil
		}
		held.charge(p, raw+size, 0)
	}
	p.src, p.encoding, p.labelled = src, t.Encoding, t.Labelled
	return src, nil
}

// release frees the rows. The shard can be read again.
func (p *parsed) release() {
	if p.table != nil {
		_ = p.table.Close() // the cache file has no name, or is being given up
	}
	p.table, p.src, p.checksum = nil, nil, ""
	held.charge(p, 0, 0)
}
