package model

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/structure"
)

// A Binding scores the values of one struct type. Its methods take a value's address.
type Binding struct {
	predictor *predictor
	fields    *encode.Struct

	// These are set if Direct applies: for each score the weights of the plain float64s, and the inputs of the other fields.
	weights [][]fieldWeight
	others  []int
}

type fieldWeight struct {
	offset uintptr
	weight float64
}

// Bind checks the fields of t against the model's columns.
func (m *Model) Bind(t reflect.Type) (*Binding, error) {
	r, err := m.compiled()
	if err != nil {
		return nil, err
	}
	offset := ""
	if r.offset {
		offset = cmp.Or(r.parts.Encoding.OffsetName, "offset")
	}
	fields, err := r.parts.Encoding.Struct(t, offset)
	if err != nil {
		return nil, fmt.Errorf("expit: cannot bind %v: %w", t, err)
	}
	b := &Binding{predictor: r, fields: fields}
	if r.direct < 0 || r.single != nil || slices.ContainsFunc(fields.Fields, func(f *structure.Field) bool { return f.Kind == structure.String }) {
		return b, nil
	}
	b.weights = make([][]fieldWeight, r.scores)
	for j, f := range fields.Fields {
		offset, plain := f.Float64Offset()
		if !plain {
			b.others = append(b.others, j)
			continue
		}
		for k := range b.weights {
			b.weights[k] = append(b.weights[k], fieldWeight{offset, r.affine.weights[j*r.scores+k]})
		}
	}
	return b, nil
}

// Row returns the value as a row for any model.
func (b *Binding) Row(p unsafe.Pointer) Row {
	return Row{Form: StructForm, Fields: b.fields, Struct: p}
}

// Direct is the fast path, which needs no workspace: f is affine, and the fields are x as they stand.
// It reports whether it could score the value, and has then resized and filled scores and proba.
func (b *Binding) Direct(scores, proba *[]float64, p unsafe.Pointer) (class int, ok bool) {
	if b.weights == nil {
		return 0, false
	}
	r, dst := b.predictor, resize(scores, len(b.weights))
	for k, weights := range b.weights {
		dst[k] = r.affine.bias[k] + dotFields(p, weights)
	}
	for _, j := range b.others {
		x := b.fields.Fields[j].Number(p)
		for k := range dst {
			dst[k] += x * r.affine.weights[j*len(dst)+k]
		}
	}
	for _, s := range dst {
		if s-s != 0 { // a field is missing or infinite
			return 0, false
		}
	}
	if r.parts.Link != Logit {
		*proba = (*proba)[:0]
	} else {
		softmax(resize(proba, len(r.classes)), dst)
	}
	return r.decide(dst, *proba, r.parts.Costs), true
}

// resize writes to *s only if it must, which a reused result seldom needs.
func resize(s *[]float64, n int) []float64 {
	if len(*s) != n {
		*s = slices.Grow((*s)[:0], n)[:n]
	}
	return *s
}

// dotFields is dot for float64s that lie anywhere in a struct.
func dotFields(p unsafe.Pointer, w []fieldWeight) float64 {
	term := func(w fieldWeight) float64 { return *(*float64)(unsafe.Add(p, w.offset)) * w.weight }
	var a, b, c, d float64
	for ; len(w) >= 4; w = w[4:] {
		a, b, c, d = a+term(w[0]), b+term(w[1]), c+term(w[2]), d+term(w[3])
	}
	for _, last := range w {
		a += term(last)
	}
	return (a + b) + (c + d)
}
