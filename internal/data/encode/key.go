package encode

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

var composers = sync.Pool{New: func() any { return new(norm.Iter) }}

// appendKey appends what all spellings of a level share. They may differ by
// padding, by case, by Unicode form, by a full stop after the last word, and by the
// ".0" that a whole number gains in a data frame. The form is NFC, since NFKC would
// take 10² for 102.
func appendKey(b []byte, s string, exactCase bool) []byte {
	s = withoutStop(strings.TrimSpace(s))
	if whole, zeros, ok := strings.Cut(s, "."); ok && whole != "" && zeros != "" &&
		strings.Trim(zeros, "0") == "" && strings.Trim(strings.TrimPrefix(whole, "-"), "0123456789") == "" {
		s = whole
	}
	if norm.NFC.QuickSpanString(s) == len(s) {
		for _, r := range s {
			b = utf8.AppendRune(b, plainRune(r, exactCase))
		}
		return b
	}
	composer := composers.Get().(*norm.Iter)
	defer composers.Put(composer)
	for composer.InitString(norm.NFC, s); !composer.Done(); {
		for part := composer.Next(); len(part) > 0; {
			r, n := utf8.DecodeRune(part)
			b, part = utf8.AppendRune(b, plainRune(r, exactCase)), part[n:]
		}
	}
	return b
}

func withoutStop(s string) string {
	if last, n := utf8.DecodeLastRuneInString(s); last == '.' || last == '．' {
		bare := s[:len(s)-n]
		if r, _ := utf8.DecodeLastRuneInString(bare); unicode.IsLetter(r) || unicode.IsMark(r) {
			return bare
		}
	}
	return s
}

// plainRune undoes what keyboards and word processors put in place of ASCII.
func plainRune(r rune, exactCase bool) rune {
	switch {
	case r < utf8.RuneSelf:
	case unicode.IsSpace(r):
		r = ' '
	case r == '’':
		r = '\''
	case '！' <= r && r <= '～':
		r -= '！' - '!'
	}
	if exactCase {
		return r
	}
	return unicode.ToLower(r)
}

func keyOf(s string, exactCase bool) string { return string(appendKey(nil, s, exactCase)) }

// Key returns what the input's spellings of a level share.
func (in *Input) Key(level string) string { return keyOf(level, in.ExactCase) }
