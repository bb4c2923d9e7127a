package parquet

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/expit-go/expit/internal/data/parse"
)

// Parquet has no types for durations and categories, and no index. Arrow and pandas
// say which columns are those under keys of their own in the footer.

// annotate adds to the fields what the footer says of them.
func (f *file) annotate() error {
	byName := make(map[string]*parse.Field, len(f.fields))
	for j := range f.fields {
		byName[f.fields[j].Name] = &f.fields[j]
	}
	if text, ok := f.Lookup("ARROW:schema"); ok {
		if err := annotateFromArrow(byName, text); err != nil {
			return fmt.Errorf("its Arrow schema: %w", err)
		}
	}
	if text, ok := f.Lookup("pandas"); ok {
		annotateFromPandas(byName, text)
	}
	return nil
}

func annotateFromPandas(fields map[string]*parse.Field, text string) {
	var frame struct {
		Index   []any `json:"index_columns"` // names of fields, or ranges
		Columns []struct {
			Name  any
			Field string `json:"field_name"`
			Type  string `json:"pandas_type"`
		}
	}
	if json.Unmarshal([]byte(text), &frame) != nil {
		return // Python writes NaN in JSON, and the columns can be read without it
	}
	for _, c := range frame.Columns {
		if f := fields[c.Field]; f != nil {
			unnamed := c.Name == nil || c.Name == "__null_dask_index__"
			f.Index = unnamed && slices.Contains(frame.Index, any(c.Field))
			f.Categorical = f.Categorical || c.Type == "categorical"
		}
	}
}

// The slots of the tables in Arrow's Message.fbs and Schema.fbs, as offsets in a vtable.
const (
	messageHeader = 8
	schemaFields  = 6

	fieldName       = 4
	fieldTypeKind   = 8
	fieldType       = 10
	fieldDictionary = 12
	fieldChildren   = 14

	durationUnit = 4
)

// Members of Arrow's union Type, and of its enum TimeUnit.
const (
	structType   = 13
	durationType = 18

	milliseconds = 1
)

var ticksPerSecond = [...]float64{1, 1e3, 1e6, 1e9}

// An arrowTable is a table of a flatbuffer. Reading a damaged one panics.
type arrowTable struct{ *flatbuffers.Table }

func (t arrowTable) slot(slot flatbuffers.VOffsetT) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slot))
}

func (t arrowTable) at(position flatbuffers.UOffsetT) arrowTable {
	return arrowTable{&flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(position)}}
}

func annotateFromArrow(fields map[string]*parse.Field, text string) error {
	message, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return err
	}
	if flatbuffers.GetInt32(message) == -1 { // a marker since Arrow 0.15, before the length
		message = message[4:]
	}
	root := arrowTable{&flatbuffers.Table{Bytes: message[4:]}}.at(0)
	left := len(message) // bounds the walk, since damaged offsets may go round
	var walk func(parent arrowTable, slot flatbuffers.VOffsetT, prefix string)
	walk = func(parent arrowTable, slot flatbuffers.VOffsetT, prefix string) {
		list := parent.slot(slot)
		for k := 0; list != 0 && left >= 0 && k < parent.VectorLen(list); k++ {
			field, name := parent.at(parent.Vector(list)+flatbuffers.UOffsetT(4*k)), prefix
			if at := field.slot(fieldName); at != 0 {
				name += field.String(field.Pos + at)
			}
			left--
			switch f, kind := fields[name], field.GetByteSlot(fieldTypeKind, 0); {
			case kind == structType && len(name) < 1<<12:
				walk(field, fieldChildren, name+".")
			case f == nil:
			case field.slot(fieldDictionary) != 0:
				f.Categorical = true
			case kind == durationType && f.Whole:
				unit := field.at(field.Pos+field.slot(fieldType)).GetInt16Slot(durationUnit, milliseconds)
				f.Clock, f.Ticks = true, ticksPerSecond[unit]
			}
		}
	}
	walk(root.at(root.Pos+root.slot(messageHeader)), schemaFields, "")
	if left < 0 {
		return errors.New("it has more fields than bytes")
	}
	return nil
}

// checkFooter walks the footer with a decoder that skips its lists and strings,
// since parquet-go allocates whatever length they state.
func checkFooter(r io.ReaderAt, size int64) error {
	var tail [8]byte
	if _, err := r.ReadAt(tail[:], max(0, size-8)); err != nil {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if string(tail[4:]) == "PARE" {
		return errEncrypted
	}
	if string(tail[4:]) != "PAR1" || length > size-8 {
		return errors.New("it has no footer")
	}
	footer := bufio.NewReader(io.NewSectionReader(r, size-8-length, length))
	var metadata struct {
		Version    int32     `thrift:"1,required"`
		Encryption *struct{} `thrift:"8,optional"`
	}
	err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(footer)).Decode(&metadata)
	if err == nil && metadata.Encryption != nil {
		return errEncrypted
	}
	return err
}
