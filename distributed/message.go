package distributed

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

// An operation is what a pass asks of each shard.
type operation int

const (
	describeShard operation = iota
	sumRows
	sampleRows
)

// A request is what every worker needs for one pass.
type request struct {
	Operation operation
	Options   options

	Encoding []byte
	Labelled bool
	Shape    rows.Shape

	Program []byte
	Args    [][]float64

	Draws int
	Seed  uint64
}

// options are data.Options that can travel: gob refuses a type as opaque as data.Schema.
type options struct {
	Plain  []byte // all but the schema, as JSON
	Schema *table.Schema
}

func packOptions(o data.Options) (packed options, err error) {
	if o.Schema != nil {
		packed.Schema, o.Schema = (*table.Sealed)(o.Schema).Open(), nil
	}
	packed.Plain, err = json.Marshal(o)
	return packed, err
}

func (packed options) unpack() (o data.Options, err error) {
	err = json.Unmarshal(packed.Plain, &o)
	o.Schema = (*data.Schema)(table.Seal(packed.Schema))
	return o, err
}

// A tally is the answer of some shards.
type tally struct {
	Shards int
	Sums   []float64
	Parts  []part // what cannot be merged in any order
	// Failure is the error of Failed, the first shard with one that a retry would not mend.
	// As data it reaches the user at once, and without the runner's stack traces.
	Failure string
	Failed  int
}

// A part is one shard's statistics, which are nil if it has no rows, or its share of a sample.
type part struct {
	Shard    int
	Checksum string
	Stats    *table.Stats
	Sample   *rows.Block
}

func pack[T request | tally](message T) ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(message)
	return b.Bytes(), err
}

func unpack[T request | tally](b []byte) (message T, err error) {
	err = gob.NewDecoder(bytes.NewReader(b)).Decode(&message)
	return message, err
}

func store[T request | tally](ctx context.Context, path string, message T) error {
	b, err := pack(message)
	if err != nil {
		return err
	}
	fs, err := filesystem.New(ctx, path)
	if err != nil {
		return err
	}
	defer fs.Close()
	_, err = withRetries(ctx, func() (struct{}, error) { return struct{}{}, storageFailure(filesystem.Write(ctx, fs, path, b)) })
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func load[T request | tally](ctx context.Context, path string) (message T, err error) {
	fs, err := filesystem.New(ctx, path)
	if err != nil {
		return message, err
	}
	defer fs.Close()
	b, err := withRetries(ctx, func() ([]byte, error) {
		b, err := filesystem.Read(ctx, fs, path)
		return b, storageFailure(err)
	})
	if err != nil {
		return message, err
	}
	return unpack[T](b)
}

// remove deletes what it can of some files in one folder. A failed pass has not written them all.
func remove(ctx context.Context, paths ...string) {
	fs, err := filesystem.New(ctx, paths[0])
	if err != nil {
		return
	}
	defer fs.Close()
	if remover, ok := fs.(filesystem.Remover); ok {
		for _, path := range paths {
			_ = remover.Remove(ctx, path)
		}
	}
}
