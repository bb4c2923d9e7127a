package bayes

import (
	"context"
	"fmt"
	"strconv"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/training"
)

// ReadCodes encodes the rows again, with each column of numbers as a category
// whose levels are the whole numbers from 0 to the column's largest.
func ReadCodes(ctx context.Context, t *training.Set) error {
	const mostCode, mostLevels, mostDense = 10_000, 1 << 22, 128
	e, inputs := t.Encoding, []int(nil)
	for k := range e.NumInputs() {
		if kind(e, k) == table.Number {
			inputs = append(inputs, k)
		}
	}
	if inputs == nil {
		return nil
	}
	src, err := e.Derive(func(e *encode.Encoding) { e.Means = make([]float64, e.NumInputs()) }).Apply(ctx, t.Table, true)
	if err != nil {
		return err
	}
	defer src.Close()
	var b ir.Builder
	x := b.Zip(ir.Mask, b.Gather(b.Input(e.Width()), ir.Table(len(inputs), func(i int) int { return e.Start(inputs[i]) })), b.Weight())
	out, err := engine.SumValues(ctx, &b, src, nil, b.MaxRows(x), b.MaxRows(b.Zip(ir.NotEqual, x, b.Map(ir.Floor, b.Map(ir.Abs, x)))))
	if err != nil {
		return err
	}
	all, levels := make([]encode.Input, e.NumInputs()), 0
	for k := range all {
		all[k] = e.Input(k)
	}
	for i, k := range inputs {
		if out[0][i] > mostCode || out[1][i] != 0 {
			return fmt.Errorf("column %q is not coded as whole numbers from 0 to %d; read it as a category", all[k].Name, mostCode)
		}
		levels += int(out[0][i]) + 1
		if levels > mostLevels {
			return fmt.Errorf("the columns have more than the limit of %d levels in all", mostLevels)
		}
		all[k].Kind = table.Category
		for code := range int(out[0][i]) + 1 {
			all[k].Levels = append(all[k].Levels, strconv.Itoa(code))
		}
	}
	t.Encoding = e.Derive(func(derived *encode.Encoding) {
		derived.Inputs, derived.Gaps, derived.Sparse = all, nil, e.Sparse || levels > mostDense
		for _, k := range e.Gaps {
			if all[k].Kind != table.Category {
				derived.Gaps = append(derived.Gaps, k)
			}
		}
	})
	coded, err := t.Encoding.Apply(ctx, t.Table, true)
	if err != nil {
		return err
	}
	defer t.Source.Close()
	t.Source = coded
	return nil
}
