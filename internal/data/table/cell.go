package table

import (
	"math"
	"slices"
	"strings"
)

var missingWords = [...]string{"na", "n/a", "nan", "null", "none", "nil", "#n/a", "<na>", "nat", `\n`, "#null!"}

// IsMissing reports whether a trimmed cell of a number, boolean or date column
// stands for no value. In a category only the empty cell does: NA may be Namibia.
func IsMissing(s string) bool {
	switch s {
	case "", "?", ".", "-":
		return true
	}
	stata := len(s) == 2 && s[0] == '.' && s[1]-'a' < 26 // .a to .z
	return stata || oneOf(s, missingWords[:])
}

// MissingCodes are a user's own ways to write a missing cell, in a column of any kind but Text.
type MissingCodes struct {
	texts []string
	// Numbers are the values of the codes that are numbers, also as rounded to float32.
	Numbers []float64
}

// NewMissingCodes takes codes such as -999 and "refused".
func NewMissingCodes(codes []string) (m MissingCodes) {
	for _, code := range codes {
		v, ok := ParseLabel(code)
		if !ok {
			m.texts = append(m.texts, strings.TrimSpace(code))
			continue
		}
		m.Numbers = append(m.Numbers, v)
		if v != math.Trunc(v) {
			m.Numbers = append(m.Numbers, float64(float32(v)))
		}
	}
	return m
}

// Has reports whether a trimmed cell is one of the codes: the same number, or the same text in any case.
func (m *MissingCodes) Has(s string) bool {
	if m.Numbers != nil {
		if v, ok := ParseLabel(s); ok {
			return slices.Contains(m.Numbers, v)
		}
	}
	return oneOf(s, m.texts)
}

// ParseBool reads true, false, yes or no, in any case.
func ParseBool(s string) (value, ok bool) {
	if oneOf(s, []string{"true", "yes"}) {
		return true, true
	}
	return false, oneOf(s, []string{"false", "no"})
}

func oneOf(s string, words []string) bool {
	for _, w := range words {
		if len(s) == len(w) && strings.EqualFold(s, w) {
			return true
		}
	}
	return false
}
