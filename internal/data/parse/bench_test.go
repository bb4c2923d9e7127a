package parse

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func BenchmarkRead(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 1))
	number := func(format string) func(int) string {
		return func(j int) string { return fmt.Sprintf(format, (3+r.NormFloat64())*math.Pow10(j%6-2)) }
	}
	level := func(format string) func(int) string {
		return func(int) string { return fmt.Sprintf(format, r.IntN(12)) }
	}
	for _, c := range []struct {
		name       string
		rows, cols int
		sep        string
		cell       func(j int) string
	}{
		{"small", 200, 10, ",", number("%.6g")},
		{"short", 50_000, 50, ",", number("%.6g")},
		{"long", 20_000, 50, ",", number("%.17g")},
		{"levels", 100_000, 15, ",", level("level %d")},
		{"quoted", 100_000, 15, ",", level(`"level %d"`)},
		{"escaped", 100_000, 15, ",", level(`"level ""%d"""`)},
		{"wide", 50, 50_000, ",", number("%.4f")},
		{"libsvm", 20_000, 80, " ", func(j int) string { return fmt.Sprintf("%d:%.7e", 1+500*j+r.IntN(500), r.Float64()) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			var text strings.Builder
			for range c.rows {
				fmt.Fprint(&text, r.IntN(2))
				for j := range c.cols {
					text.WriteString(c.sep + c.cell(j))
				}
				text.WriteByte('\n')
			}
			paths := []string{write(b, "table", text.String())}
			b.SetBytes(int64(text.Len()))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Files(b.Context(), paths, Options{Target: "1"}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
