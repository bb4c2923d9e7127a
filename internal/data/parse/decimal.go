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
	tens  = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}
	fives = func() (p [28]uint64) { // 5²⁷ < 2⁶³
		p[0] = 1
		for i := 1; i < len(p); i++ {
			p[i] = 5 * p[i-1]
		}
		return p
	}()
)

// bytesAt returns the eight bytes at s[p], less '0' each, the first in the lowest byte.
func bytesAt(s string, p int) uint64 {
	s = s[p : p+8]
	return (uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56) ^ 0x3030303030303030
}

// nonDigits sets the top bit of each byte that is above 9. It is exact up to the first that is not ASCII.
func nonDigits(word uint64) uint64 {
	return (word + 0x7676767676767676 | word) & 0x8080808080808080
}

// digitsAt returns bytesAt, and how many of them in a row are digits.
func digitsAt(s string, p int) (word uint64, n int) {
	word = bytesAt(s, p)
	return word, bits.TrailingZeros64(nonDigits(word)) >> 3
}

// valueOf is the number that eight digits spell, the first in the lowest byte.
func valueOf(word uint64) uint64 {
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

// shortDecimals fills dst from the cells at s[p], for as long as each is a number of at most eight
// bytes after its sign, or 15 if those hold the mark, and is followed by sep. It returns how
// many it read, and where the next cell starts. Most cells of most files are such,
// and a loop that calls nothing keeps its state in registers.
func shortDecimals(dst []float64, s string, p int, sep, mark byte) (int, int) {
	for i := range dst {
		var negative uint64
		if s[p] == '-' {
			negative = 1
		}
		end := p + int(negative)
		word := bytesAt(s, end)
		stops := nonDigits(word)
		n := bits.TrailingZeros64(stops) >> 3
		if n == 0 || byte(word)|byte(stops>>8) == 0 {
			return i, p
		}
		var v float64
		if s[end+n] == mark && n < 8 {
			length := bits.TrailingZeros64(stops&(stops-1)) >> 3
			whole := (stops ^ (stops - 1)) >> 8
			word = (word&whole | word>>8&^whole) << (8 * (9 - length) & 63) // the mark is squeezed out
			m, places := valueOf(word), length-n-1
			if end += length; s[end] != sep && length == 8 {
				word, n = digitsAt(s, end)
				n &= 7 // eight more digits are left unread, and so are no separator
				m, places, end = m*tens[n]+valueOf(word<<8<<(8*(7-n)&63)), places+n, end+n
			}
			v = float64(int64(m)) / exactTens[places&15]
		} else {
			v, end = float64(int64(valueOf(word<<(-8*n&63)))), end+n
		}
		if s[end] != sep {
			return i, p
		}
		dst[i], p = math.Float64frombits(math.Float64bits(v)|negative<<63), end+1
	}
	return len(dst), p
}

// decimal reads the plain number at s[p], and returns the same bits as strconv
// and the position after it. It returns p if there is no number, or one with a
// leading zero such as 0742, which may be a code.
func decimal(s string, p int, mark byte) (float64, int) {
	q := p
	if s[q] == '-' || s[q] == '+' {
		q++
	}
	first := q
	var m uint64
	for ; s[q]-'0' < 10; q++ { // there are seldom many
		m = m*10 + uint64(s[q]-'0')
	}
	digits, power := q-first, 0
	if digits > 1 && s[first] == '0' {
		return 0, p
	}
	if s[q] == mark {
		point := q
		for q++; ; {
			word := bytesAt(s, q)
			n := bits.TrailingZeros64(nonDigits(word)) >> 3
			if n == 8 {
				m, q = m*1e8+valueOf(word), q+8
				continue
			}
			m, q = m*tens[n&7]+valueOf(word<<8<<(8*(7-n)&63)), q+n
			break
		}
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
	var negative uint64
	if s[p] == '-' {
		negative = 1
	}
	return math.Float64frombits(math.Float64bits(scale(m, power)) | negative<<63), q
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
