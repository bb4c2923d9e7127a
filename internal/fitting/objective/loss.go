package objective

import (
	"math"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
)

// examineLoss sets Logit, Softmax and Gaussian. They are read from the lowered loss and not claimed
// by its type, so they hold for a user's own formula, and not for one that embeds ours and changes it.
func (p *Problem) examineLoss() error {
	b, k := p.B, p.Outputs()
	scores := make([]float64, k)
	for c := range scores {
		scores[c] = math.Sin(float64(c + 1))
	}
	// The loss at those scores, and at those plus an offset, for two targets.
	probe := func(offset float64) ([][]float64, error) {
		at := func(offset float64) ir.Value {
			z := b.PerRow(b.Add(b.Const(scores...), b.Const(offset)))
			return b.Replace(map[ir.Value]ir.Value{p.Scores: z}, p.Graph.Loss)[0]
		}
		return p.Map(&rows.Block{N: 2, Y: []float64{0, 1}}, p.Start, at(0), at(offset))
	}
	equal := func(a, b float64) bool { return math.Abs(a-b) <= 1e-12*math.Abs(a) }
	if p.Likelihood {
		logit := b.Map(ir.Sigmoid, p.Scores)
		if p.Classes > 2 {
			logit, _ = b.Softmax(p.ClassScores(p.Scores))
		}
		p.Logit = p.Link == logit
	}
	switch {
	case p.Logit && k == p.Classes:
		loss, err := probe(3)
		p.Softmax = err == nil && equal(loss[0][0], loss[1][0]) && equal(loss[0][1], loss[1][1])
		return err
	case p.Classes == 0 && !b.UsesSlot(p.ScoreHessian(b.Const(1)), ir.Theta):
		loss, err := probe(3)
		halfSquare := func(r float64) float64 { return r * r / 2 }
		z := scores[0]
		p.Gaussian = err == nil && equal(loss[0][0], halfSquare(z)) && equal(loss[0][1], halfSquare(z-1)) && equal(loss[1][1], halfSquare(z+2))
		return err
	}
	return nil
}
