package layers

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// Tame shortens the tails of each column that has heavy ones, which is a kurtosis above 6 in the training rows. Such a column
// is measured from its median, in units of a quarter of the range of its middle 90%. At a distance d beyond that range it
// has grown by only log(1 + d). Other columns stay as they are, and so does sparse input of over 1,000 columns.
func Tame() graph.Func {
	const widestSparse = 1000
	return func(scope *graph.Scope, x *G.Node) (*G.Node, error) {
		s := (*trace.Scope)(scope)
		_, cols := trace.Matrix("layers.Tame", x)
		if cols > widestSparse && s.Sparse(x) {
			return x, nil
		}
		fields := fromTallies(s, x, func(tallies []tally) (fields [][]float64) {
			fields = make([][]float64, 4)
			for _, t := range tallies {
				for i, value := range t.bulk() {
					fields[i] = append(fields[i], value)
				}
			}
			return fields
		})
		if slices.Min(fields[3]) == math.MaxFloat32 {
			return x, nil
		}
		row := func(i int) *G.Node { return scope.Const(fields[i], 1, cols) }
		z := graph.Mul(graph.Sub(x, row(0)), row(1))
		within := graph.Min(graph.Max(z, row(2)), row(3))
		beyond := graph.Sub(z, within)
		return graph.Add(within, graph.Mul(trace.Map(ir.Sign, beyond), graph.Log1p(graph.Abs(beyond)))), nil
	}
}

// bulk returns a heavy-tailed column's median, 1 over its unit, and the ends of its middle range in those terms.
// For any other column it returns what changes nothing.
func (t tally) bulk() [4]float64 {
	const heavy, tail, units = 6, 0.05, 4
	mean, deviation := stat.PopMeanStdDev(t.values, t.weights)
	if len(t.values) < 3 || !(stat.MomentAbout(4, t.values, mean, t.weights) > heavy*math.Pow(deviation, 4)) {
		return [4]float64{0, 1, -math.MaxFloat32, math.MaxFloat32}
	}
	quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, t.values, t.weights) }
	low, median, high := quantile(tail), quantile(0.5), quantile(1-tail)
	unit := cmp.Or(high-low, deviation) / units
	return [4]float64{median, 1 / unit, (low - median) / unit, (high - median) / unit}
}
