package layers

import (
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// Standardize is (x − mean) / deviation, with each column's weighted mean and
// standard deviation (divisor Σw) over the training rows. They are measured
// once, before training, and stored in the model.
//
// A column of zeros and ones stays as it is, and any other constant column
// becomes zero. Sparse input is scaled but not centred, so it stays sparse.
func Standardize() graph.Func {
	return func(scope *graph.Scope, x *G.Node) (*G.Node, error) {
		if hasNoTerms(x) {
			return x, nil
		}
		s := (*trace.Scope)(scope)
		_, cols := trace.Matrix("layers.Standardize", x)
		measure, y := denseSpread, x
		if s.Sparse(x) {
			measure = sparseSpread
		}
		mean, scale := measure(s, x)
		for j, deviation := range scale {
			if scale[j] = 1 / deviation; !(scale[j] > 0) {
				return nil, fmt.Errorf("layers.Standardize: column %s has no finite variance; rescale it, or check the layers before", s.ColumnName(x, j))
			}
		}
		if mean != nil {
			y = graph.Sub(x, trace.Const(s.Graph(), mean, 1, cols))
		}
		return graph.Mul(y, trace.Const(s.Graph(), scale, 1, cols)), nil
	}
}

// means returns the weighted means of some functions of x.
func means(s *trace.Scope, x *G.Node, of func(b *ir.Builder, x ir.Value) []ir.Value) [][]float64 {
	return s.Sums(x, func(b *ir.Builder, x ir.Value) []ir.Value {
		values := of(b, x)
		for i, v := range values {
			values[i] = b.Div(b.Outer(v, b.Weight()), b.SumRows(b.Weight()))
		}
		return values
	})
}

// denseSpread takes two passes, since Σx² − (Σx)² cancels far from zero.
func denseSpread(s *trace.Scope, x *G.Node) (mean, deviation []float64) {
	first := means(s, x, func(b *ir.Builder, x ir.Value) []ir.Value {
		return []ir.Value{x, b.Zip(ir.NotEqual, x, b.Zip(ir.NotEqual, x, b.Const(0)))}
	})
	rough, notIndicator := first[0], first[1]
	second := means(s, x, func(b *ir.Builder, x ir.Value) []ir.Value {
		d := b.Sub(x, b.Const(rough...))
		return []ir.Value{d, b.Map(ir.Square, d)}
	})
	mean, deviation = make([]float64, len(rough)), make([]float64, len(rough))
	for j, rest := range second[0] {
		mean[j], deviation[j] = rough[j]+rest, math.Sqrt(max(second[1][j]-rest*rest, 0))
		if notIndicator[j] == 0 {
			mean[j], deviation[j] = 0, 1
		} else if deviation[j] <= 0x1p-52*math.Abs(mean[j]) {
			deviation[j] = 1
		}
	}
	return mean, deviation
}

// sparseSpread uses only functions that keep zeros. The nonzeros are all 1 if Σ1 = Σx = Σx² over them.
func sparseSpread(s *trace.Scope, x *G.Node) (_, deviation []float64) {
	m := means(s, x, func(b *ir.Builder, x ir.Value) []ir.Value {
		return []ir.Value{b.Zip(ir.NotEqual, x, b.Const(0)), x, b.Map(ir.Square, x)}
	})
	deviation = make([]float64, len(m[0]))
	for j, square := range m[2] {
		switch variance := square - m[1][j]*m[1][j]; {
		case square == 0, m[0][j] == square && m[1][j] == square:
			deviation[j] = 1
		case variance <= 1e-12*square: // constant, as far as these sums can tell
			deviation[j] = math.Sqrt(square)
		default:
			deviation[j] = math.Sqrt(variance)
		}
	}
	return nil, deviation
}
