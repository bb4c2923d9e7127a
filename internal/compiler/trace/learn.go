package trace

import (
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
)

// rowsOf lowers a matrix that has one row for each row of the data.
func (t *tracer) rowsOf(x *G.Node) ir.Value {
	if shape := Shape(x); len(shape) != 2 || shape[0] != t.rows {
		Failf("a layer that learns from the data needs shape [%d columns], not %v", t.rows, shape)
	}
	return t.PerRow(t.value(x).v)
}

// learn reads the data, unless an earlier trace of the same f has done so at this point.
func (t *tracer) learn(read func() ([][]float64, error)) [][]float64 {
	t.reads++
	if t.reads > len(t.learned) {
		if t.src == nil {
			Failf("a layer learns from the data, and there is none")
		}
		t.turn.leave()
		defer t.turn.take()
		t.learned = append(t.learned, must(read()))
	}
	return t.learned[t.reads-1]
}

// Measures reports whether the rows can be read, which they cannot before x has all that f needs.
func (s *Scope) Measures() bool { return s.t.src != nil && s.t.needs == nil }

// Sums returns sums over all rows, at the start values. They must not be changed.
func (s *Scope) Sums(x *G.Node, sums func(b *ir.Builder, x ir.Value) []ir.Value) [][]float64 {
	t := s.t
	program := must(t.Program(sums(t.Builder, t.rowsOf(x))...))
	return t.learn(func() ([][]float64, error) { return engine.Sum(t.ctx, program, t.src, t.out.Start) })
}

// Sample returns up to n rows of x at the start values, and their weights. They must not be changed.
func (s *Scope) Sample(x *G.Node, n int) (values, weights []float64) {
	out := s.FromSample(x, n, func(values, weights []float64) [][]float64 { return [][]float64{values, weights} })
	return out[0], out[1]
}

// FromSample returns what derive makes of such a sample. It calls derive once, however often f is traced.
func (s *Scope) FromSample(x *G.Node, n int, derive func(values, weights []float64) [][]float64) [][]float64 {
	t := s.t
	program := must(t.Program(t.rowsOf(x), t.Weight()))
	return t.learn(func() ([][]float64, error) {
		out := must(engine.Map(t.ctx, program, must(t.src.Sample(t.ctx, n, t.spec.Seed)), t.out.Start))
		return derive(out[0], out[1]), nil
	})
}

// Sparse reports whether x is sparse input, or follows from it column by column.
func (s *Scope) Sparse(x *G.Node) bool {
	t := s.t
	v := t.rowsOf(x)
	return t.src != nil && t.src.Shape().Sparse && t.Size(v) == t.spec.Cols &&
		!t.Uses(v, func(n ir.Node) bool {
			return n.Class == ir.Row && (n.Op.Kind() == ir.Other || n.Op == ir.Add || n.Op == ir.Sub)
		})
}
