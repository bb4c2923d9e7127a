package export

import (
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
)

// splitInputs lists the inputs that are numbers to ONNX, and those that are categories.
func splitInputs(e *encode.Encoding) (numbers, categories []int, err error) {
	for k := range e.NumInputs() {
		switch {
		case e.Inputs == nil || e.Inputs[k].Kind < table.Category:
			numbers = append(numbers, k)
		case e.Inputs[k].Kind == table.Text:
			return nil, nil, fmt.Errorf("column %q is free text, which ONNX cannot cut into words as expit does; fit without it, or serve the model from Go", e.Inputs[k].Name)
		case e.Unseen == encode.Refuse:
			return nil, nil, fmt.Errorf("the model refuses unseen levels of column %q, and an ONNX graph cannot refuse a row; export it without that rule", e.Inputs[k].Name)
		default:
			categories = append(categories, k)
		}
	}
	return numbers, categories, nil
}

// An assembly gathers x from pieces that are made in another order.
type assembly struct {
	pieces []string
	width  int   // of the pieces together
	from   []int // the place in the pieces of each value of x
}

// add appends a piece, and returns the place of its first value.
func (a *assembly) add(piece string, width int) int {
	a.pieces, a.width = append(a.pieces, piece), a.width+width
	return a.width - width
}

// encoding declares the graph's inputs and returns x.
func (g *graph) encoding(e *encode.Encoding, numbers, categories []int) string {
	a := assembly{from: make([]int, e.Width())}
	gapOf := func(k int) (int, bool) {
		gap, ok := slices.BinarySearch(e.Gaps, k)
		return e.Width() - len(e.Gaps) + gap, ok
	}
	if numbers != nil {
		raw, means := g.input("numbers", doubleType, len(numbers)), make([]float64, len(numbers))
		missing := g.op("IsNaN", raw)
		for _, code := range e.MissingNumbers() {
			codes := slices.Repeat([]float64{code}, len(numbers))
			for i, k := range numbers {
				if e.Input(k).Kind == table.Date {
					codes[i] = math.NaN() // which nothing equals
				}
			}
			missing = g.op("Or", missing, g.op("Equal", raw, g.numbers(codes...)))
		}
		var gapped []int
		for i, k := range numbers {
			if means[i] = e.Mean(k); e.Start(k+1) > e.Start(k) {
				a.from[e.Start(k)] = i
			}
			if j, ok := gapOf(k); ok {
				a.from[j], gapped = len(numbers)+len(gapped), append(gapped, i)
			}
		}
		a.add(g.op("Where", missing, g.numbers(means...), raw), len(numbers))
		if gapped != nil {
			a.add(g.indicator(g.columns(missing, gapped...)), len(gapped))
		}
	}
	if categories != nil {
		g.input("categories", stringType, len(categories))
	}
	for i, k := range categories {
		in := &e.Inputs[k]
		j, indicated := gapOf(k)
		indicators, gap := g.category(in, g.columns("categories", i), e.Missing, indicated)
		if in.Width() > 0 {
			first := a.add(indicators, in.Width())
			for c := range in.Width() {
				a.from[e.Start(k)+c] = first + c
			}
		}
		if indicated {
			a.from[j] = a.add(gap, 1)
		}
	}
	x := g.concat(a.pieces...)
	if a.width == len(a.from) && slices.IsSorted(a.from) {
		return x
	}
	return g.columns(x, a.from...)
}

// category returns the indicators of a column of text and, if it has one, its gap indicator.
func (g *graph) category(in *encode.Input, text string, missingCodes []string, indicated bool) (indicators, gap string) {
	code := g.levelCode(in, text)
	var missing string
	if indicated || missingCodes != nil {
		missing = g.matches(text, missingPattern(missingCodes))
		code = g.op("Mul", code, g.op("Sub", g.numbers(1), missing))
	}
	neutral := g.indicator(g.op("Equal", code, g.numbers(0)))
	if indicated {
		neutral = g.op("Sub", neutral, missing)
		gap = g.op("Add", missing, g.op("Mul", neutral, g.numbers(in.GapShare())))
	}
	if in.Width() == 0 {
		return "", gap
	}
	codes := make([]float64, in.Width())
	for c := range codes {
		codes[c] = float64(len(in.Levels) - len(codes) + c + 1)
	}
	indicators = g.indicator(g.op("Equal", code, g.numbers(codes...)))
	if in.Shares != nil {
		indicators = g.op("Add", indicators, g.op("Mul", neutral, g.numbers(in.Shares[1:]...)))
	}
	return indicators, gap
}
