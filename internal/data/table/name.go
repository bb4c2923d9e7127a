package table

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// FoldName removes the ways in which one name is typed differently.
func FoldName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFC.String(name))
}
