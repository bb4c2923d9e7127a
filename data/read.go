package data

import (
	"context"
	"io"

	"github.com/expit-go/expit/internal/data/parse"
	"github.com/expit-go/expit/internal/data/table"
)

// ReadFile reads a CSV, TSV or LIBSVM file, which gzip or bzip2 may have packed. It
// reads Parquet too if package data/parquet is imported. The path "-" is standard input.
// A folder, or a pattern such as parts/*.csv, stands for its files, and folders named
// key=value give their rows a column.
//
// No row is dropped without a note, and what is ambiguous is an error that names
// the line and the option that settles it.
func ReadFile(path string, o Options) (*Dataset, error) {
	return ReadFiles(context.Background(), []string{path}, o)
}

// ReadFiles reads the rows of several files, in order, as one set. The first file
// gives the columns. They are found in the others by name or, with no header, by position.
func ReadFiles(ctx context.Context, paths []string, o Options) (*Dataset, error) {
	return wrap(parse.Files(ctx, paths, o.internal()))
}

// ReadBatches calls visit with the rows that ReadFiles would give under o.Schema, which must be set.
// Text from a pipe, such as standard input, comes in batches as it arrives, so that a slow
// producer is answered at once. Anything else is one batch.
//
// A batch is closed when visit returns. It may have notes and no rows. If later rows show that
// a cell such as 1,234 or 01/02/2024 was misread, the error names the option that settles it.
func ReadBatches(ctx context.Context, paths []string, o Options, visit func(*Dataset) error) error {
	var stopped error
	err := parse.Batches(ctx, paths, o.internal(), func(t *table.Table) error {
		stopped = visit((*Dataset)(t))
		return stopped
	})
	if stopped != nil {
		return stopped
	}
	_, err = wrap(nil, err)
	return err
}

// Read is ReadFile for the bytes of r. A long input is copied to a temporary file
// while it is parsed.
func Read(r io.Reader, o Options) (*Dataset, error) {
	return wrap(parse.Stream(context.Background(), r, o.internal()))
}
