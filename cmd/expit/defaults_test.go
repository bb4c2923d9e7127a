package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// fileOf draws a column x, and a target from it.
func fileOf(rows int, target func(rng *rand.Rand, i int, x float64) float64) string {
	rng, text := rand.New(rand.NewPCG(1, 2)), []string{"x,y"}
	for i := range rows {
		x := rng.NormFloat64()
		text = append(text, fmt.Sprintf("%.3f,%g", x, target(rng, i, x)))
	}
	return strings.Join(text, "\n")
}

func TestTheKindOfTarget(t *testing.T) {
	for want, targets := range map[string][]func(*rand.Rand, int, float64) float64{
		"regression with": {
			func(_ *rand.Rand, _ int, x float64) float64 { return x },
			func(r *rand.Rand, _ int, x float64) float64 { return math.Round(18 + 3*x + 3*r.NormFloat64()) },
			func(r *rand.Rand, _ int, _ float64) float64 { return math.Floor(3 * r.ExpFloat64()) },
			func(_ *rand.Rand, i int, _ float64) float64 { return float64(18 + i%50) },
		},
		"logistic with": {
			func(_ *rand.Rand, _ int, x float64) float64 { return math.Round(x) },
			func(_ *rand.Rand, i int, _ float64) float64 { return float64(i % 12) },
			func(_ *rand.Rand, i int, _ float64) float64 { return float64(2*(i%6) + i%47/46) }, // every other class is rare
		},
	} {
		for _, target := range targets {
			inFolder(t, "t.csv", fileOf(600, target))
			out, _ := expect(t, 0, "fit t.csv --target y --prior l2:1 --no-uncertainty")
			has(t, out, want)
		}
	}
	write(t, "t.csv", fileOf(600, func(_ *rand.Rand, i int, _ float64) float64 { return float64(i % 50) }))
	_, errs := expect(t, 2, "fit t.csv --target y")
	has(t, errs, "--model logistic or --model regression")
}

func TestThePrintedTable(t *testing.T) {
	rows := []string{"shop,price,y"}
	for i := range 3000 {
		rows = append(rows, fmt.Sprintf("shop %d,%d,%d", i%100, i%7, i*i%11))
	}
	inFolder(t, "shops.csv", strings.Join(rows, "\n"))
	out, _ := expect(t, 0, "fit shops.csv --target y --model regression")
	for _, want := range []string{"\nprice ", "\nintercept ", "without prior", "smaller ones", "shop      shop 0"} {
		has(t, out, want)
	}
	out, _ = expect(t, 0, "fit survey.csv --target y --weights wt --baseline region=west --prior l2:1")
	for _, want := range []string{"region=north", "posterior sd", "sampling weights"} {
		has(t, out, want)
	}
	_, errs := expect(t, 0, "fit survey.csv --target y --weights age --ignore wt")
	has(t, errs, "set --sampling-weights")
}

func TestUpdate(t *testing.T) {
	inFolder(t,
		"monday.csv", "shop,remark,y\n"+strings.Repeat("1,good,2.5\n2,bad,1\n1,bad,2\n", 9),
		"tuesday.csv", "remark,y,shop\n"+strings.Repeat("great,4,3\nbad,1,2\n", 9))
	expect(t, 0, "fit monday.csv --target y --text remark --categorical shop --prior l2:1 --out m")
	out, _ := expect(t, 0, "fit tuesday.csv --update m --out m2")
	for _, want := range []string{"regression with", "shop=2", "shop=3", "remark:good", "remark:great"} {
		has(t, out, want)
	}
}
