package model

import (
	"cmp"
	"context"
	"math"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
)

// Gauss and Hermite's nine points for the normal distribution, from the middle outwards, and their weights.
var (
	hermitePoints  = []float64{0, 1.0232556637891326, 2.07684797867783, 3.20542900285647, 4.512745863399783}
	hermiteWeights = []float64{0.40634920634920635, 0.24409750289493953, 0.04991640676521788, 0.0027891413212317675, 2.2345844007746607e-05}
)

// newPredictive compiles the distribution function of a new observation: the family's, averaged over
// what is not known of the scores. Its input is their lower and upper bounds at the quantile in slot ir.Scales, or their draws.
func newPredictive(p *Parts) (*routine[float64], error) {
	var b ir.Builder
	if p.Draws != nil {
		r, err := compile[float64](&b, false, b.Import(p.Draws.CDF, nil)...)
		if err == nil {
			r.args[ir.Theta] = p.Theta
		}
		return r, err
	}
	k := p.NumScores()
	lower, upper := b.Slice(b.Input(2*k), 0, k), b.Slice(b.Input(2*k), k, 2*k)
	centre, deviation := b.Mul(b.Add(lower, upper), b.Const(0.5)), b.Div(b.Sub(upper, lower), b.Mul(b.Arg(ir.Scales, 0, 1), b.Const(2)))
	others := []float64{1, -1}[:min(k, 2)] // the further scores take just two points
	sum := b.Const(0)
	for i := 1 - len(hermitePoints); i < len(hermitePoints); i++ {
		for _, other := range others {
			shift := make([]float64, k)
			for c := range shift {
				shift[c] = other
			}
			shift[0] = math.Copysign(hermitePoints[max(i, -i)], float64(i))
			cdf := p.Family.Import(&b, p.Family.CDF, b.Add(centre, b.Mul(deviation, b.Const(shift...))))
			sum = b.Add(sum, b.Mul(cdf, b.Const(hermiteWeights[max(i, -i)]/float64(len(others)))))
		}
	}
	return compile[float64](&b, false, sum)
}

// reach returns how many normal deviations an interval must reach to hold a new observation with the given chance.
// Where the spread is estimated, it reaches further, by as much as makes it exact for Gaussian noise.
func (f *Family) reach(level float64) float64 {
	const furthest = 6 // beyond which a distribution function has too few digits
	return min(Student(f.Freedom).Critical(level)/math.Sqrt(1-f.Bias), max(furthest, Student(0).Critical(level)))
}

// observe replaces the bounds of the mean by those of a new observation, for a block at the given row of p. A share has none without its trials.
// input appends what the predictive routine takes for a row of p.
func (j *job) observe(ctx context.Context, p *Batch, at int, b *rows.Block, input func(dst []float64, row int) []float64) error {
	const atOnce = 1 << 12
	f := cmp.Or(j.model.parts.Family, &Family{})
	if f.Support == Shares && b.W == nil {
		return nil
	}
	var searches []quantileSearch
	var inputs []float64
	for i := range b.N {
		change := p.Bounds[3][at+i] - p.Bounds[2][at+i]
		for side, z := range []float64{-j.reach, j.reach} {
			s := quantileSearch{support: f.Support, row: at + i, want: z, trials: max(1, math.Round(b.Weight(b.Stored(i)))), dst: &p.Bounds[2+side][at+i]}
			s.begin(*s.dst, change)
			searches = append(searches, s)
		}
		for len(searches) >= atOnce || i == b.N-1 && len(searches) > 0 {
			block := rows.Block{N: len(searches), F64: inputs[:0]}
			for _, s := range searches {
				block.F64 = input(block.F64, s.row)
				block.Y, block.W = append(block.Y, s.target(s.next)), append(block.W, s.trials)
			}
			inputs, block.Cols, block.Stride = block.F64, len(block.F64)/block.N, len(block.F64)/block.N
			cdf := make([]float64, block.N)
			if bad, err := run(ctx, j.predictive, &block, sink[float64]{outputs: [][]float64{cdf}}, j.critical); err != nil {
				return err
			} else if bad < block.N {
				return j.blame(p.First+searches[bad].row, 0, b, nil)
			}
			left := searches[:0]
			for n, s := range searches {
				if !s.see(cdf[n]) {
					left = append(left, s)
				}
			}
			searches = left
		}
	}
	return nil
}

// A quantileSearch finds the least target at which a distribution function reaches a normal score. It works on
// whole numbers for counts and shares, and on the logarithm of an amount. It widens a bracket, and then narrows that by secants.
type quantileSearch struct {
	support      Support
	row          int
	want, trials float64
	dst          *float64

	next, stride float64
	ends, misses [2]float64 // below and above; a miss is the normal score there less the wanted one
	steps        int
}

func (s *quantileSearch) whole() bool { return s.support == Counts || s.support == Shares }

// begin starts from a guess, and from a change in the target that is not large.
func (s *quantileSearch) begin(guess, change float64) {
	s.ends = [2]float64{math.Inf(-1), math.Inf(1)}
	switch s.support {
	case Shares:
		guess, s.ends[1], s.misses[1] = min(guess*s.trials, s.trials-1), s.trials, math.Inf(1)
		fallthrough
	case Counts:
		s.next, s.stride, s.ends[0], s.misses[0] = math.Round(guess), math.Ceil(math.Sqrt(guess+1)), -1, math.Inf(-1)
	case Positive, NonNegative:
		s.next, s.stride = math.Log(max(guess, math.SmallestNonzeroFloat32)), 1
	default:
		s.next, s.stride = guess, max(change, 1e-9*math.Abs(guess), math.SmallestNonzeroFloat32)
	}
}

func (s *quantileSearch) target(t float64) float64 {
	switch s.support {
	case Shares:
		return t / s.trials
	case Positive, NonNegative:
		return math.Exp(t)
	}
	return t
}

// see takes the distribution function at next, and reports whether the search has ended.
func (s *quantileSearch) see(cdf float64) (done bool) {
	const closeEnough, mostSteps, widening = 1e-7, 400, 4
	miss, side := math.Sqrt2*math.Erfinv(min(max(2*cdf-1, -1), 1))-s.want, 0
	if miss >= 0 {
		side = 1
	}
	*s.dst, s.ends[side], s.misses[side] = s.target(s.next), s.next, miss
	atEdge := math.IsInf(*s.dst, 0) || *s.dst == 0 && side == 1 && s.support != ""
	if s.steps++; atEdge || s.steps > mostSteps || !s.whole() && math.Abs(miss) < closeEnough {
		return true
	}
	low, high := s.ends[0], s.ends[1]
	widened := s.next + s.stride*float64(1-2*side)
	switch secant := low + (high-low)*s.misses[0]/(s.misses[0]-s.misses[1]); {
	case widened > low && widened < high && math.IsInf(s.misses[1-side], 0), math.IsInf(high-low, 0):
		s.next, s.stride = widened, widening*s.stride
		return false
	case secant > low && secant < high && s.steps%4 != 0: // halving now and then bounds the worst case
		s.next = secant
	default:
		s.next = (low + high) / 2
	}
	if s.whole() {
		s.next = min(max(math.Round(s.next), low+1), high-1)
	}
	*s.dst = s.target(high)
	return s.next <= low || s.next >= high
}
