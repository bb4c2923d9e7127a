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

// encoding declares the graph's inputs and returns what makes x of them.
func (g *graph) encoding(e *encode.Encoding, numbers, categories []int) *assembly {
	a := &assembly{g: g, from: make([]int, e.Width()), codes: map[[2]int]string{}}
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
			if j, ok := e.Gap(k); ok {
				a.from[j], gapped = len(numbers)+len(gapped), append(gapped, i)
			}
		}
		a.add(len(numbers), func() string { return g.op("Where", missing, g.numbers(means...), raw) })
		if gapped != nil {
			a.add(len(gapped), func() string { return g.indicator(g.columns(missing, gapped...)) })
		}
	}
	if categories != nil {
		g.input("categories", stringType, len(categories))
	}
	codes := map[int]string{}
	for i, k := range categories {
		in := &e.Inputs[k]
		j, indicated := e.Gap(k)
		code, neutral, gap := g.category(in, g.columns("categories", i), e.Missing, indicated)
		codes[k] = code
		if in.Width() > 0 {
			if in.Shares == nil {
				a.codes[[2]int{e.Start(k), in.Width()}] = code
			}
			first := a.add(in.Width(), func() string { return g.indicators(in, code, neutral) })
			for c := range in.Width() {
				a.from[e.Start(k)+c] = first + c
			}
		}
		if indicated {
			a.from[j] = a.add(1, func() string { return gap })
		}
	}
	a.bases(e, codes)
	return a
}

// category returns a column's level from 1 or else 0, whether it is unseen or a gap with no indicator, and its gap indicator if it has one.
func (g *graph) category(in *encode.Input, text string, missingCodes []string, indicated bool) (code, neutral, gap string) {
	code = g.levelCode(in, text)
	var missing string
	if indicated || missingCodes != nil {
		missing = g.matches(text, missingPattern(missingCodes))
		code = g.op("Mul", code, g.op("Sub", g.numbers(1), missing))
	}
	neutral = g.indicator(g.op("Equal", code, g.numbers(0)))
	if indicated {
		neutral = g.op("Sub", neutral, missing)
		gap = g.op("Add", missing, g.op("Mul", neutral, g.numbers(in.GapShare())))
	}
	return code, neutral, gap
}

func (g *graph) indicators(in *encode.Input, code, neutral string) string {
	codes := g.series(in.Width(), func(c int) float64 { return float64(len(in.Levels) - in.Width() + c + 1) })
	indicators := g.indicator(g.op("Equal", code, codes))
	if in.Shares != nil {
		indicators = g.op("Add", indicators, g.op("Mul", neutral, g.numbers(in.Shares[1:]...)))
	}
	return indicators
}
