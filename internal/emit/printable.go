package emit

import (
	"fmt"
	"strings"
	"unicode"
)

// Printable keeps text from a data file from steering a terminal.
// It spells each control character of s that is not in keep as \u001b and the
// like, which inside a JSON string means the same. Bytes that are not UTF-8 become U+FFFD.
func Printable(s, keep string) string {
	var b strings.Builder
	b.Grow(len(s))
	for _, r := range s {
		if (unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)) && !strings.ContainsRune(keep, r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
