package parse

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/expit-go/expit/internal/advice"
)

// A spot is a place in a file, and the text found there, for messages.
type spot struct {
	file   string
	line   int
	record bool // line counts rows, in a format without lines
	text   string
	order  int // of the file among all
}

// with sets a short copy of text, which may lie in a buffer that is used again.
func (s spot) with(text string) spot {
	if n := 60; len(text) > n {
		for n > 0 && !utf8.RuneStart(text[n]) {
			n--
		}
		text = text[:n] + "…"
	}
	s.text = strings.Clone(text)
	return s
}

func (s spot) String() string {
	unit := "line"
	if s.record {
		unit = "row"
	}
	return strings.TrimPrefix(fmt.Sprintf("%s %s %d", s.file, unit, s.line), " ")
}

func (s spot) errorf(format string, args ...any) error {
	return fmt.Errorf("%v: %w", s, advice.Errorf(format, args...))
}

// A count says how often something was seen, and where first.
type count struct {
	n     int
	first spot
}

// add counts n cells with the given text, the first of them at.
func (c *count) add(n int, at *spot, text string) {
	if c.n == 0 {
		c.first = at.with(text)
	}
	c.n += n
}

func (c *count) merge(d count) {
	if d.n > 0 && (c.n == 0 || d.first.order < c.first.order || d.first.order == c.first.order && d.first.line < c.first.line) {
		c.first = d.first
	}
	c.n += d.n
}
