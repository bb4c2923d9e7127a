package engine

import (
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
)

// A Scorer is a plan whose Shared values have been computed, ready for single
// rows. It is immutable.
type Scorer struct {
	plan *Plan
	mem  [tileSpace][]float64
}

// NewScorer borrows the arguments, which are the program's slots in order.
func NewScorer(p *Plan, args ...[]float64) (*Scorer, error) {
	f := newFrame[float64](p)
	copy(f.mem[:ir.Slots], args)
	f.runOnce(p.once)
	return &Scorer{plan: p, mem: [tileSpace][]float64(f.mem[:tileSpace])}, f.err
}

// A RowRunner runs a Scorer for one goroutine. Only its first run allocates.
type RowRunner struct{ frame frame[float64] }

// NewRowRunner returns a runner that shares the scorer's values.
func (s *Scorer) NewRowRunner() *RowRunner {
	runner := &RowRunner{frame[float64]{Plan: s.plan}}
	copy(runner.frame.mem[:], s.mem[:])
	return runner
}

// Run runs the first row of b, which must have the width and storage that the plan was made for.
func (s *RowRunner) Run(b *rows.Block) error {
	s.frame.err = nil
	s.frame.runTile(b, 0, 1)
	return s.frame.err
}

// Output returns an output, valid until the next run.
func (s *RowRunner) Output(i int) []float64 { return s.frame.at(s.frame.program.Outputs[i]) }
