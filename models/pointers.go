package models

import (
	"fmt"
	"reflect"
	"strings"
)

// byValue replaces a pointer to one of our losses, priors or optimisers by its
// value. Both satisfy the interface, but a fit knows ours by their value types.
func byValue[T any](part *T) error {
	v := reflect.ValueOf(*part)
	if v.Kind() != reflect.Pointer {
		return nil
	}
	if v.IsNil() {
		return fmt.Errorf("a nil %s is set; leave the field out for the default", v.Type())
	}
	module := strings.TrimSuffix(reflect.TypeFor[Logistic]().PkgPath(), "models")
	if value, ok := reflect.TypeAssert[T](v.Elem()); ok && strings.HasPrefix(v.Elem().Type().PkgPath(), module) {
		*part = value
	}
	return nil
}
