package model

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

// A Family is what a regression's likelihood says of itself. Each program gives one number. Its input
// is a row's scores, its slot ir.Theta is Own, and all but Mean may read the row's target and weight.
type Family struct {
	// Own holds the likelihood's parameters, and then any dispersion.
	Own     ir.Floats `json:"own,omitempty"`
	Support Support   `json:"support,omitempty"`
	// Targets is 0 unless there are several. The programs are then those of one, which has one score and an equal share of Own.
	Targets int `json:"targets,omitempty"`

	Mean *ir.Program `json:"mean"`
	Loss *ir.Program `json:"loss"`
	// Constant, unless nil, is what weight·Loss lacks of a row's negative log-likelihood.
	Constant *ir.Program `json:"constant,omitempty"`
	// Deviance is set if twice the loss is one.
	Deviance bool `json:"deviance,omitempty"`

	// CDF, unless nil, is the probability of a target up to the row's.
	CDF *ir.Program `json:"cdf,omitempty"`
	// Freedom is 0 if the scores fix the target's spread. Otherwise it is the degrees of freedom that
	// the spread was estimated on, and Bias is the share by which that estimate is expected to fall short.
	Freedom float64 `json:"freedom,omitempty"`
	Bias    float64 `json:"bias,omitempty"`
}

// Import copies one of the family's programs into b, as a function of the given scores. It gives a number for each target.
func (f *Family) Import(b *ir.Builder, q *ir.Program, scores ir.Value) ir.Value {
	return f.ImportAt(b, q, scores, func(at, size int) ir.Value { return b.Const(f.Own[at:][:size]...) })
}

// ImportAt is Import with other values in the place of Own.
func (f *Family) ImportAt(b *ir.Builder, q *ir.Program, scores ir.Value, own func(at, size int) ir.Value) ir.Value {
	all, targets := make([]ir.Value, f.values()), b.Targets(f.Targets)
	for j := range all {
		width := b.Size(scores) / len(all)
		all[j] = b.Import(q, func(n ir.Node) (ir.Value, bool) {
			switch n.Op {
			case ir.Input:
				return b.Slice(scores, j*width, (j+1)*width), true
			case ir.Target:
				return b.Slice(targets, j, j+1), true
			case ir.Arg:
				return own(j*len(f.Own)/len(all)+n.Dims[1], n.Size), true
			}
			return 0, false
		})[0]
	}
	return b.PerRow(b.Concat(all...))
}

// values is how many a row has.
func (f *Family) values() int { return max(f.Targets, 1) }

// OfLabels reports whether there is a family, and its targets are labels. Their means are then probabilities.
func (f *Family) OfLabels() bool { return f != nil && f.Support == Labels }

// Decides returns the label, 0 or 1, for such a probability.
func Decides(probability float64) float64 { return math.RoundToEven(probability) }

// Misfit returns the weighted sum of the rows' losses and their negative log-likelihood, which is NaN
// if there is none. The block holds scores. A target that the family cannot have is an error.
func (f *Family) Misfit(ctx context.Context, block *rows.Block, where func(row int) string) (loss, negativeLog float64, _ error) {
	if err := f.Support.Check(ctx, block, where); err != nil {
		return 0, 0, err
	}
	var b ir.Builder
	scores, constant := b.Input(block.Cols), b.PerRow(b.Const(math.NaN()))
	if f.Constant != nil {
		constant = f.Import(&b, f.Constant, scores)
	}
	sum := func(v ir.Value) ir.Value { return b.SumRows(b.Zip(ir.Mask, b.Sum(v), b.Weight())) }
	out, err := engine.SumValues(ctx, &b, block, nil, sum(b.Mul(b.Weight(), f.Import(&b, f.Loss, scores))), sum(constant))
	if err != nil {
		return 0, 0, err
	}
	return out[0][0], out[0][0] + out[1][0], nil
}

// Logistic reports whether there is a family, and its mean is the sigmoid of its score.
func (f *Family) Logistic() bool {
	return f != nil && len(f.Mean.Nodes) == 2 && f.Mean.Nodes[1].Op == ir.Sigmoid
}

func (f *Family) programs() []*ir.Program {
	if f == nil {
		return nil
	}
	return []*ir.Program{f.Mean, f.Loss, f.Constant, f.CDF}
}

func (f *Family) check(scores, targets int) error {
	if f == nil && targets == 0 {
		return nil
	} else if f == nil || f.Targets != targets || targets > 0 && (scores != targets || f.CDF != nil) {
		return errors.New("the likelihood does not fit the number of targets")
	}
	scores, own := scores/f.values(), len(f.Own)/f.values()
	if _, known := supports[f.Support]; !known || f.Mean == nil || f.Loss == nil || !(f.Freedom >= 0 && f.Bias >= 0 && f.Bias < 1) {
		return errors.New("the likelihood needs a mean, a loss, a known support and degrees of freedom that are not negative")
	}
	err := checkProgram("mean", f.Mean, 1, 1, scores, own)
	for _, q := range f.programs()[1:] {
		err = errors.Join(err, checkProgram("likelihood", q, 1, 1, scores, own, ir.Target, ir.Weight))
	}
	return err
}

// A Support is the set of targets that a likelihood can have. The empty one has all numbers.
type Support string

// The supports.
const (
	Counts      Support = "counts"
	Positive    Support = "positive"
	NonNegative Support = "non_negative"
	Shares      Support = "shares"
	Labels      Support = "labels"
)

var supports = map[Support]string{
	"":          "a number",
	Counts:      "a count: 0, 1, 2 and so on. For a rate, give the count as the target and the logarithm of the exposure as the offset",
	Positive:    "a number above 0. A Tweedie loss takes 0 too",
	NonNegative: "a number of 0 or more",
	Labels:      "a label: 0 or 1, or no or yes",
	Shares:      "a share from 0 to 1, or a count of successes with a column of trials",
}

// Outside is 1 for each target in y that is not in the support, and otherwise 0.
func (s Support) Outside(b *ir.Builder, y ir.Value) ir.Value {
	negative := b.Zip(ir.Less, y, b.Const(0))
	switch s {
	case Counts:
		return b.Zip(ir.Max, negative, b.Zip(ir.NotEqual, y, b.Map(ir.Floor, y)))
	case Positive:
		return b.Zip(ir.LessEq, y, b.Const(0))
	case NonNegative:
		return negative
	case Shares:
		return b.Add(negative, b.Zip(ir.Less, b.Const(1), y))
	case Labels:
		return b.Zip(ir.NotEqual, y, b.Map(ir.Square, y))
	}
	return b.Mul(y, b.Const(0))
}

// Check returns an error for the block's first row that has weight and a target outside the support.
func (s Support) Check(ctx context.Context, block *rows.Block, where func(row int) string) error {
	var b ir.Builder
	y := b.Targets(len(block.Targets))
	outside, err := engine.MapValues(ctx, &b, block, nil, b.Zip(ir.Mask, s.Outside(&b, y), b.Weight()), y)
	if err != nil {
		return err
	}
	if i := slices.Index(outside[0], 1); i >= 0 {
		return s.Refuse(where(i/b.Size(y)), outside[1][i])
	}
	return nil
}

// Refuse returns the error for a target that is not in the support.
func (s Support) Refuse(place string, y float64) error {
	return fmt.Errorf("%s: the target is %s, but this likelihood needs %s", place, table.FormatNumber(y), supports[s])
}
