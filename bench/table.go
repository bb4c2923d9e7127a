package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
)

// duration gives three digits in the unit that suits.
func duration(seconds float64) string {
	for _, unit := range []string{"s", "ms", "µs"} {
		if seconds >= 0.9995 {
			return digits(seconds) + " " + unit
		}
		seconds *= 1000
	}
	return digits(seconds) + " ns"
}

func digits(v float64) string {
	if v >= 99.95 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%#.3g", v)
}

func count(n int) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%gM", float64(n)/1e6)
	case n%1e3 == 0:
		return strconv.Itoa(n/1e3) + "k"
	}
	return strconv.Itoa(n)
}

func (t timing) String() string {
	if t.Unfinished {
		return "> " + duration(t.Seconds)
	}
	return duration(t.Seconds)
}

func tableRow(w io.Writer, cells ...string) {
	fmt.Fprintln(w, "|", strings.Join(cells, " | "), "|")
}

func tableHead(w io.Writer, names ...string) {
	tableRow(w, names...)
	fmt.Fprintln(w, "|"+strings.Repeat("---|", len(names)))
}

// defaults is our time at default settings, where the case has one.
func (t timing) defaults() string {
	if t.atDefaults == nil {
		return ""
	}
	return t.atDefaults.String()
}

// detail is how our side got its time.
func (t timing) detail() string {
	if t.atDefaults == nil || t.atDefaults.Note == "" {
		return t.Note
	}
	return t.Note + "; at defaults " + t.atDefaults.Note
}

// ratio is the peer's time over ours. It is only a bound if the peer was given up, and a loss is in bold.
func ratio(peer, ours timing) string {
	r := peer.Seconds / ours.Seconds
	s := fmt.Sprintf("%.1f×", r)
	switch {
	case peer.Unfinished:
		return "> " + s
	case r < 1:
		return fmt.Sprintf("**%.2f×**", r)
	}
	return s
}

// footnote gives every side's time and method.
func footnote(name string, ours timing, peers []timing) string {
	var b strings.Builder
	fmt.Fprintf(&b, "- %s:", name)
	ours.Name, ours.Note = "expit", ours.detail()
	for _, t := range append([]timing{ours}, peers...) {
		fmt.Fprintf(&b, " %s %s", t.Name, t)
		if t.Note != "" {
			fmt.Fprintf(&b, " (%s)", t.Note)
		}
		b.WriteByte('.')
	}
	return b.String()
}
