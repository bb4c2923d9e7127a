package expit

import (
	"errors"
	"reflect"
	"unsafe"

	"github.com/expit-go/expit/internal/model"
)

// A Scorer scores structs of type T. Any number of goroutines may use it at once.
type Scorer[T any] struct{ scorer scorer }

// A scorer is the part of a Scorer that is the same for every type.
type scorer struct {
	model   *Model
	binding *model.Binding
	classes []string
}

// Bind finds a field of the struct T for each of the model's columns, and for its offset if it has one.
// The error names every column whose field is absent or of the wrong type. Other fields are ignored.
//
// A field is found by its expit tag, its json tag or its name, in which case, spaces, underscores,
// hyphens and dots do not matter. The tag "-" hides it. Fields of embedded structs count as T's own.
// A field holds a number, bool, string, time.Time or time.Duration, or a pointer to one, or one in a
// nullable type such as sql.NullString or sql.Null[int]. A nil pointer, a null, NaN, an empty string and
// the zero time are missing cells. [data.FromStructs] makes a data set by the same rules.
func Bind[T any](m *Model) (*Scorer[T], error) {
	binding, err := m.open().Bind(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	return &Scorer[T]{scorer{m, binding, m.Classes()}}, nil
}

// Predict is [Model.PredictRow] for a struct. It allocates nothing once dst has been used.
func (s *Scorer[T]) Predict(dst *Result, row *T) error {
	if s == nil || s.scorer.model == nil {
		return errors.New("expit: a Scorer must come from Bind")
	}
	return s.scorer.predict(dst, unsafe.Pointer(row))
}

func (s *scorer) predict(dst *Result, row unsafe.Pointer) error {
	if dst == nil || row == nil {
		return errors.New("expit: Predict needs a Result to write to, and a struct to score")
	}
	class, ok := s.binding.Direct(&dst.Scores, &dst.Proba, row)
	switch {
	case !ok:
		return s.model.PredictRow(dst, Row{s.binding.Row(row)})
	case class < 0:
		dst.Label, dst.Value, dst.Values = "", dst.Scores[0], append(dst.Values[:0], dst.Scores...)
	default:
		dst.Label, dst.Value, dst.Values = s.classes[class], float64(class), dst.Values[:0]
	}
	dst.Class, dst.Flags = class, 0
	return nil
}
