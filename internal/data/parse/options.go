package parse

import (
	"errors"
	"slices"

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
	Targets, Features, Ignore         []string
	Categorical, Numeric, Dates, Text []string
	TFIDF                             bool
	Trials                            string
	Exposure                          string // if set, it is Offset too

	Format    Format
	Separator rune
	Header    Header
	Decimal   rune
	DateOrder table.DateOrder
	NoQuotes  bool
	Encoding  string
	FirstYear int

	Missing        []string
	SkipRows       []int
	DropUnlabelled bool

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
	case o.FirstYear != 0 && (o.FirstYear < 1000 || o.FirstYear > 9900):
		return advice.Errorf("%s is %d, and must be a year such as 1930", setting("FirstYear"), o.FirstYear)
	case len(o.SkipRows) > 0 && slices.Min(o.SkipRows) < 1:
		return advice.Errorf("%s lists row %d, but rows count from 1", setting("SkipRows"), slices.Min(o.SkipRows))
	case o.Trials != "" && o.Weights != "":
		return advice.Errorf("%s and %s cannot both be set: the trials are a row's weight", setting("Trials"), setting("Weights"))
	case o.Exposure != "" && o.Exposure != o.Offset:
		return advice.Errorf("%s and %s cannot both be set: the logarithm of the exposure is a row's offset", setting("Exposure"), setting("Offset"))
	case o.Schema != nil && o.Offset != "" && (o.Exposure != "") != o.Schema.Exposure:
		return advice.Errorf("of %s and %s, the one that is set is not the one that the training file was read with", setting("Exposure"), setting("Offset"))
	case len(o.Targets) > 0 && o.Target+o.Trials != "", slices.Contains(o.Targets, ""):
		return advice.Errorf("%s must name columns, and stands in place of %s and %s", setting("Targets"), setting("Target"), setting("Trials"))
	case o.MaxMemory < 0:
		return advice.Errorf("%s is negative", setting("MaxMemory"))
	case o.Format > LIBSVM || o.Header > NoHeader || o.DateOrder > table.MonthFirst:
		return errors.New("one of Format, Header and DateOrder is not among its constants")
	}
	return nil
}

// earlier is how the schema's file was read, if there is a schema.
func (o *Options) earlier() table.Reading {
	if o.Schema == nil {
		return table.Reading{}
	}
	return o.Schema.Reading
}

func (o *Options) firstRules() bool { return o.Schema != nil && o.Schema.FirstRules }

// names reports whether the options or their schema ask for a column.
func (o *Options) names(column string) bool {
	wanted := slices.Concat([]string{o.Target, o.Weights, o.Trials, o.Offset, o.Cluster}, o.Targets, o.Features, o.Ignore, o.Categorical, o.Numeric, o.Dates, o.Text)
	if s := o.Schema; s != nil {
		wanted = append(wanted, s.Fields...)
		for _, c := range s.Columns {
			wanted = append(wanted, c.Name)
		}
	}
	return newIndex(wanted).byName(column) != absent
}
