package encode

import (
	"slices"
	"sort"

	"github.com/expit-go/expit/internal/data/table"
)

// A Task says what the target means.
type Task uint8

// The tasks.
const (
	Classify Task = iota
	Regress
	Unsupervised
)

// A Policy says how a level that was not in the training rows is encoded.
type Policy uint8

// The policies. Under either, such a row is flagged Unseen.
const (
	// Neutral sets the column's indicators to zero or, where zeros would mean the
	// first level, to their training averages.
	Neutral Policy = iota
	// Refuse makes it an error.
	Refuse
)

// Options choose an encoding.
type Options struct {
	Task Task
	// Positive names the class, of two, to put last.
	Positive string
	// Several allows several targets.
	Several bool
	// Ordered puts the classes in Order, or if that is nil, asks that they be numbers.
	Ordered bool
	Order   []string
	// DropFirst leaves out the indicator of each category's first level.
	DropFirst bool
	// Earlier, unless nil, is an encoding to extend in place of learning one.
	Earlier *Encoding
	Needs
	// Baselines names, by column, the level to put first.
	Baselines map[string]string
	// SkipMissing suits naive Bayes. A category keeps every level, and one that is
	// missing or unseen is all zeros, with no gap indicator. Other inputs are as
	// ever: their gap indicators tell the model which cells to skip.
	SkipMissing bool
	Unseen      Policy
	// KeepConstant keeps numeric columns that do not vary.
	KeepConstant bool
	// Dense keeps a wide set of indicators dense. Text and sparse tables stay sparse.
	Dense bool
}

// Needs are what an f asks of x.
type Needs struct {
	// Lookups names the columns that are categories with an indicator for every level, whatever they look like.
	Lookups []string
	Bases   []Request
	// Claimed names the columns that have a term of their own, and so are kept from the rest of f.
	Claimed []string
}

// Add takes in more needs, and reports whether any was new.
func (n *Needs) Add(more Needs) bool {
	before := len(n.Lookups) + len(n.Bases) + len(n.Claimed)
	n.Lookups, n.Bases, n.Claimed = union(n.Lookups, more.Lookups), union(n.Bases, more.Bases), union(n.Claimed, more.Claimed)
	return len(n.Lookups)+len(n.Bases)+len(n.Claimed) > before
}

func union[T comparable](set, more []T) []T {
	for _, item := range more {
		if !slices.Contains(set, item) {
			set = append(slices.Clip(set), item)
		}
	}
	return set
}

// An Encoding is plain data, and must not change once in use. One that was
// decoded must pass Validate first.
type Encoding struct {
	Task   Task   `json:"task"`
	Target string `json:"target,omitempty"`
	// Classes are in the order of their numbers in Block.Y.
	Classes []string `json:"classes,omitempty"`

	// Columns is the width of the training table, of which Inputs are the columns
	// in use. If Inputs is nil, they are unnamed numbers.
	Columns int     `json:"columns"`
	Inputs  []Input `json:"inputs,omitempty"`
	// Positions, unless nil, lists in ascending order the few columns in use of a wide sparse table.
	Positions []int32 `json:"positions,omitempty"`
	// Means has, for each input, the value of a missing cell. If it is nil, that is 0.
	Means []float64 `json:"means,omitempty"`
	// Gaps lists, in ascending order, the inputs that have a gap indicator.
	Gaps  []int   `json:"gaps,omitempty"`
	Bases []Basis `json:"bases,omitempty"`
	// Sparse is set if x is given in compressed rows.
	Sparse bool   `json:"sparse,omitempty"`
	Unseen Policy `json:"unseen,omitempty"`

	// These are as in the training table's schema.
	Named      bool     `json:"named,omitempty"`
	Numbered   bool     `json:"numbered,omitempty"`
	Base       int      `json:"base,omitempty"`
	Fields     []string `json:"fields,omitempty"`
	WeightName string   `json:"weight_name,omitempty"`
	OffsetName string   `json:"offset_name,omitempty"`
	table.Reading
	// Rules is the edition of the rules by which raw cells are read: 0 in the first release.
	Rules int `json:"rules,omitempty"`

	// Learn also gives these, which are not stored.
	Weight       float64   `json:"-"` // of all rows
	ClassWeights []float64 `json:"-"`
	Notes        []string  `json:"-"`
	Claimed      []string  `json:"-"`

	layout *layout
}

// currentRules is the Rules of a new encoding.
const currentRules = 1

// An Input is a column in use.
type Input struct {
	Name     string     `json:"name"`
	Position int        `json:"position"` // in the training table
	Kind     table.Kind `json:"kind,omitempty"`

	// Levels are a category's levels or a text's words, in the order of x.
	Levels []string `json:"levels,omitempty"`
	// Shares is set if the first level has no indicator. It holds each level's
	// share of the training weight.
	Shares []float64 `json:"shares,omitempty"`
	// ExactCase is set if levels that differ by case alone are different levels.
	ExactCase bool `json:"exact_case,omitempty"`
	// IDF is set for tf-idf, and holds each word's inverse document frequency.
	IDF []float64 `json:"idf,omitempty"`
	// GapOnly is set for a numeric input that gives x nothing but its gap indicator.
	GapOnly bool `json:"gap_only,omitempty"`

	table.Notation
}

// Width is the number of the input's values in x, without its gap indicator.
func (in *Input) Width() int {
	switch {
	case in.GapOnly:
		return 0
	case in.numeric():
		return 1
	case in.Shares != nil:
		return len(in.Levels) - 1
	}
	return len(in.Levels)
}

// GapShare is the value of the input's gap indicator for an unseen level: the
// share of the training weight that Shares leaves over, or 0 if there are none.
func (in *Input) GapShare() float64 {
	if in.Shares == nil {
		return 0
	}
	rest := 1.0
	for _, share := range in.Shares {
		rest -= share
	}
	return max(rest, 0)
}

func (in *Input) numeric() bool { return in.Kind != table.Category && in.Kind != table.Text }

// NumInputs is the number of columns in use.
func (e *Encoding) NumInputs() int {
	switch {
	case e.Inputs != nil:
		return len(e.Inputs)
	case e.Positions != nil:
		return len(e.Positions)
	}
	return e.Columns
}

// position is the column of the training table that input k was.
func (e *Encoding) position(k int) int {
	switch {
	case e.Inputs != nil:
		return e.Inputs[k].Position
	case e.Positions != nil:
		return int(e.Positions[k])
	}
	return k
}

// inputAt returns the input for index j of a sparse row, if one takes it.
func (e *Encoding) inputAt(j int) (k int, ok bool) {
	if e.Positions == nil {
		return j, j < e.NumInputs()
	}
	at, ok := e.laid().indexed(e).inputs[int32(j)]
	return int(at), ok
}

// sparseWidth is the number of indices that a sparse row may have.
func (e *Encoding) sparseWidth() int {
	if e.Positions != nil {
		return e.Columns
	}
	return e.NumInputs()
}

// Input describes input k, whether or not Inputs is nil.
func (e *Encoding) Input(k int) Input {
	if e.Inputs == nil {
		return Input{Name: table.DefaultName(e.position(k), e.Numbered, e.Base), Position: e.position(k)}
	}
	return e.Inputs[k]
}

func (e *Encoding) kind(k int) table.Kind {
	if e.Inputs == nil {
		return table.Number
	}
	return e.Inputs[k].Kind
}

// Mean is the value that a missing cell of numeric input k takes.
func (e *Encoding) Mean(k int) float64 {
	if e.Means == nil {
		return 0
	}
	return e.Means[k]
}

// Start is the place in x of the first value of input k. Start(NumInputs()) is
// that of the first gap indicator.
func (e *Encoding) Start(k int) int { return e.laid().start(k) }

// Width is the length of x.
func (e *Encoding) Width() int { return e.laid().width }

// Plain reports whether x is the numeric inputs as they are, in a row where none is missing.
func (e *Encoding) Plain() bool { return e.laid().numeric && len(e.Gaps) == 0 && e.Bases == nil }

// MissingNumbers lists the numbers that stand for a missing cell.
func (e *Encoding) MissingNumbers() []float64 { return e.laid().missing.Numbers }

// TermKind says what a value of x stands for.
type TermKind uint8

// The kinds of term.
const (
	Numeric   TermKind = iota // a number or a date
	Indicator                 // of a level
	Boolean
	Missing // a gap indicator
	Word
	OfBasis
)

// A Term describes one value of x.
type Term struct {
	Name   string // such as age, famhist=Present, missing(age) or message:free
	Column string
	Level  string // or the word
	Input  int
	Kind   TermKind
}

// Term describes x[j].
func (e *Encoding) Term(j int) Term {
	l, n := e.laid(), e.NumInputs()
	if j >= l.bases[0] {
		return e.basisTerm(j)
	}
	if g := j - l.start(n); g >= 0 {
		name := e.Input(e.Gaps[g]).Name
		return Term{Name: "missing(" + name + ")", Column: name, Input: e.Gaps[g], Kind: Missing}
	}
	k := sort.Search(n, func(k int) bool { return l.start(k+1) > j })
	in := e.Input(k)
	t := Term{Name: in.Name, Column: in.Name, Input: k}
	switch in.Kind {
	case table.Boolean:
		t.Kind = Boolean
	case table.Category:
		t.Kind, t.Level = Indicator, in.Levels[len(in.Levels)-(l.start(k+1)-j)]
		t.Name += "=" + t.Level
	case table.Text:
		t.Kind, t.Level = Word, in.Levels[j-l.start(k)]
		t.Name += ":" + t.Level
	}
	return t
}

// Schema describes the inputs, so that a file can be read as the training file was.
func (e *Encoding) Schema() *table.Schema {
	s := &table.Schema{
		Width: e.NumInputs(), Named: e.Named, Numbered: e.Numbered, Base: e.Base, Fields: slices.Clone(e.Fields),
		Sparse: e.Sparse && e.Inputs == nil, WeightName: e.WeightName, OffsetName: e.OffsetName,
		Reading: e.Reading, FirstRules: e.Rules == 0,
	}
	if e.Inputs == nil {
		s.Width, s.Needed = e.Columns, e.Positions
	}
	for _, in := range e.Inputs {
		c := table.Column{Name: in.Name, Kind: in.Kind, Declared: true, Notation: in.Notation, TFIDF: in.IDF != nil}
		if in.Kind == table.Category {
			c.Levels = slices.Clone(in.Levels)
		}
		s.Columns = append(s.Columns, c)
	}
	if e.Task != Unsupervised {
		s.Target = &table.Target{Name: e.Target}
		if !allNumbers(e.Classes) {
			s.Target.Levels = slices.Clone(e.Classes)
		}
	}
	return s
}
