package parse

//go:generate go run codepages_gen.go

import (
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// A codePage decodes an encoding of one byte to a character. The tables come from x/text's package charmap,
// which is not imported: its initialiser would put 88 KB into every program that only scores.
type codePage struct {
	transform.NopResetter
	last []rune // of the highest bytes; those below are ASCII
}

func (c codePage) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	first := 256 - len(c.last)
	for i, b := range src {
		r := rune(b)
		if int(b) >= first {
			r = c.last[int(b)-first]
		}
		if written+utf8.RuneLen(r) > len(dst) {
			return written, i, transform.ErrShortDst
		}
		written += utf8.EncodeRune(dst[written:], r)
	}
	return written, len(src), nil
}
