// Package structure reads a Go struct as a row: which fields are columns, what they are called, and
// what they hold. Types are looked at once, so that reading a cell needs no reflection.
package structure

import (
	"math"
	"reflect"
	"strconv"
	"time"
	"unsafe"

	"github.com/expit-go/expit/internal/data/table"
)

// A Kind says what a field holds, behind any pointers and nullable types.
type Kind uint8

// The kinds of field.
const (
	Unreadable Kind = iota
	Float
	Integer
	Duration
	Bool
	Time
	String
)

// A Field is a column of a struct. Its methods take the struct's address.
type Field struct {
	Name string // of the column
	Path string // in Go, such as Address.City
	Type reflect.Type
	Kind Kind

	alias  string // another name that it answers to
	depth  int    // of embedding
	stored reflect.Kind
	// The value lies at offset from where the steps lead.
	steps  []step
	offset uintptr
}

// A step follows the pointer at an offset or, if it is a flag, tests the bool there and stays.
type step struct {
	offset uintptr
	flag   bool
}

// locate returns the value's address, or nil if it is missing.
func (f *Field) locate(p unsafe.Pointer) unsafe.Pointer {
	for _, s := range f.steps {
		at := unsafe.Add(p, s.offset)
		if !s.flag {
			p = *(*unsafe.Pointer)(at)
		}
		if p == nil || s.flag && !*(*bool)(at) {
			return nil
		}
	}
	return unsafe.Add(p, f.offset)
}

// Float64Offset returns the place in the struct of a plain float64.
func (f *Field) Float64Offset() (offset uintptr, ok bool) {
	return f.offset, f.stored == reflect.Float64 && f.steps == nil
}

// Single reports whether the value is a float32.
func (f *Field) Single() bool { return f.stored == reflect.Float32 }

// Number reads any kind but String. A bool is 0 or 1, a time is days since 1970, and a duration
// is seconds. A missing value, which the zero time is too, is NaN.
func (f *Field) Number(p unsafe.Pointer) float64 {
	if p = f.locate(p); p == nil {
		return math.NaN()
	}
	switch f.stored {
	case reflect.Float64:
		return *(*float64)(p)
	case reflect.Float32:
		return float64(*(*float32)(p))
	case reflect.Int:
		return float64(*(*int)(p))
	case reflect.Int8:
		return float64(*(*int8)(p))
	case reflect.Int16:
		return float64(*(*int16)(p))
	case reflect.Int32:
		return float64(*(*int32)(p))
	case reflect.Int64:
		if f.Kind == Duration {
			return (*time.Duration)(p).Seconds()
		}
		return float64(*(*int64)(p))
	case reflect.Uint:
		return float64(*(*uint)(p))
	case reflect.Bool, reflect.Uint8:
		return float64(*(*uint8)(p))
	case reflect.Uint16:
		return float64(*(*uint16)(p))
	case reflect.Uint32:
		return float64(*(*uint32)(p))
	case reflect.Uint64:
		return float64(*(*uint64)(p))
	}
	if t := *(*time.Time)(p); !t.IsZero() {
		return table.Days(t)
	}
	return math.NaN()
}

// Text reads a String. A missing one is empty.
func (f *Field) Text(p unsafe.Pointer) string {
	if p = f.locate(p); p == nil {
		return ""
	}
	return *(*string)(p)
}

// AppendDigits spells an Integer, which as a code may be too long for a float64. A missing one has none.
func (f *Field) AppendDigits(b []byte, p unsafe.Pointer) []byte {
	switch at := f.locate(p); {
	case at == nil:
		return b
	case f.stored == reflect.Int:
		return strconv.AppendInt(b, int64(*(*int)(at)), 10)
	case f.stored == reflect.Int64:
		return strconv.AppendInt(b, *(*int64)(at), 10)
	case f.stored == reflect.Uint:
		return strconv.AppendUint(b, uint64(*(*uint)(at)), 10)
	case f.stored == reflect.Uint64:
		return strconv.AppendUint(b, *(*uint64)(at), 10)
	}
	return strconv.AppendInt(b, int64(f.Number(p)), 10)
}
