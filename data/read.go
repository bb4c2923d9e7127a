package data

import (
	"context"
	"io"

	"github.com/expit-go/expit/internal/data/parse"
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

// Read is ReadFile for the bytes of r. A long input is copied to a temporary file
// while it is parsed.
func Read(r io.Reader, o Options) (*Dataset, error) {
	return wrap(parse.Stream(context.Background(), r, o.internal()))
}
