package minimize

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/curvature"
)

// EvidentSeparation returns that by the columns which are never negative, and zero in all rows of some class, as a rare
// level's often is. It costs a few passes, where the whole verdict costs a fit. It is nil if there are no such columns,
// or if theta already puts every row on its own side.
func EvidentSeparation(p curvature.Problem, theta []float64) (*Separation, error) {
	if !p.ByClass() || !p.OnColumns() || !p.Likelihood || p.Penalised() || p.Limited() || theta == nil {
		return nil, nil
	}
	b, x, k := p.B, p.Design.Parts[0], p.Classes
	margins, own := p.Margins(p.Scores)
	sums, err := p.Sum(nil, b.Outer(x, b.Mul(own, b.Weight())), b.Outer(b.Zip(ir.Min, x, b.Const(0)), b.Weight()))
	if err != nil {
		return nil, err
	}
	var direction []float64
	for column, at := range p.ColumnAt() {
		byClass := sums[0][column*k:][:k]
		lacking := slices.Index(byClass, 0)
		if lacking < 0 || sums[1][column] < 0 || floats.Sum(byClass) == 0 {
			continue
		}
		if direction == nil {
			direction = make([]float64, len(theta))
		}
		if score := lacking - (k - p.Outputs()); score >= 0 {
			direction[at+score] = -1
		} else { // that class has no score of its own
			floats.AddConst(1, direction[at:][:p.Outputs()])
		}
	}
	if direction == nil {
		return nil, nil
	}
	if least, _, err := extremes(p, theta, margins, rivals(p)); err != nil || least > 0 {
		return nil, err
	}
	return &Separation{Direction: direction}, nil
}
