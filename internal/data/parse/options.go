package parse

import (
	"errors"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

// A setting names a field of Options in a message.
type setting = advice.Setting

// Limits on input. The manual states them.
const (
	maxLine    = 32 << 20  // bytes in a row
	maxColumns = 1_000_000 // in a delimited or Parquet file
	maxLevels  = 1_000_000 // different values of a category
	maxIndex   = 1 << 26   // of a LIBSVM feature
)

// Header says whether a file's first row names its columns.
type Header uint8

// The choices of Header.
const (
	DetectHeader Header = iota
	WithHeader
	NoHeader
)

// Format is the syntax of a text file.
type Format uint8

// The choices of Format.
const (
	DetectFormat Format = iota
	Delimited
	LIBSVM
)

// Options are described at data.Options.
type Options struct {
	Target, Weights, Offset, Cluster  string
	Features, Ignore                  []string
	Categorical, Numeric, Dates, Text []string
	TFIDF                             bool

	Format    Format
	Separator rune
	Header    Header
	Decimal   rune
	DateOrder table.DateOrder
	NoQuotes  bool

	MaxMemory int64
	TempDir   string
	Schema    *table.Schema

	partSize int64 // lets tests cut small files into many parts
}

func (o *Options) check() error {
	switch s := o.Separator; {
	case s < 0 || s > '~' || s == '"' || s == '\n' || s == '\r' || s == '.' || s == '-' || s == '+' ||
		s >= '0' && s <= '9' || s|0x20 >= 'a' && s|0x20 <= 'z':
		return advice.Errorf("%q cannot be the %s: it must be an ASCII sign that is no part of a number, a quote or a line end", s, setting("Separator"))
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return advice.Errorf("the %s mark is %q, and must be '.' or ','", setting("Decimal"), o.Decimal)
	case o.MaxMemory < 0:
		return advice.Errorf("%s is negative", setting("MaxMemory"))
	case o.Format > LIBSVM || o.Header > NoHeader || o.DateOrder > table.MonthFirst:
		return errors.New("one of Format, Header and DateOrder is not among its constants")
	}
	return nil
}
