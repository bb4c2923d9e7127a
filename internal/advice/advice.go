// Package advice lets an error or a note carry the settings that it names as data,
// so that the library can call one Options.MaxMemory and the command --max-memory.
package advice

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Setting is a field of a specification or of options, such as "MaxMemory", or a value
// for one, such as "losses.L2(1)". It is spelled as a Go programmer would write it.
type Setting string

// Remedies that several packages offer.
var (
	LowerRate    = Errorf("use a smaller %s, or add %s", Setting("Rate"), Setting("layers.Standardize"))
	RaiseMaxIter = Errorf("raise %s", Setting("MaxIter"))
)

type message struct {
	error
	format string
	args   []any
}

// Errorf is fmt.Errorf for a message with Settings among its arguments.
func Errorf(format string, args ...any) error {
	return &message{fmt.Errorf(format, args...), format, args}
}

func (m *message) Unwrap() error { return m.error }

// Word returns the text of err with each Setting, however deeply wrapped, as spell gives it.
func Word(err error, spell func(Setting) string) string {
	var wrapped []error
	switch e := err.(type) { //nolint:errorlint // this is the walk over the chain
	case *message:
		args := slices.Clone(e.args)
		for i, arg := range args {
			switch arg := arg.(type) {
			case Setting:
				args[i] = spell(arg)
			case error:
				args[i] = errors.New(Word(arg, spell))
			}
		}
		return fmt.Errorf(e.format, args...).Error()
	case interface{ Unwrap() error }:
		wrapped = []error{e.Unwrap()}
	case interface{ Unwrap() []error }:
		wrapped = e.Unwrap()
	}
	text := err.Error()
	for _, inner := range wrapped {
		if inner != nil {
			text = strings.Replace(text, inner.Error(), Word(inner, spell), 1)
		}
	}
	return text
}
