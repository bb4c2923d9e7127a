package main

import (
	"fmt"
	"strconv"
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
	case n%1e6 == 0:
		return strconv.Itoa(n/1e6) + "M"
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
