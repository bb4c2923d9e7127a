package table

import (
	"cmp"
	"strings"
	"time"
)

// DateOrder says how to read a date such as 03/04/2020.
type DateOrder uint8

// The orders. With AnyOrder, such a date is read only if it has one meaning.
const (
	AnyOrder DateOrder = iota
	DayFirst
	MonthFirst
)

// Days is the cell that stands for a time.
func Days(t time.Time) float64 {
	return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / 86400
}

// ParseDate reads a trimmed date, with or without a time of day, as days since
// 1970. It takes 2020-03-04, 4/3/2020, 4.3.20, 4 Mar 2020, 04-Mar-20 and
// March 4, 2020, then 15:04, 15:04:05.5, 3:04 PM and a zone such as Z or +01:00.
// A two-digit year is in the hundred years from firstYear, or from 1969 if that is 0.
// Unlike time.Parse it allocates nothing when a spelling does not fit.
func ParseDate(s string, order DateOrder, firstYear int) (days float64, ok bool) {
	var part, digits [3]int // a month's name has no digits
	var sep [2]byte
	for k := range part {
		if k > 0 {
			rest := strings.TrimLeft(s, "-/., ")
			if n := len(s) - len(rest); n == 0 || n > 2 {
				return 0, false
			}
			sep[k-1], s = s[0], rest
		}
		if part[k], digits[k], s = leadingInt(s); digits[k] == 0 {
			if part[k], s = leadingMonth(s); part[k] == 0 || k == 2 {
				return 0, false
			}
		}
	}
	y, m, d := 2, 1, 0
	switch named := digits[0] == 0 || digits[1] == 0; {
	case !named && (sep[0] != sep[1] || sep[0] == ' ' || sep[0] == ','):
		return 0, false
	case digits[0] == 4:
		y, d = 0, 2
	case digits[1] == 0:
	case digits[0] == 0, order == MonthFirst, order == AnyOrder && part[1] > 12:
		m, d = 0, 1
	case order == AnyOrder && part[0] <= 12 && part[0] != part[1]:
		return 0, false
	}
	if digits[y] != 2 && digits[y] != 4 || digits[m] > 2 || digits[d] == 0 || digits[d] > 2 {
		return 0, false
	}
	if digits[y] == 2 {
		part[y] = FullYear(part[y], firstYear)
	}
	t := time.Date(part[y], time.Month(part[m]), part[d], 0, 0, 0, 0, time.UTC)
	seconds, ok := afterDate(s)
	if _, month, day := t.Date(); !ok || int(month) != part[m] || day != part[d] {
		return 0, false
	}
	return (float64(t.Unix()) + seconds) / 86400, true
}

// FullYear is the year that ParseDate takes two digits for.
func FullYear(digits, firstYear int) int {
	firstYear = cmp.Or(firstYear, 1969) // as in POSIX
	return firstYear + (digits+100-firstYear%100)%100
}

// ParseClock reads a trimmed time of day, such as 18:38, 18:38:05.5 or 6:38 PM, or a
// duration, such as 26:15:00 or 1 day, 2:15:00, as seconds.
func ParseClock(s string) (seconds float64, ok bool) {
	days, n, rest := leadingInt(s)
	if rest, ok = strings.CutPrefix(rest, " day"); ok && n > 0 {
		s = strings.TrimLeft(rest, "s, ")
	} else {
		days = 0
	}
	hour, seconds, rest, ok := leadingClock(s)
	// Without seconds, 26:15 may as well be minutes and seconds.
	return float64(days)*86400 + seconds, ok && rest == "" && (hour <= 24 || strings.Count(s, ":") == 2)
}

func leadingClock(s string) (hour int, seconds float64, rest string, ok bool) {
	hour, n, s := leadingInt(s)
	if n == 0 || !strings.HasPrefix(s, ":") {
		return 0, 0, "", false
	}
	for unit := 60; unit > 0 && strings.HasPrefix(s, ":"); unit /= 60 {
		var v int
		if v, n, s = leadingInt(s[1:]); n != 2 || v > 60 {
			return 0, 0, "", false
		}
		seconds += float64(v * unit)
	}
	if strings.HasPrefix(s, ".") {
		var v int
		v, n, s = leadingInt(s[1:])
		scale := 1.0
		for range n {
			scale *= 10
		}
		seconds += float64(v) / scale
	}
	if s = strings.TrimLeft(s, " "); len(s) >= 2 && oneOf(s[:2], []string{"am", "pm"}) {
		if hour %= 12; s[0]|0x20 == 'p' {
			hour += 12
		}
		s = strings.TrimLeft(s[2:], " ")
	}
	return hour, seconds + float64(hour)*3600, s, true
}

// afterDate reads what follows a date, as seconds after midnight UTC.
func afterDate(s string) (seconds float64, ok bool) {
	if s == "" {
		return 0, true
	}
	if s[0] != 'T' && s[0] != ' ' && s[0] != ',' {
		return 0, false
	}
	hour, seconds, s, ok := leadingClock(strings.TrimLeft(s[1:], " "))
	if !ok || hour > 23 {
		return 0, false
	}
	if s == "" || oneOf(s, []string{"z", "utc", "gmt"}) {
		return seconds, true
	}
	sign := s[0]
	zone, n, s := leadingInt(s[1:])
	if n == 2 {
		zone *= 100
		if strings.HasPrefix(s, ":") {
			var minutes int
			minutes, n, s = leadingInt(s[1:])
			zone += minutes
		}
		n += 2
	}
	if zone = zone/100*3600 + zone%100*60; sign == '-' {
		zone = -zone
	}
	return seconds - float64(zone), n == 4 && s == "" && (sign == '+' || sign == '-')
}

func leadingInt(s string) (value, digits int, rest string) {
	for digits < min(len(s), 9) && s[digits]-'0' < 10 {
		value = value*10 + int(s[digits]-'0')
		digits++
	}
	return value, digits, s[digits:]
}

func leadingMonth(s string) (month int, rest string) {
	n := 0
	for n < len(s) && s[n]|0x20-'a' < 26 {
		n++
	}
	for m := time.January; n >= 3 && m <= time.December; m++ {
		if name := m.String(); n <= len(name) && strings.EqualFold(s[:n], name[:n]) {
			return int(m), s[n:]
		}
	}
	return 0, s
}
