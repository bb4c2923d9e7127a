package bayes

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// never stands for log 0, so that a count of 0 times it is 0. Its exponential is the least float64.
const never = -745

// A span is the values of x from lo up to hi.
type span struct{ lo, hi int }

// multinomials lists the values of x that make up each categorical or multinomial distribution.
func (l *layout) multinomials() [][]span {
	var groups [][]span
	var shared []span
	for k, family := range l.families {
		if family != Multinomial && family != Categorical {
			continue
		}
		switch s, last := (span{l.Start(k), l.Start(k + 1)}), len(shared)-1; {
		case !numeric(l.Encoding, k):
			groups = append(groups, []span{s})
		case last >= 0 && shared[last].hi == s.lo:
			shared[last].hi = s.hi
		default:
			shared = append(shared, s)
		}
	}
	if shared != nil {
		groups = append(groups, shared)
	}
	return groups
}

// tally sums by class the values of x, and how often they are above 0, as far as the
// distributions need those. What was imputed is taken out again.
func (f *fitter) tally(ctx context.Context) (err error) {
	var b ir.Builder
	x, zero := b.Input(f.Width()), b.Const(0)
	byClass := b.Mul(b.OneHot(b.Target(), f.k), b.Weight())
	outputs := []ir.Value{zero, zero, zero}
	if f.groups != nil || len(f.Gaps) > 0 {
		outputs[0] = b.Outer(x, byClass)
	}
	if f.has(Bernoulli) {
		outputs[1] = b.Outer(b.Zip(ir.Less, zero, x), byClass)
	}
	if f.has(Multinomial) {
		outputs[2] = b.Top(b.Map(ir.Neg, x))
	}
	if slices.Max(outputs) == zero {
		return nil
	}
	out, err := engine.SumValues(ctx, &b, f.src, nil, outputs...)
	if err != nil {
		return err
	}
	f.sums, f.above = out[0], out[1]
	for _, k := range f.Gaps {
		for c := range f.k {
			switch at, absent := f.Start(k)*f.k+c, f.absent(k, c); {
			case f.families[k] == Multinomial:
				f.sums[at] = without(f.sums[at], absent*f.Mean(k))
			case f.families[k] == Bernoulli && f.Mean(k) > 0:
				f.above[at] = without(f.above[at], absent)
			}
		}
	}
	if out[2][0] > 0 {
		return f.refuseNegative(ctx)
	}
	return nil
}

// without is sum − part, and exactly 0 if only rounding is left.
func without(sum, part float64) float64 {
	if sum-part <= rounding*sum {
		return 0
	}
	return sum - part
}

// absent is the weight of class c's rows that miss input k.
func (f *fitter) absent(k, c int) float64 {
	if at, ok := gap(f.Encoding, k); ok {
		return f.sums[at*f.k+c]
	}
	return 0
}

func (f *fitter) refuseNegative(ctx context.Context) error {
	s, err := takeSurvey(ctx, f.Encoding, f.src)
	for k := 0; err == nil && k < len(f.families); k++ {
		if f.families[k] == Multinomial && s.negative[f.Start(k)] > 0 {
			return advice.Errorf("column %q has negative values, which cannot be counts; use another %s", f.Input(k).Name, advice.Setting("Distribution"))
		}
	}
	return err
}

// fitMultinomials estimates p = (count + s) / Σ(count + s), and stores its logarithm,
// and the mean count of a row.
func (f *fitter) fitMultinomials(probabilities []float64) error {
	k, d := f.k, f.values()
	logs, lengths := make([]float64, f.model.Width()*k), make([]float64, len(f.groups)*k)
	totals, smoothings, scales := make([]float64, k), make([]float64, k), make([]float64, k)
	type line = kernel.Operand[float64]
	for l, group := range f.groups {
		size := 0
		clear(totals)
		for _, s := range group {
			size += s.hi - s.lo
			kernel.Fold(kernel.Add, scales, f.sums[s.lo*k:s.hi*k], s.hi-s.lo)
			kernel.Axpy(totals, 1, scales)
		}
		f.Free += k * (size - 1)
		for c, total := range totals {
			if math.IsInf(total, 0) {
				return fmt.Errorf("the counts of class %q are too large to add up; scale them down", f.Classes[c])
			}
			lengths[l*k+c], smoothings[c] = total/f.ClassWeights[c], f.Smoothing
			if total == 0 {
				smoothings[c] = 1
			}
			scales[c] = total + smoothings[c]*float64(size)
		}
		for _, s := range group {
			part, sums, n := logs[s.lo*k:s.hi*k], f.sums[s.lo*k:], s.hi-s.lo
			kernel.Zip(kernel.Add, part, line{Data: sums, Stride: k}, line{Data: smoothings}, n, k)
			kernel.Zip(kernel.Div, part, line{Data: part, Stride: k}, line{Data: scales}, n, k)
			kernel.Transpose(probabilities[s.lo:], d, part, k, n, k)
			kernel.Map(kernel.Log, part, part)
			kernel.Zip(kernel.Max, part, line{Data: part}, line{Data: []float64{never}, Scalar: true}, 1, len(part))
			f.LogLikelihood += kernel.Dot(part, sums)
		}
	}
	f.parts.Append("lengths", lengths, len(f.groups), k)
	f.countsAt = f.parts.Append("count_weights", logs, f.model.Width(), k)
	return nil
}

// fitBernoullis estimates p = (ones + s) / (n + 2s). The constants gain log(1−p), and a
// value above 0 adds the log odds. A gap takes the constant back.
func (f *fitter) fitBernoullis(probabilities, constants []float64) {
	k, d := f.k, f.values()
	weights := make([]float64, f.model.Width()*k)
	for in, family := range f.families {
		if family != Bernoulli {
			continue
		}
		gapAt, hasGap := gap(f.model, in)
		for c := range k {
			n, smoothing := without(f.ClassWeights[c], f.absent(in, c)), f.Smoothing
			if n == 0 {
				smoothing = 1
			}
			for j := f.Start(in); j < f.Start(in+1); j++ {
				ones := f.above[j*k+c]
				zeros := without(n, ones)
				p, q := (ones+smoothing)/(n+2*smoothing), (zeros+smoothing)/(n+2*smoothing)
				logP, logQ := max(math.Log(p), never), max(math.Log(q), never)
				probabilities[c*d+j], weights[j*k+c] = min(p, 1), logP-logQ
				constants[c] += logQ
				if hasGap {
					weights[gapAt*k+c] = -logQ
				}
				f.LogLikelihood += ones*logP + zeros*logQ
				f.Free++
			}
		}
	}
	f.presenceAt = f.parts.Append("presence_weights", weights, f.model.Width(), k)
}
