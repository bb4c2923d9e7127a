package table

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestParsePlainAgreesWithParseNumber(t *testing.T) {
	rng, taken := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		text := make([]byte, rng.IntN(22))
		for i := range text {
			text[i] = "00112233445566778899.-"[rng.IntN(22)]
		}
		if got, ok := ParsePlain(string(text)); ok {
			taken++
			if want, ok := ParseNumber(string(text), false); !ok || math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%q: got %v, want %v (%v)", text, got, want, ok)
			}
		}
	}
	if taken < 5000 {
		t.Errorf("only %d were plain", taken)
	}
}

func TestParseNumberTakesSpreadsheetSpellings(t *testing.T) {
	for text, want := range map[string]float64{
		"1,234.5": 1234.5, "1,234,567": 1234567, "1 234": 1234, "1'234.5": 1234.5, "1\u202f234": 1234, "007": 7, "\u22122": -2,
		"$5": 5, "5-": -5, "-$5": -5, "$-5": -5, "5 €": 5, "($1,200.50)": -1200.5, "12.3%": 0.123, "-1.5E3": -1500,
	} {
		if got, ok := ParseNumber(text, false); !ok || got != want {
			t.Errorf("%q: got %v, %v; want %v", text, got, ok, want)
		}
	}
	if got, ok := ParseNumber("1.234,5", true); !ok || got != 1234.5 {
		t.Errorf("with a decimal comma: got %v, %v", got, ok)
	}
	for _, text := range []string{"", "$", "-", "1,5", "0,123", "1234,567", "1,2345", "1,234 567", "--1", "1e", "0x10", "1_000", "nan", "5 kg", "1,234e5"} {
		if got, ok := ParseNumber(text, false); ok {
			t.Errorf("%q is read as %v", text, got)
		}
	}
	if n := testing.AllocsPerRun(10, func() { ParseNumber("$1,234.5", false); ParseNumber("word", false) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
