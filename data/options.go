package data

import (
	"cmp"
	"slices"

	"github.com/expit-go/expit/internal/data/parse"
	"github.com/expit-go/expit/internal/data/table"
)

// Options say how to read a file. With the zero value every column is a feature,
// and the layout and the columns' kinds are found from the file.
//
// A column is given by its name, in which case, spaces and underscores do not
// matter, or by its number from 1.
type Options struct {
	// Target is the column to predict. A LIBSVM file needs none.
	Target string
	// Targets replaces Target with several columns that one f predicts together. Each holds numbers, or yes and no.
	Targets []string
	// Weights is a column of row weights, and Offset one that is added to each row's score.
	Weights, Offset string
	// Exposure, in place of Offset, is a column whose logarithm is the offset, such as the years in which
	// a policy's claims were counted. Under a log link the mean is in proportion to it.
	Exposure string
	// Trials is a column of trials, of which the target counts the successes. The rows then
	// have the share of successes as their target and the trials as their weight, for losses.Binomial.
	Trials string
	// Cluster is a column of labels or numbers that puts the rows in clusters, as
	// Dataset.WithClusters does. It is no feature, and is not read under a Schema.
	Cluster string
	// Features, unless empty, are the only other columns to read. Those in Ignore are not read.
	Features, Ignore []string

	// These set the kind of the columns they list. Text is free text, which is never detected.
	Categorical, Numeric, Dates, Text []string
	// TFIDF encodes the Text columns by tf-idf in place of word counts.
	TFIDF bool

	// Format, Separator, Header, Decimal and DateOrder are detected where they are zero.
	Format Format
	// Separator stands between cells. A space means any run of spaces and tabs.
	Separator rune
	Header    Header
	// Decimal is the decimal mark, '.' or ','. The other may stand between thousands.
	Decimal   rune
	DateOrder DateOrder
	// NoQuotes reads quotes as ordinary text.
	NoQuotes bool

	// Encoding names the encoding of a text file that is neither UTF-8 nor UTF-16 with a
	// byte-order mark, such as "windows-1252" or "shift_jis".
	Encoding string
	// FirstYear starts the hundred years in which two-digit years lie. With 1930,
	// 30 is 1930 and 29 is 2029. Where it is zero, each column's years decide.
	FirstYear int

	// Missing lists further ways to write a missing cell, such as "-999" or "refused",
	// in any column but free text. A model remembers them.
	Missing []string
	// SkipRows lists rows of each text file to pass over, as a spreadsheet numbers them:
	// from 1, with the header and empty rows.
	SkipRows []int
	// DropUnlabelled leaves out the rows whose target is missing, and counts them in a note.
	DropUnlabelled bool

	// MaxMemory is the memory, in bytes, for a data set and the encoded copy that a
	// fit may make. A set that needs more than half of it is kept in a temporary
	// file, and a copy that does is made anew in each pass, a block at a time.
	// Zero means half of the container's or the machine's memory.
	MaxMemory int64
	// TempDir is the folder for temporary files. Empty means the system's.
	TempDir string

	// Schema, from a model or its training set, reads a file for testing or
	// prediction as the training file was read. It takes the place of the options
	// that choose columns and kinds. The target and the weights may be absent, and
	// columns that the schema does not have are not read. Weights that are there
	// are read, unless Ignore has the name that Schema.Weights gives.
	Schema *Schema
	// Extra names numeric columns to read beside those of Schema, such as one of costs.
	Extra []string
}

// Format is the syntax of a text file. Parquet, gzip and bzip2 are known by their first bytes.
type Format uint8

// The formats.
const (
	DetectFormat = Format(parse.DetectFormat)
	CSV          = Format(parse.Delimited) // cells between separators of any kind
	LIBSVM       = Format(parse.LIBSVM)    // label index:value ...
)

// Header says whether a table's first row names its columns.
type Header uint8

// The choices of Header.
const (
	DetectHeader = Header(parse.DetectHeader)
	WithHeader   = Header(parse.WithHeader)
	NoHeader     = Header(parse.NoHeader)
)

// DateOrder says how to read a date such as 01/02/2024.
type DateOrder uint8

// The orders. DetectOrder goes by the column's other dates, and fails if they do not tell.
const (
	DetectOrder = DateOrder(table.AnyOrder)
	DayFirst    = DateOrder(table.DayFirst)
	MonthFirst  = DateOrder(table.MonthFirst)
)

func (o Options) internal() parse.Options {
	if len(o.Targets) == 1 && o.Target == "" {
		o.Target, o.Targets = o.Targets[0], nil
	}
	return parse.Options{
		Target: o.Target, Targets: o.Targets, Weights: o.Weights, Trials: o.Trials, Offset: cmp.Or(o.Offset, o.Exposure), Cluster: o.Cluster,
		Exposure: o.Exposure, Features: o.Features, Ignore: o.Ignore,
		Categorical: o.Categorical, Numeric: o.Numeric, Dates: o.Dates, Text: o.Text, TFIDF: o.TFIDF,
		Format: parse.Format(o.Format), Separator: o.Separator, Header: parse.Header(o.Header),
		Decimal: o.Decimal, DateOrder: table.DateOrder(o.DateOrder), NoQuotes: o.NoQuotes,
		Encoding: o.Encoding, FirstYear: o.FirstYear, Missing: o.Missing, SkipRows: o.SkipRows, DropUnlabelled: o.DropUnlabelled,
		MaxMemory: o.MaxMemory, TempDir: o.TempDir, Schema: o.schema(),
	}
}

// schema returns Schema as Ignore and Extra amend it, or nil.
func (o Options) schema() *table.Schema {
	if o.Schema == nil {
		return nil
	}
	s := *o.Schema.open()
	if slices.Contains(o.Ignore, s.WeightName) {
		s.WeightName = ""
	}
	for _, name := range o.Extra {
		columns := make([]table.Column, s.Width, s.Width+1)
		for j := range columns {
			columns[j] = s.Column(j)
		}
		if !slices.ContainsFunc(columns, func(c table.Column) bool { return c.Name == name }) {
			s.Width, s.Columns = s.Width+1, append(columns, table.Column{Name: name, Declared: true})
		}
	}
	return &s
}
