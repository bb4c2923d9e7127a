package discriminative

import (
	"cmp"
	"context"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/optimizers"
)

// AsNetwork returns the spec with the f, the optimiser and the stopping rules of the network form, for fits to most of the rows of ds.
func (s Spec) AsNetwork(ctx context.Context, ds *data.Dataset) (Spec, error) {
	constant := s
	constant.F = layers.Chain(layers.Polynomial(0), layers.Output())
	f, err := constant.begin(ctx, ds)
	if err != nil {
		return s, err
	}
	defer f.Source.Close()
	stats, err := f.Table.Stats(ctx)
	if err != nil {
		return s, err
	}
	offset, variance, err := f.beyondOffset()
	if err != nil {
		return s, err
	}
	start, scale := f.scoreUnits(offset, variance)
	plan := planNetwork(ds.Rows(), f.Encoding)
	s.F = layers.Chain(plan.body(), outputIn(start, scale))
	s.Optimizer, s.Stop = plan.optimizer(variance)
	if suitsFloat32(stats.Columns, start, scale) {
		s.Precision = graph.Float32
	}
	return s, nil
}

// A networkPlan holds what follows from the shape of the data.
type networkPlan struct {
	ramps, curves int // of each number; none for sparse rows that are too wide to be made dense
	units, batch  int
	updates       float64 // in an epoch
}

func planNetwork(rows int, e *encode.Encoding) networkPlan {
	const (
		rampsPerRoot, mostRamps, allRamps = 0.6, 96, 1000 // for each root of the rows; of a number; of all numbers
		mostCurves, allCurves             = 4, 512
		widestRamped                      = 1000 // sparse numbers
		fewRows, narrow, wide             = 2000, 64, 128
		lanes, smallest, largest          = 32, 64, 1024
		batchPerRoot                      = 1.8
		trainingShare                     = 0.8
	)
	numbers, root := e.NumInputs(), math.Sqrt(float64(rows))
	for _, in := range e.Inputs {
		if in.Levels != nil {
			numbers--
		}
	}
	p := networkPlan{units: wide, batch: min(max(int(batchPerRoot*root)/lanes*lanes, smallest), largest)}
	p.updates = math.Ceil(trainingShare * float64(rows) / float64(p.batch))
	if rows < fewRows {
		p.units = narrow
	}
	if numbers = max(1, numbers); !e.Sparse || numbers <= widestRamped {
		p.ramps = max(1, min(int(rampsPerRoot*root), mostRamps, allRamps/numbers))
		p.curves = max(1, min(mostCurves, allCurves/numbers))
	}
	return p
}

// body is the network but for its output.
func (p networkPlan) body() graph.Func {
	const levelWidth, sparseWidth, dropout = 4, 8, 0.1
	numbers := layers.Ramps(p.ramps, p.curves)
	if p.ramps == 0 {
		numbers = layers.Chain(layers.Standardize(), layers.Dense(sparseWidth))
	}
	hidden := layers.Chain(layers.Dense(p.units), layers.ReLU, layers.Dropout(dropout))
	return layers.Chain(layers.Embed(levelWidth, numbers), hidden, hidden)
}

// optimizer takes the variance of the target, which the gradient is in the units of.
func (p networkPlan) optimizer(variance float64) (optimizers.Optimizer, optimizers.Stop) {
	const (
		rate, beta2, epsilon                 = 6e-3, 0.99, 1e-8
		fewestEpochs, mostEpochs, allUpdates = 10, 100, 3000 // over which the rate falls to 0
		mostDecay, decayEpochs               = 0.3, 10       // the fewest in which a weight is forgotten
		averageEpochs, fewest, most          = 4, 20, 2000   // what the running average spans, and its limits in updates
		patience, patientUpdates             = 5, 150
	)
	epochs := min(max(int(allUpdates/p.updates), fewestEpochs), mostEpochs)
	adam := optimizers.Adam{
		Rate: rate, Batch: p.batch, Beta2: beta2, Epsilon: epsilon * variance, Schedule: optimizers.Cosine(epochs),
		WeightDecay: min(mostDecay, 1/(rate*decayEpochs*p.updates)), Average: 1 - 1/min(max(averageEpochs*p.updates, fewest), most),
	}
	return adam, optimizers.Stop{Steps: epochs, Patience: int(max(patience, patientUpdates/p.updates))}
}

// beyondOffset returns the mean offset and the variance of the target. Where the score predicts the target, that is of what the offset leaves.
func (f *fitting) beyondOffset() (offset, variance float64, _ error) {
	p := f.problem
	if !f.Table.HasOffset() {
		return 0, cmp.Or(p.TargetVariance, 1), nil
	}
	mean := func(b *ir.Builder, of ir.Value) []ir.Value {
		return []ir.Value{b.Div(b.SumRows(b.Mul(b.Weight(), of)), b.Const(f.Encoding.Weight))}
	}
	first, err := f.sum(f.Source, func(b *ir.Builder) []ir.Value { return mean(b, b.Offset()) })
	if err != nil {
		return 0, 0, err
	} else if !p.Centred {
		return first[0], cmp.Or(p.TargetVariance, 1), nil
	}
	second, err := f.sum(f.Source, func(b *ir.Builder) []ir.Value {
		return mean(b, b.Map(ir.Square, b.Sub(b.Sub(b.Target(), b.Offset()), b.Const(p.TargetMean-first[0]))))
	})
	if err != nil {
		return 0, 0, err
	}
	return first[0], cmp.Or(second[0], 1), nil
}

// scoreUnits returns, for an f that is an intercept alone, about its best value and a change in it that is neither small nor large.
func (f *fitting) scoreUnits(offset, variance float64) (start, scale []float64) {
	p := f.problem
	start, scale = slices.Clone(p.Start[:p.Outputs()]), f.layout.scales()
	if scale != nil {
		scale[0] *= math.Sqrt(variance / cmp.Or(p.TargetVariance, 1))
		return start, scale
	}
	rates := f.BaseRates()
	for c := range start {
		if start[c] = p.TargetMean; rates != nil {
			const least = 1e-6 // of a class that has no weight
			start[c] = math.Log(max(rates[len(rates)-len(start)+c], least) / max(rates[0], least))
		}
		start[c] -= offset
	}
	return start, slices.Repeat([]float64{math.Sqrt(variance)}, len(start))
}

// outputIn is an output layer whose parameters are in the units of the scores, so that one rate suits any target.
func outputIn(start, scale []float64) graph.Func {
	bias := slices.Clone(start)
	for c := range bias {
		bias[c] /= scale[c]
	}
	return func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		weighed, err := layers.OutputNoIntercept()(s, x)
		if err != nil {
			return nil, err
		}
		return graph.Mul(graph.Add(weighed, s.Free("b", graph.Values(bias...), 1, len(bias))), s.Const(scale, 1, len(scale))), nil
	}
}

// suitsFloat32 reports whether that type has the range for the columns and the scores, and the digits for their changes.
func suitsFloat32(columns []table.ColumnStats, start, scale []float64) bool {
	const widest, farthest = 1e6, 1e4 // a gradient's square is a scale's fourth power
	fits := func(level, change, limit float64) bool {
		return change < limit && change > 1/limit && math.Abs(level) < farthest*change
	}
	for c := range scale {
		if !fits(start[c], scale[c], widest) {
			return false
		}
	}
	return !slices.ContainsFunc(columns, func(c table.ColumnStats) bool {
		return c.Varies && !fits(c.Mean(), math.Abs(c.Value-c.Mean()), 1e30)
	})
}
