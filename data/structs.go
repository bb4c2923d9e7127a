package data

import (
	"context"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/expit-go/expit/internal/data/parse"
)

// FromStructs makes a data set of structs, or of pointers to structs, which it copies. Each exported
// field is a column, by the rules of expit.Bind, so the model can score the same type. A string is a category
// unless every one spells a date or a time. The options choose columns and kinds as they do for a Parquet file.
func FromStructs[T any](rows []T, o Options) (*Dataset, error) {
	t, row := reflect.TypeFor[T](), func(i int) unsafe.Pointer { return unsafe.Pointer(&rows[i]) }
	if t.Kind() == reflect.Pointer {
		t, row = t.Elem(), func(i int) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&rows[i])) }
		for i := range rows {
			if row(i) == nil {
				return nil, fmt.Errorf("data: rows[%d] is nil", i)
			}
		}
	}
	return wrap(parse.Structs(context.Background(), t, len(rows), row, o.internal()))
}
