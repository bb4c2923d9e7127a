package engine

import (
	"context"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
)

// Sum runs a program once in float64 and returns its Shared and Total outputs.
func Sum(ctx context.Context, program *ir.Program, src rows.Source, args ...[]float64) ([][]float64, error) {
	plan, err := Compile(program, src != nil && src.Shape().Sparse)
	if err != nil {
		return nil, err
	}
	r := NewRunner[float64](plan)
	if err := r.Sum(ctx, src, args...); err != nil {
		return nil, err
	}
	out := make([][]float64, len(program.Outputs))
	for i := range out {
		out[i] = r.Output(i)
	}
	return out, nil
}

// SumValues is Sum for the program that gives b's outputs.
func SumValues(ctx context.Context, b *ir.Builder, src rows.Source, outputs ...ir.Value) ([][]float64, error) {
	program, err := b.Program(outputs...)
	if err != nil {
		return nil, err
	}
	return Sum(ctx, program, src)
}

// Map runs a program once in float64 and returns its outputs, all Row values, row after row.
func Map(ctx context.Context, program *ir.Program, b *rows.Block, args ...[]float64) ([][]float64, error) {
	plan, err := Compile(program, b.Starts != nil)
	if err != nil {
		return nil, err
	}
	out := make([][]float64, len(program.Outputs))
	for i, v := range program.Outputs {
		out[i] = make([]float64, b.N*program.Nodes[v].Size)
	}
	return out, NewRunner[float64](plan).Map(ctx, b, out, args...)
}
