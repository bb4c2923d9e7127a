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

// CompileValues is Compile for the program that gives b's outputs.
func CompileValues(b *ir.Builder, sparse bool, outputs ...ir.Value) (*Plan, error) {
	program, err := b.Program(outputs...)
	if err != nil {
		return nil, err
	}
	return Compile(program, sparse)
}

// SumValues is likewise Sum.
func SumValues(ctx context.Context, b *ir.Builder, src rows.Source, args [][]float64, outputs ...ir.Value) ([][]float64, error) {
	program, err := b.Program(outputs...)
	if err != nil {
		return nil, err
	}
	return Sum(ctx, program, src, args...)
}

// MapValues is likewise Map. It gives each row its copy of a Shared output.
func MapValues(ctx context.Context, b *ir.Builder, block *rows.Block, args [][]float64, outputs ...ir.Value) ([][]float64, error) {
	program, err := b.RowProgram(outputs...)
	if err != nil {
		return nil, err
	}
	return Map(ctx, program, block, args...)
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
