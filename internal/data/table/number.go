package table

import (
	"errors"
	"strconv"
	"strings"
)

// Units are the signs that may stand beside a number.
var Units = [...]string{"%", "$", "€", "£", "¥", "₹"}

// groupMarks may stand between thousands, as may whichever of point and comma is
// not the decimal mark.
var groupMarks = [...]string{" ", "'", "\u2019", "\u00a0", "\u202f"}

// ParseNumber reads a trimmed number as programs and spreadsheets write it:
// -1.5e3, 1,234.5, 1 234, $5, $(5.00) or 5- for -5, $- for 0, 12% for 0.12, and inf.
// With decimalComma, point and comma swap their meanings.
func ParseNumber(s string, decimalComma bool) (float64, bool) {
	mark, group := byte('.'), ","
	if decimalComma {
		mark, group = ',', "."
	}
	sign, s := cutNegation(s)
	unit, s := cutUnit(s)
	if sign == 0 {
		sign, s = cutNegation(s)
	}
	if s == "" && sign == '-' && unit != "" && unit != "%" {
		return 0, true
	}
	var room [32]byte
	plain := room[:0]
	if sign == '-' {
		plain = append(plain, sign)
	}
	if oneOf(s, []string{"inf", "infinity"}) {
		return exact(append(plain, "inf"...))
	}
	digits := countDigits(s)
	grouped := digits >= 1 && digits <= 3 && s[0] != '0'
	plain, s = append(plain, s[:digits]...), s[digits:]
	if grouped {
		for _, g := range groupMarks {
			if strings.HasPrefix(s, g) {
				group = g
			}
		}
		grouped = false
		for strings.HasPrefix(s, group) && countDigits(s[len(group):]) == 3 {
			plain, s = append(plain, s[len(group):][:3]...), s[len(group)+3:]
			grouped = true
		}
	}
	if s != "" && s[0] == mark {
		n := countDigits(s[1:])
		plain, s = append(append(plain, '.'), s[1:1+n]...), s[1+n:]
		digits += n
	}
	switch {
	case digits == 0:
		return 0, false
	case s == "" && unit == "%":
		return exact(append(plain, "e-2"...))
	case s == "":
		return exact(plain)
	case s[0]|0x20 != 'e' || grouped || unit != "":
		return 0, false
	}
	if _, power := cutSign(s[1:]); power == "" || countDigits(power) != len(power) {
		return 0, false
	}
	return exact(append(plain, s...))
}

// ParsePlain is a shortcut to ParseNumber for what most cells are: digits, with any minus sign and decimal point.
func ParsePlain(s string) (float64, bool) {
	const exactDigits, mostDigits = 15, 300 // so many fit a float64 exactly, and so many cannot overflow it
	digits, negative := strings.CutPrefix(s, "-")
	var whole int64
	scale, count := int64(0), 0 // the scale stays 0 until the point
	for i := range len(digits) {
		if d := digits[i] - '0'; d < 10 {
			whole, scale, count = 10*whole+int64(d), 10*scale, count+1
		} else if digits[i] == '.' && count == i {
			scale = 1
		} else {
			return 0, false
		}
	}
	if count == 0 || count > mostDigits {
		return 0, false
	} else if count > exactDigits {
		v, err := strconv.ParseFloat(s, 64)
		return v, err == nil
	}
	v := float64(whole) / float64(max(scale, 1))
	if negative {
		v = -v
	}
	return v, true
}

// exact reads a number that is too large as infinite, which a table then refuses by name.
func exact(plain []byte) (float64, bool) {
	v, err := strconv.ParseFloat(string(plain), 64)
	return v, err == nil || errors.Is(err, strconv.ErrRange)
}

// cutNegation takes off a sign at either end, or the parentheses of accounts.
func cutNegation(s string) (sign byte, rest string) {
	switch sign, rest = cutSign(s); {
	case sign != 0:
		return sign, strings.TrimLeft(rest, " ")
	case len(s) > 2 && s[0] == '(' && s[len(s)-1] == ')':
		return '-', s[1 : len(s)-1]
	case strings.HasSuffix(s, "-"):
		return '-', s[:len(s)-1]
	}
	return 0, s
}

func cutSign(s string) (sign byte, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[0], s[1:]
	}
	if rest, ok := strings.CutPrefix(s, "\u2212"); ok {
		return '-', rest
	}
	return 0, s
}

func cutUnit(s string) (unit, rest string) {
	for _, u := range Units {
		rest, ok := strings.CutSuffix(s, u)
		if !ok {
			rest, ok = strings.CutPrefix(s, u)
		}
		if ok {
			return u, strings.TrimSpace(rest)
		}
	}
	return "", s
}

func countDigits(s string) int {
	n := 0
	for n < len(s) && s[n]-'0' < 10 {
		n++
	}
	return n
}
