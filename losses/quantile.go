package losses

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
)

// Quantile is the pinball loss, max(Level·r, (Level−1)·r) for r = y − f. It makes f
// that quantile of the target, and assumes nothing else about the target's distribution.
type Quantile struct {
	// Level lies between 0 and 1. With 0.5, f is the median.
	Level float64
}

// Rows implements [Loss].
func (l Quantile) Rows(f, y *G.Node) (*G.Node, error) {
	if !(l.Level > 0 && l.Level < 1) {
		return nil, fmt.Errorf("a quantile loss needs a level between 0 and 1, such as 0.9, not %g", l.Level)
	}
	r := graph.Sub(y, f)
	return graph.Max(graph.Mul(r, l.Level), graph.Mul(r, l.Level-1)), nil
}

// Mean implements [Predictive]. It gives the quantile.
func (Quantile) Mean(f *G.Node) (*G.Node, error) { return f, nil }
