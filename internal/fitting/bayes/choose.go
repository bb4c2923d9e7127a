package bayes

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/model"
)

// A column says what the cells of an input of numbers are like.
type column struct {
	input            int
	binary, negative bool
	nonzero          float64 // share of the weight
}

func (c column) sparse() bool { return !c.negative && c.nonzero <= 0.5 }

// A reading is one way to give columns their families.
type reading func(column) Family

// separately looks at each column alone.
func separately(c column) Family {
	if c.binary && c.nonzero > 0 && c.nonzero < 1-rounding {
		return Bernoulli
	}
	return Gaussian
}

// asFlags is separately, but spends no parameters on the many columns of a sparse table that are never set.
func asFlags(c column) Family {
	if c.nonzero == 0 {
		return Unused
	}
	return separately(c)
}

func asPresence(c column) Family {
	if c.sparse() && c.nonzero > 0 {
		return Bernoulli
	}
	return asFlags(c)
}

func asCounts(c column) Family {
	if c.sparse() {
		return Multinomial
	}
	return separately(c)
}

func asCountsAndFlags(c column) Family {
	if c.binary {
		return asFlags(c)
	}
	return asCounts(c)
}

func allAsCounts(c column) Family {
	if c.negative {
		return Gaussian
	}
	return Multinomial
}

// A bag is at least this many sparse columns, which may be flags, counts or amounts. A large one is usually words.
const leastBag, largeBag = 10, 100

// readings lists the ways in which the columns may be meant, the usual one first.
func readings(columns []column) []reading {
	sparse, flags := 0, true
	for _, c := range columns {
		if c.sparse() {
			sparse, flags = sparse+1, flags && c.binary
		}
	}
	switch {
	case sparse < leastBag:
		return []reading{separately}
	case flags:
		return []reading{asFlags, asCounts}
	case sparse < largeBag:
		return []reading{asFlags, asCounts, asCountsAndFlags, asPresence, allAsCounts}
	}
	return []reading{asCounts, asCountsAndFlags, asPresence, allAsCounts, asFlags}
}

// choose returns the usual reading of the columns, unless another predicts held-out rows of a sample clearly better.
func (f *fitter) choose(ctx context.Context, columns []column) (reading, error) {
	const clearly = 2 // standard errors
	all := readings(columns)
	if len(all) == 1 {
		return all[0], nil
	}
	t, err := f.newTrial(ctx, columns)
	if err != nil {
		return nil, err
	}
	var usual []float64
	var tried [][]Family
	best, most := all[0], 0.0
	for _, read := range all {
		families := make([]Family, len(t.columns))
		for j, c := range t.columns {
			families[j] = read(c)
		}
		if slices.ContainsFunc(tried, func(other []Family) bool { return slices.Equal(other, families) }) {
			continue
		}
		tried = append(tried, families)
		losses, err := t.losses(ctx, families)
		switch {
		case err != nil:
			return nil, err
		case losses == nil && usual == nil:
			return best, nil
		case usual == nil:
			usual = losses
		case losses != nil:
			gains := floats.SubTo(losses, usual, losses)
			gain, spread := stat.PopMeanStdDev(gains, t.W)
			if gain > clearly*spread*floats.Norm(t.W, 2)/floats.Sum(t.W) && gain > most {
				best, most = read, gain
			}
		}
	}
	return best, nil
}

// The size of a trial.
const (
	trialFolds, trialRows = 3, 4096
	trialCells            = 1 << 20 // stored, or made dense for Gaussian columns
	trialParameters       = 1 << 16
)

// A trial is a sparse sample of the rows and columns, on which readings are cross-validated.
type trial struct {
	rows.Block
	parent  *fitter
	columns []column
	folds   []uint64 // of each row; copies share theirs
}

func (f *fitter) newTrial(ctx context.Context, columns []column) (*trial, error) {
	filled := 1.0
	for _, c := range columns {
		filled += c.nonzero
	}
	sample, err := f.src.Sample(ctx, min(trialRows, int(trialCells/filled)), 0)
	if err != nil {
		return nil, err
	}
	t := &trial{Block: rows.Block{Starts: []int{0}}, parent: f}
	stride, places := 1+len(columns)*f.k/trialParameters, make([]int32, f.Width()) // from 1
	for i, c := range columns {
		if !c.sparse() || i%stride == 0 {
			t.columns = append(t.columns, c)
			places[f.Start(c.input)] = int32(len(t.columns))
		}
	}
	for i := range sample.N {
		row, hash := sample.Stored(i), uint64(0)
		index, values := sample.Nonzeros(nil, nil, row)
		for n, j := range index {
			if at, v := places[j]-1, values[n]; at >= 0 && v != 0 && !(t.columns[at].sparse() && f.imputed(t.columns[at].input, v)) {
				t.Index, t.Values = append(t.Index, at), append(t.Values, v)
				hash += scramble(scramble(uint64(j)) ^ math.Float64bits(v))
			}
		}
		t.Starts, t.folds = append(t.Starts, len(t.Index)), append(t.folds, hash%trialFolds)
		t.Y, t.W = append(t.Y, sample.Y[row]), append(t.W, sample.Weight(row))
	}
	t.N, t.Cols = sample.N, len(t.columns)
	return t, nil
}

// imputed reports whether v is what a missing cell of input k was filled with.
func (f *fitter) imputed(k int, v float64) bool {
	if v != f.Mean(k) {
		return false
	}
	_, hasGaps := gap(f.Encoding, k)
	return hasGaps
}

// scramble is a multiplicative hash.
func scramble(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	x = (x ^ x>>32) * odd
	return x ^ x>>29
}

// losses gives each row's Brier score under a fit to the other folds, or nil if that cannot be had, or not cheaply.
// Naive Bayes is so often sure and wrong that a few rows would decide its log loss.
func (t *trial) losses(ctx context.Context, families []Family) ([]float64, error) {
	if len((&layout{families: families}).inputs(Gaussian))*t.N > trialCells {
		return nil, nil
	}
	losses := make([]float64, t.N)
	for fold := range uint64(trialFolds) {
		var train, test []int32
		weights := make([]float64, t.parent.k)
		for i, own := range t.folds {
			if own == fold {
				test = append(test, int32(i))
			} else {
				train = append(train, int32(i))
				weights[int(t.Y[i])] += t.W[i]
			}
		}
		if floats.Sum(weights) == 0 {
			return nil, nil
		}
		e := &encode.Encoding{Classes: t.parent.Classes, ClassWeights: weights, Columns: t.Cols, Sparse: true}
		f := newFitter(&model.Parts{Encoding: e.Derive(func(*encode.Encoding) {}), BaseRates: t.parent.parts.BaseRates}, t.View(train), t.parent.Options)
		f.families = families
		if f.estimate(ctx) != nil { // a fault in the data is left for the real fit, which can name its column
			return nil, ctx.Err()
		}
		var b ir.Builder
		proba, _ := b.Softmax(f.LogJoint(&b, func(v ir.Value) ir.Value { return v }))
		held := t.View(test)
		held.Cols = f.model.Width()
		out, err := engine.MapValues(ctx, &b, held, [][]float64{f.parts.Theta}, b.Sum(b.Map(ir.Square, b.Sub(proba, b.OneHot(b.Target(), f.k)))))
		if err != nil {
			return nil, err
		}
		for i, row := range test {
			losses[row] = out[0][i]
		}
	}
	return losses, nil
}
