package discriminative

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"

	"github.com/expit-go/expit/internal/fitting/checkpoint"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/minimize"
	"github.com/expit-go/expit/optimizers"
)

// A descent is what a checkpoint holds of a fitting.
type descent struct {
	// Strength and Notes come from the choice of the prior.
	Strength float64
	Notes    []string
	// Done lists the stages that have ended, and Now is where the next one stands.
	// Only a kinked loss has more than one stage.
	Done []minimize.Result
	Now  optimizers.State
}

// openCheckpoint reads and checks the checkpoint, if the spec asks for one.
func (f *fitting) openCheckpoint() error {
	if f.Checkpoint == (checkpoint.Options{}) {
		return nil
	}
	// The objective at a random point depends on every row, and on all of f, the loss and the prior.
	theta, rng := slices.Clone(f.problem.Start), rand.New(rand.NewPCG(0, 4))
	copy(theta, f.start)
	for j := range theta {
		theta[j] += 0.1 * rng.Float64()
	}
	loss, err := f.problem.Loss64(theta) // in float32 it would depend on the processor
	if err != nil {
		return err
	}
	penalty, err := f.problem.PriorTerm(theta)
	if err == nil {
		f.journal, err = checkpoint.Open[descent](f.Checkpoint, f.Set, f.settings(), loss, penalty)
	}
	return err
}

// settings spells out what steers a fit, other than its objective. Checkpoints depend on the spelling.
func (f *fitting) settings() string {
	stop, method, p := f.Stop, "<nil> []", f.problem
	stop.MaxIter = 0
	if resumable, ok := f.Optimizer.(optimizers.Resumable); ok {
		method = resumable.Fingerprint(stop.Steps)
	}
	// A pointer to one of ours is the same as its value.
	types := regexp.MustCompile(`\*(optimizers|losses|models)\.`).ReplaceAllString(fmt.Sprintf("%T %T %T", f.Optimizer, f.Loss, f.Prior), "$1.")
	return fmt.Sprint(f.Kind, " ", types, " ", []any{method, stop, *cmp.Or(f.Auto, new(AutoPrior)), f.Precision, f.Seed, len(p.Start), p.Lower, p.Upper})
}

// settlePrior is choosePrior, unless the checkpoint has its result. A linear model
// chooses again, which is cheap and gives it the coordinates that it had.
func (f *fitting) settlePrior() (err error) {
	resumed := f.journal != nil && f.journal.Resumed
	if !resumed || f.problem.Linear {
		err = f.choosePrior()
	}
	if resumed {
		f.notes = slices.Clone(f.journal.State.Notes)
		f.setStrength(f.journal.State.Strength)
	}
	return err
}

// journalled returns a driver that makes the fit's next run, or as much of it as the checkpoint lacks.
func (f *fitting) journalled(drive minimize.Driver) minimize.Driver {
	if f.journal == nil {
		return drive
	}
	d := &f.journal.State
	d.Strength, d.Notes = f.strength, slices.Clone(f.notes)
	f.notes = append(f.notes, f.journal.Notes()...)
	var stages int
	var ended *minimize.Result // of the last stage that ran
	return func(p curvature.Problem, run minimize.Run) (minimize.Result, error) {
		stages++
		if stages <= len(d.Done) {
			return d.Done[stages-1], nil
		}
		if ended != nil {
			d.Done, d.Now = append(d.Done, *ended), optimizers.State{}
		}
		if d.Now.X != nil {
			run.Resume = &d.Now
		}
		progress := run.Progress
		run.Progress = func(s *optimizers.State) error {
			d.Now.CopyFrom(s)
			if err := f.journal.Changed(); err != nil {
				return err
			}
			return progress(s)
		}
		r, err := drive(p, run)
		ended = new(r)
		ended.Memory, ended.Lowest = nil, nil
		return r, err
	}
}
