package structure

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Fields lists the exported fields of a struct, with those of embedded structs in their place. A field is
// named by its expit tag, its json tag or its own name, and "-" leaves it out. It hides deeper ones of its name.
func Fields(t reflect.Type) ([]Field, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%v is not a struct", t)
	}
	all := Field{}.members(t, nil)
	shallowest := map[string]int{}
	for _, f := range all {
		if depth, ok := shallowest[f.Name]; !ok || f.depth < depth {
			shallowest[f.Name] = f.depth
		}
	}
	return slices.DeleteFunc(all, func(f Field) bool { return f.depth > shallowest[f.Name] }), nil
}

// members lists the fields of a struct that lies where outer leads, inside the enclosing ones.
func (outer Field) members(t reflect.Type, enclosing []reflect.Type) (fields []Field) {
	if slices.Contains(enclosing, t) {
		return nil
	}
	for i := range t.NumField() {
		member := t.Field(i)
		own, _, _ := strings.Cut(member.Tag.Get("expit"), ",")
		json, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		f := Field{
			Name: cmp.Or(own, json, member.Name), alias: cmp.Or(own, member.Name), Path: outer.Path + member.Name, Type: member.Type,
			depth: outer.depth + 1, steps: outer.steps, offset: outer.offset + member.Offset,
		}
		inner := f.follow(member.Type)
		switch {
		case f.Name == "-":
		case member.Anonymous && inner.Kind() == reflect.Struct && !isTime(inner) && inner.PkgPath() != "database/sql":
			f.Path += "."
			fields = append(fields, f.members(inner, append(enclosing, t))...)
		case member.IsExported():
			f.unwrap(inner)
			fields = append(fields, f)
		}
	}
	return fields
}

// mostSteps ends the search for a value in a type that points to itself.
const mostSteps = 32

// follow steps through pointers, and returns the type that they lead to.
func (f *Field) follow(t reflect.Type) reflect.Type {
	for ; t.Kind() == reflect.Pointer && len(f.steps) < mostSteps; t = t.Elem() {
		f.steps, f.offset = append(slices.Clip(f.steps), step{offset: f.offset}), 0
	}
	return t
}

// unwrap finds the value in a nullable type, and its kind. Such types are known by their
// shape, a value and then Valid, so that a program need not link database/sql.
func (f *Field) unwrap(t reflect.Type) {
	for t.Kind() == reflect.Struct {
		if t.NumField() == 2 && t.Field(1).Name == "Valid" && t.Field(1).Type.Kind() == reflect.Bool {
			f.steps = append(slices.Clip(f.steps), step{offset: f.offset + t.Field(1).Offset, flag: true})
		} else if t.NumField() != 1 || !t.Field(0).Anonymous {
			break
		}
		t = f.follow(t.Field(0).Type)
	}
	switch f.stored = t.Kind(); {
	case t == reflect.TypeFor[time.Duration]():
		f.Kind = Duration
	case isTime(t):
		f.Kind = Time
	case f.stored == reflect.Bool:
		f.Kind = Bool
	case f.stored == reflect.String:
		f.Kind = String
	case f.stored == reflect.Float32, f.stored == reflect.Float64:
		f.Kind = Float
	case reflect.Int <= f.stored && f.stored <= reflect.Uint64:
		f.Kind = Integer
	}
}

func isTime(t reflect.Type) bool { return t.ConvertibleTo(reflect.TypeFor[time.Time]()) }
