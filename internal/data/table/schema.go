package table

import (
	"strconv"

	"github.com/expit-go/expit/internal/advice"
)

// MaxSize is the most columns that a table can have, and the most rows that a
// chunk or a view can have.
const MaxSize = 1<<31 - 1

// Kind says what a column's cells mean. In every kind but Text, NaN is a missing cell.
type Kind uint8

// The kinds of column.
const (
	Number   Kind = iota
	Boolean       // 0 or 1
	Date          // days since 1970-01-01 UTC; a time of day is a fraction
	Category      // a position in Column.Levels
	Text          // the cell is 0 and the text is in Chunk.Text
)

var kindNames = [...]string{"number", "boolean", "date", "category", "text"}

func (k Kind) String() string {
	if int(k) < len(kindNames) {
		return kindNames[k]
	}
	return "kind " + strconv.Itoa(int(k))
}

// A Column describes one feature.
type Column struct {
	Name string
	Kind Kind
	// Levels are a category's different texts, in any order. They may differ by
	// case or padding alone: the encoding joins those. A boolean may give its
	// spellings of false and true here.
	Levels []string
	// Declared is set if the user chose the kind. Such a column is never taken for an identifier.
	Declared bool
	Notation
	// TFIDF asks for tf-idf in place of a text's word counts.
	TFIDF bool
}

// A Notation says how to read the cells of a column that have more than one meaning.
// A model keeps it, to read new rows as the training rows were read.
type Notation struct {
	// Order is how dates such as 03/04/2020 are spelled.
	Order DateOrder `json:"date_order,omitempty"`
	// FirstYear is as for ParseDate, and ShortYears is set if some year had two digits.
	FirstYear  int  `json:"first_year,omitempty"`
	ShortYears bool `json:"-"`
	// DecimalComma is set if numbers are written as 1,5.
	DecimalComma bool `json:"decimal_comma,omitempty"`
	// DashIsZero is set for a spreadsheet's Comma style, in which - is 0.
	DashIsZero bool `json:"dash_is_zero,omitempty"`
	// Clock is set if the numbers are times of day or durations, in seconds.
	Clock bool `json:"clock,omitempty"`
}

// A Reading says how a file was read, beyond its columns. A model keeps it too.
type Reading struct {
	// Missing holds the user's codes for a missing cell.
	Missing []string `json:"missing,omitempty"`
	// Targets is nil unless there are several, and then names them.
	Targets []string `json:"targets,omitempty"`
	// Trials is set if the weights are trials, and the file's target counts successes, which are read as shares.
	Trials bool `json:"trials,omitempty"`
	// Exposure is set if the offsets are the logarithms of their column.
	Exposure bool `json:"exposure,omitempty"`
	// Charset names the encoding of the text, if the user did.
	Charset string `json:"charset,omitempty"`
	// Captions holds a checksum of each row that the user had skipped above the data.
	Captions []uint32 `json:"captions,omitempty"`
}

// A Target describes the column to predict.
type Target struct {
	Name string
	// Levels is nil if every label is a number, and Chunk.Y then holds the numbers.
	// Otherwise Chunk.Y holds positions in Levels. NaN is a missing label.
	Levels []string
	// Spellings gives a number's text as the user first wrote it, such as "+1" or
	// "0.0". It need not be complete: a reader stops adding at MaxSpellings.
	Spellings map[float64]string
}

// MaxSpellings bounds Target.Spellings, so that a regression's targets stay cheap.
const MaxSpellings = 1024

// A Schema describes a table. The target, weights, offset and clusters are not among its columns.
type Schema struct {
	Width int
	// Columns has Width entries, or is nil for numbers named x1, x2 and so on.
	Columns []Column
	// Needed, unless nil, lists the few columns that a model of a wide sparse table uses.
	Needed []int32
	// Named is set if the names are the user's, and not made up for a file with no
	// header. Two tables are matched by name if both are Named, else by position.
	Named bool
	// Positional is set for tables from memory or LIBSVM: no numeric column is left out.
	Positional bool
	// Sparse is set if chunks are in CSR form. All columns are then numbers.
	Sparse bool
	// Numbered is set for LIBSVM, where the width is only the largest index seen.
	// Base is then the number that the file gives to column 0: 0 or 1.
	Numbered bool
	Base     int

	// Fields names every column of the file in order, the target and ignored ones too.
	Fields []string

	Reading
	// FirstRules is set in the schema of a model that the first release saved, and of rows read
	// with it. They go by that release's rules for words, years, dashes, durations and float32 levels.
	FirstRules bool
	// Dropped counts the rows that were left out for having no label.
	Dropped int

	Target *Target // nil if there is none
	// WeightName and OffsetName name the columns that gave Chunk.W and Chunk.Offset, if any did.
	WeightName, OffsetName string
	// Clusters is above every number in Chunk.Cluster, and is 0 if the rows have no
	// clusters. ClusterName names the column that gave them, if one did.
	Clusters    int
	ClusterName string
	// Notes tell the user what the reader decided.
	Notes []advice.Note
}

// Column describes column j.
func (s *Schema) Column(j int) Column {
	if s.Columns != nil {
		return s.Columns[j]
	}
	return Column{Name: DefaultName(j, s.Numbered, s.Base)}
}

// Kind is the kind of column j.
func (s *Schema) Kind(j int) Kind {
	if s.Columns != nil {
		return s.Columns[j].Kind
	}
	return Number
}

// DefaultName names column j: x1 is the first, unless a file numbers them itself.
func DefaultName(j int, numbered bool, base int) string {
	return string(AppendDefaultName(nil, j, numbered, base))
}

// AppendDefaultName appends DefaultName to b.
func AppendDefaultName(b []byte, j int, numbered bool, base int) []byte {
	if !numbered {
		base = 1
	}
	return strconv.AppendInt(append(b, 'x'), int64(j+base), 10)
}

// Sealed hides a schema's fields from users, who know it as data.Schema.
type Sealed struct{ schema *Schema }

// Seal returns nil for nil.
func Seal(s *Schema) *Sealed {
	if s == nil {
		return nil
	}
	return &Sealed{s}
}

// Open returns the schema, which must not be changed, or an empty one if there is none.
func (s *Sealed) Open() *Schema {
	if s == nil || s.schema == nil {
		return &Schema{}
	}
	return s.schema
}
