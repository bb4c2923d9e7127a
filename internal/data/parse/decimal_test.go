package parse

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/expit-go/expit/internal/data/table"
)

// checkNumber holds each of the number readers to strconv's bits, where it takes the text at all.
func checkNumber(t *testing.T, text string) (taken bool) {
	t.Helper()
	same := func(reader, read string, got float64) {
		t.Helper()
		want, err := strconv.ParseFloat(read, 64)
		if err != nil && !math.IsInf(want, 0) || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%s read %q as %v; strconv gives %v, %v", reader, read, got, want, err)
		}
	}
	padded := text + ";" + strings.Repeat("\x00", padding)
	v, end := decimal(padded, 0, '.')
	if end > 0 {
		same("decimal", text[:end], v)
	}
	var one [1]float64
	if n, next := shortDecimals(one[:], padded, 0, ';', '.'); n == 1 {
		same("shortDecimals", text[:next-1], one[0])
		if end != next-1 {
			t.Fatalf("%q: shortDecimals ends at %d and decimal at %d", text, next-1, end)
		}
	}
	if end == len(text) && end > 0 {
		slow, ok := table.ParseNumber(text, false)
		if same("ParseNumber", text, slow); !ok {
			t.Fatalf("ParseNumber refuses %q", text)
		}
	}
	return end == len(text)
}

func TestDecimalsHaveStrconvsBits(t *testing.T) {
	texts := strings.Fields(`0 -0 0.0 -0.0 5. .5 +1.5 1e22 1e23 1e-27 1e-28 1e27 1e28 1E+5 0e99 1e999 -1e999 1e-999 4.9e-324 12345678 1234567. 1234567.8
		0.1234567 9007199254740992 9007199254740993 9007199254740995 9999999999999999999 18446744073709551616 1.7976931348623157e308
		0.00000000000000000000001234 123456789012345678901234567890.5 0.000000000000000000000000000000000000000000000000`)
	r := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		v := r.NormFloat64() * math.Pow10(r.IntN(50)-25)
		texts = append(texts, strconv.FormatFloat(v, "efg"[r.IntN(3)], r.IntN(21)-1, 64), strconv.FormatFloat(r.NormFloat64()*1e3, 'g', 1+r.IntN(8), 64))
	}
	// Values halfway between two floats, and their neighbours, show wrong rounding.
	for range 20_000 {
		tie := new(big.Rat).SetFrac(big.NewInt(1<<53|r.Int64N(1<<53)|1), big.NewInt(1<<r.IntN(4)))
		text := tie.FloatString(3)
		texts = append(texts, text, text[:len(text)-1]+"1", strings.TrimRight(text, "0"))
	}
	for _, text := range texts {
		if !checkNumber(t, text) {
			t.Fatalf("%q is not read to its end", text)
		}
	}
}

func TestDecimalLeavesCodesAndWords(t *testing.T) {
	for _, text := range strings.Fields("0742 00 -01.5 - . -. e5 1e 1e+ 1..2 1x abc 0x10 1_000") {
		if checkNumber(t, text) {
			t.Errorf("%q is taken as a number", text)
		}
	}
}

func FuzzDecimal(f *testing.F) {
	for _, seed := range []string{"1.5", "-0.0012345678901234567e-5", "9007199254740993", "1e400"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkNumber(t, text) })
}
