package parse

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/expit-go/expit/internal/data/structure"
	"github.com/expit-go/expit/internal/data/table"
)

// Structs reads a table from so many structs of type t, each of whose addresses row gives.
func Structs(ctx context.Context, t reflect.Type, rows int, row func(i int) unsafe.Pointer, o Options) (*table.Table, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	fields, err := structure.Fields(t)
	if err != nil {
		return nil, err
	}
	if len(fields) == 0 {
		return nil, fmt.Errorf("%v has no exported fields", t)
	}
	if err := nameAsIn(o.Schema, fields); err != nil {
		return nil, err
	}
	s, err := columnSheet(&input{name: t.String()}, structFile{fields, rows, row}, &o)
	if err != nil {
		return nil, err
	}
	return readSheets(ctx, []*sheet{s}, &o)
}

// nameAsIn gives fields the names of the columns that they answer to, if there is a schema.
func nameAsIn(s *table.Schema, fields []structure.Field) error {
	if s == nil {
		return nil
	}
	names := append([]string{s.WeightName, s.OffsetName}, s.Targets...)
	if s.Target != nil && s.Targets == nil {
		names = append(names, s.Target.Name)
	}
	for _, c := range s.Columns {
		names = append(names, c.Name)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	matched, err := structure.Match(fields, names)
	for k, f := range matched {
		if f != nil {
			f.Name = names[k]
		}
	}
	return err
}

// A structFile is structs as a ColumnFile.
type structFile struct {
	fields []structure.Field
	rows   int
	row    func(i int) unsafe.Pointer
}

func (s structFile) Rows() int64 { return int64(s.rows) }

func (s structFile) Fields() []Field {
	fields := make([]Field, len(s.fields))
	for j, f := range s.fields {
		fields[j] = Field{Name: f.Name, Whole: f.Kind == structure.Integer, Single: f.Single(), Clock: f.Kind == structure.Duration}
		switch f.Kind {
		case structure.Bool:
			fields[j].Kind = table.Boolean
		case structure.Time:
			fields[j].Kind = table.Date
		case structure.String:
			fields[j].Kind = table.Category
		case structure.Unreadable:
			fields[j].Unreadable = f.Type.String()
		}
	}
	return fields
}

func (s structFile) Column(j int, asText bool) Cursor {
	return &structCursor{field: &s.fields[j], row: s.row, asText: asText}
}

type structCursor struct {
	field  *structure.Field
	row    func(i int) unsafe.Pointer
	asText bool
	next   int
}

func (c *structCursor) Read(n int, numbers []float64, texts []string) error {
	var digits []byte
	for i := range n {
		switch p := c.row(c.next + i); {
		case !c.asText:
			numbers[i] = c.field.Number(p)
		case c.field.Kind == structure.String:
			texts[i] = c.field.Text(p)
		default:
			digits = c.field.AppendDigits(digits[:0], p)
			texts[i] = string(digits)
		}
	}
	c.next += n
	return nil
}

func (*structCursor) Close() {}
