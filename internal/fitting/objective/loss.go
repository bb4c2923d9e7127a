package objective

import (
	"cmp"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
)

// examineLoss sets Logit, Softmax, Gaussian and Centred. They are read from the lowered loss and not claimed
// by its type, so they hold for a user's own formula, and not for one that embeds ours and changes it.
func (p *Problem) examineLoss() error {
	if p.Classes == 0 && p.Scales == nil && !p.HasMean {
		return p.examineResidual()
	}
	if !p.Likelihood || !p.ByClass() {
		return nil
	}
	b := p.B
	logit := b.Map(ir.Sigmoid, p.Scores)
	if p.Classes > 2 {
		logit, _ = b.Softmax(p.ClassScores(p.Scores))
	}
	p.Logit = p.Link == logit
	if !p.Logit || p.Outputs() < p.Classes {
		return nil
	}
	scores := make([]float64, p.Classes)
	for c := range scores {
		scores[c] = math.Sin(float64(c + 1))
	}
	loss, err := p.lossAround(b.Const(scores...), []float64{0, 1}, 0, 3)
	p.Softmax = err == nil && slices.EqualFunc(loss[0], loss[1], alike)
	return err
}

func (p *Problem) examineResidual() error {
	b, deviation := p.B, math.Sqrt(cmp.Or(p.TargetVariance, 1))
	targets, step := []float64{p.TargetMean, p.TargetMean + deviation}, deviation/64
	loss, err := p.lossAround(b.Target(), targets, 0, -step, step)
	if err != nil {
		return err
	}
	p.Centred = true
	for i := range targets {
		p.Centred = p.Centred && loss[0][i] <= min(loss[1][i], loss[2][i])
	}
	if !p.Centred || b.UsesSlot(p.ScoreHessian(b.Const(1)), ir.Theta) {
		return nil
	}
	loss, err = p.lossAround(b.Target(), []float64{-1, 2}, 0, 3)
	p.Gaussian = err == nil && slices.EqualFunc(slices.Concat(loss...), []float64{0, 0, 4.5, 4.5}, alike)
	return err
}

// lossAround returns, for each offset, the loss of each target where the scores are centre plus that offset.
func (p *Problem) lossAround(centre ir.Value, targets []float64, offsets ...float64) ([][]float64, error) {
	b, losses := p.B, make([]ir.Value, len(offsets))
	for i, offset := range offsets {
		losses[i] = b.Replace(map[ir.Value]ir.Value{p.Scores: b.PerRow(b.Add(centre, b.Const(offset)))}, p.Graph.Loss)[0]
	}
	return p.Map(&rows.Block{N: len(targets), Y: targets}, p.Start, losses...)
}

// alike reports whether two numbers differ by rounding alone.
func alike(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(a) }

// lossOfDoubted is a row's loss if its targets were the doubted ones.
func (p *Problem) lossOfDoubted() ir.Value {
	b, swaps := p.B, map[ir.Value]ir.Value{}
	b.Uses(p.Graph.Loss, func(n ir.Node) bool {
		if j := n.Dims[0]; n.Op == ir.Target {
			y := b.Slice(b.Targets(j), max(j, 1)-1, max(j, 1))
			swaps[y] = p.Doubted(b, y)
		}
		return false
	})
	return b.Replace(swaps, p.Graph.Loss)[0]
}
