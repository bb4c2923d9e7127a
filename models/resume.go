package models

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/expit-go/expit/internal/fitting/solve"
	"github.com/expit-go/expit/optimizers"
)

// A descent is what a checkpoint holds of a fitting.
type descent struct {
	// Strength and Notes come from the choice of the prior.
	Strength float64
	Notes    []string
	// Done lists the stages that have ended, and Now is where the next one stands.
	// Only a cornered loss has more than one stage.
	Done    []solve.Result
	Now     optimizers.State
	Settled []float64
}

// openCheckpoint reads and checks the checkpoint, if the spec asks for one.
func (f *fitting) openCheckpoint(start []float64) error {
	if f.Checkpoint == (Checkpoint{}) {
		return nil
	}
	// The objective at a random point depends on every row, and on all of f, the loss and the prior.
	theta, rng := slices.Clone(f.problem.Start), rand.New(rand.NewPCG(0, 4))
	copy(theta, start)
	for j := range theta {
		theta[j] += 0.1 * rng.Float64()
	}
	loss, penalty, err := f.measure(theta)
	if err != nil {
		return err
	}
	id, err := f.identify(f.settings(), loss, penalty)
	if err == nil {
		f.journal, err = openJournal[descent](f.Checkpoint, id)
	}
	return err
}

// settings spells out what steers a fit, other than its objective.
func (f *fitting) settings() string {
	stop, method, schedule := f.Stop, f.Optimizer, optimizers.Schedule(nil)
	stop.MaxIter = 0
	switch o := method.(type) {
	case optimizers.GD:
		schedule, o.Schedule = o.Schedule, nil
		method = o
	case optimizers.SGD:
		schedule, o.Schedule = o.Schedule, nil
		method = o
	case optimizers.Adam:
		schedule, o.Schedule = o.Schedule, nil
		method = o
	case optimizers.LBFGS:
	default: // a user's own may hold addresses
		method = nil
	}
	var rates []float64
	for step := 0; schedule != nil && step < cmp.Or(stop.Steps, 1000); step += 1 + step/4 {
		rates = append(rates, schedule(step))
	}
	auto, _ := f.Prior.(AutoPrior)
	p := f.problem
	return fmt.Sprintf("%s %T %T %T %v", f.kind, f.Optimizer, f.Loss, f.Prior,
		[]any{method, rates, stop, auto, f.Precision, f.Seed, len(p.Start), p.Lower, p.Upper})
}

// settlePrior is choosePrior, unless the checkpoint has its result. A linear model
// chooses again, which is cheap and gives it the coordinates that it had.
func (f *fitting) settlePrior(a AutoPrior, start []float64) (_ []float64, err error) {
	resumed := f.journal != nil && f.journal.resumed
	if !resumed || f.problem.Linear {
		start, err = f.choosePrior(a, start)
	}
	if resumed {
		f.notes = slices.Clone(f.journal.State.Notes)
		f.setStrength(f.journal.State.Strength)
	}
	return start, err
}

// minimizeSaving is minimize under the checkpoint.
func (f *fitting) minimizeSaving(run solve.Run) (solve.Result, error) {
	if j := f.journal; j != nil {
		j.State.Strength, j.State.Notes = f.strength, slices.Clone(f.notes)
		f.notes = append(f.notes, j.notes()...)
	}
	if _, cornered := f.rounded(1); cornered { // which calls stage itself
		return f.minimize(run)
	}
	return f.stage(run, f.minimize)
}

// stage makes the fit's next run of an optimiser, or as much of it as the checkpoint lacks.
func (f *fitting) stage(run solve.Run, minimize func(solve.Run) (solve.Result, error)) (solve.Result, error) {
	if f.journal == nil {
		return minimize(run)
	}
	d, k := &f.journal.State, f.stages
	if f.stages++; k < len(d.Done) {
		return d.Done[k], nil
	}
	if f.ended != nil {
		d.Done, d.Now, d.Settled = append(d.Done, *f.ended), optimizers.State{}, nil
	}
	if d.Now.X != nil {
		run.Resume = &d.Now
	}
	progress := run.Progress
	run.Settled, run.Progress = &d.Settled, func(s *optimizers.State) error {
		d.Now.CopyFrom(s)
		if err := f.journal.changed(); err != nil {
			return err
		}
		return progress(s)
	}
	r, err := minimize(run)
	ended := r
	f.ended, ended.Memory, ended.Lowest = &ended, nil, nil
	return r, err
}
