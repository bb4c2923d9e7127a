package parse

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// padding is how many bytes must follow the byte that ends a number, since digits
// are read eight at a time.
const padding = 8

// noMark is a decimal mark that valid UTF-8 never holds.
const noMark = 0xff

var (
	// These are the powers of ten that float64 holds exactly.
	exactTens = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
		1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}
	tens  = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}
	fives = func() (p [28]uint64) { // 5²⁷ < 2⁶³
		p[0] = 1
		for i := 1; i < len(p); i++ {
			p[i] = 5 * p[i-1]
		}
		return p
	}()
)

// digitsAt returns the eight bytes at s[p], less '0' each, and how many of them
// in a row are digits.
func digitsAt(s string, p int) (word uint64, n int) {
	s = s[p : p+8]
	word = (uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56) ^ 0x3030303030303030
	return word, bits.TrailingZeros64((word+0x7676767676767676|word)&0x8080808080808080) >> 3
}

// valueOf is the number that eight digits spell, the first in the lowest byte.
func valueOf(word uint64) uint64 {
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

// decimal reads the plain number at s[p], and returns the same bits as strconv
// and the position after it. It returns p if there is no number, or one with a
// leading zero such as 0742, which may be a code.
func decimal(s string, p int, mark byte) (float64, int) {
	var negative uint64
	if s[p] == '-' {
		negative = 1
	}
	q := p + int(negative)
	whole, n := digitsAt(s, q)
	if uint(n-1) >= 7 || n > 1 && byte(whole) == 0 {
		return longDecimal(s, p, mark)
	}
	q += n
	word, places := whole<<(-8*n&63), 0
	if s[q] == mark {
		var part uint64
		if part, places = digitsAt(s, q+1); uint(places-1) >= 7 {
			return longDecimal(s, p, mark)
		}
		q += 1 + places
		if s[q]|0x20 == 'e' {
			return longDecimal(s, p, mark)
		}
		m := valueOf(word)*tens[places&7] + valueOf(part<<(-8*places&63))
		return math.Float64frombits(math.Float64bits(float64(int64(m))/exactTens[places&7]) | negative<<63), q
	}
	if s[q]|0x20 == 'e' {
		return longDecimal(s, p, mark)
	}
	return math.Float64frombits(math.Float64bits(float64(int64(valueOf(word)))) | negative<<63), q
}

// longDecimal is decimal for any number of digits, and for exponents.
func longDecimal(s string, p int, mark byte) (float64, int) {
	q := p
	if s[q] == '-' || s[q] == '+' {
		q++
	}
	first := q
	m, q := moreDigits(s, q, 0)
	digits, power := q-first, 0
	if digits > 1 && s[first] == '0' {
		return 0, p
	}
	if s[q] == mark {
		point := q
		m, q = moreDigits(s, q+1, m)
		power = point + 1 - q
		digits -= power
	}
	if digits == 0 {
		return 0, p
	}
	for z := first; digits > 19 && (s[z] == '0' || s[z] == mark); z++ {
		if s[z] == '0' {
			digits--
		}
	}
	if s[q]|0x20 == 'e' {
		if q++; s[q] == '-' || s[q] == '+' {
			q++
		}
		word, n := digitsAt(s, q)
		if n == 0 || n == 8 {
			return 0, p
		}
		e := int(valueOf(word << (-8 * n & 63)))
		if s[q-1] == '-' {
			e = -e
		}
		power, q = power+e, q+n
	}
	if digits > 19 || power <= -len(fives) || power >= len(fives) {
		v, _ := strconv.ParseFloat(strings.Replace(s[p:q], ",", ".", 1), 64) // out of range is infinite
		return v, q
	}
	v := math.Float64bits(scale(m, power))
	if s[p] == '-' {
		v |= 1 << 63
	}
	return math.Float64frombits(v), q
}

// moreDigits appends the digits at s[p] to m, which may overflow.
func moreDigits(s string, p int, m uint64) (uint64, int) {
	for {
		word, n := digitsAt(s, p)
		if n == 0 {
			return m, p
		}
		m, p = m*tens[n]+valueOf(word<<(-8*n&63)), p+n
		if n < 8 {
			return m, p
		}
	}
}

// scale rounds m·10^power correctly, for |power| ≤ 27. Since 10ᵏ = 5ᵏ·2ᵏ, one
// 128-bit product or quotient gives at least 61 exact bits. Whether anything was
// left over goes into the lowest, so that the conversion to float64 breaks ties
// only where there is one.
func scale(m uint64, power int) float64 {
	if m < 1<<53 && power > -len(exactTens) && power < len(exactTens) || m == 0 {
		if power < 0 {
			return float64(int64(m)) / exactTens[min(-power, len(exactTens)-1)]
		}
		return float64(int64(m)) * exactTens[min(power, len(exactTens)-1)]
	}
	five := fives[max(power, -power)]
	a, b := bits.LeadingZeros64(m), bits.LeadingZeros64(five)
	m, five = m<<a, five<<b
	var top, rest uint64
	if power < 0 {
		top, rest = bits.Div64(m>>2, m<<62, five)
		power += b - a - 62
	} else {
		top, rest = bits.Mul64(m, five>>1)
		power += 65 - a - b
	}
	if rest != 0 {
		top |= 1
	}
	return float64(int64(top)) * math.Float64frombits(uint64(1023+power)<<52)
}
