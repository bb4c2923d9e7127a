package trace

import (
	"errors"
	"fmt"
)

// A fault carries an error out of a function that returns only a node.
type fault struct{ error }

// errRows marks the faults that an unlucky row count could also cause.
var errRows = errors.New("each output row may depend on its own input row only, and not on the row count")

// Failf ends the trace, and makes Build return the error.
func Failf(format string, args ...any) { panic(fault{fmt.Errorf(format, args...)}) }

func failRows(name, what string) { Failf("op %s %s: %w", name, what, errRows) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(fault{err})
	}
	return v
}

// caught turns what recover returned into an error.
func caught(r any) error {
	switch r := r.(type) {
	case fault:
		return r.error
	case error:
		return fmt.Errorf("panic: %w", r)
	}
	return fmt.Errorf("panic: %v", r)
}
