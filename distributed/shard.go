package distributed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"golang.org/x/sync/semaphore"

	"github.com/expit-go/expit/data"
	_ "github.com/expit-go/expit/data/parquet" // so that every worker reads Parquet
	"github.com/expit-go/expit/internal/data/parse"
	"github.com/expit-go/expit/internal/data/table"
)

// maxOpenShards is how many shards a process works on together. Each uses all
// cores, so more than one only serves to hide the wait for the file system.
const maxOpenShards = 4

var (
	openShards = semaphore.NewWeighted(maxOpenShards)
	errChanged = errors.New("the file has changed since the data set was opened")
)

// A shard is one file.
type shard struct {
	Number      int
	Path        string
	Partitions  []parse.Partition
	Checksum    string // empty until the file has been read
	First, Rows int    // among the rows of all shards
}

// use parses the shard, and calls do with its checksum and its rows, which are nil if it has none.
func (s shard) use(ctx context.Context, o data.Options, do func(checksum string, rows *table.Table) error) error {
	if err := openShards.Acquire(ctx, 1); err != nil {
		return err
	}
	defer openShards.Release(1)
	o.MaxMemory = max(cmp.Or(o.MaxMemory, parse.DefaultMemory())/maxOpenShards, 1)
	ds, checksum, err := s.read(ctx, o)
	if err != nil {
		return err
	}
	if ds != nil {
		defer ds.Close()
	}
	if s.Checksum != "" && s.Checksum != checksum {
		return errChanged
	}
	return do(checksum, (*table.Table)(ds))
}

func (s shard) read(ctx context.Context, o data.Options) (ds *data.Dataset, checksum string, err error) {
	fs, err := filesystem.New(ctx, s.Path)
	if err != nil {
		return nil, "", err
	}
	defer fs.Close()
	file, err := fs.OpenRead(ctx, s.Path)
	if err != nil {
		return nil, "", storageFailure(err)
	}
	defer file.Close()
	// Two checksums of 32 bits, both of which the processor computes, make one of 64.
	first, second := crc32.NewIEEE(), crc32.New(crc32.MakeTable(crc32.Castagnoli))
	source := &storageReader{ctx: ctx, file: file}
	ds, err = data.Read(parse.Shard{Reader: io.TeeReader(source, io.MultiWriter(first, second)), Partitions: s.Partitions}, o)
	switch {
	case source.failure != nil: // whatever the parser made of it
		if ds != nil {
			_ = ds.Close()
		}
		return nil, "", source.failure
	case err != nil && !errors.Is(err, parse.ErrEmpty):
		return nil, "", cmp.Or(errors.Unwrap(err), err)
	}
	return ds, fmt.Sprintf("%08x%08x", first.Sum32(), second.Sum32()), nil
}

// A storageReader tells a failure of the file system from one of the file's content, and stops when its context ends.
type storageReader struct {
	ctx     context.Context
	file    io.Reader
	failure error
}

func (r *storageReader) Read(p []byte) (n int, err error) {
	if err = r.ctx.Err(); err == nil {
		n, err = r.file.Read(p)
	}
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection, not the file's end
		r.failure = storageFailure(err)
	}
	return n, err
}
