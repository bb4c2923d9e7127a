package gaussian

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
)

// MixtureOptions say how mixtures are fitted.
type MixtureOptions struct {
	Form Form
	// Components is their number or, if 0, is chosen by BIC up to MostComponents.
	Components, MostComponents int
	Restarts                   int
	// Floor is the least variance, as a share of a column's scale.
	Floor float64
	Seed  uint64
	// Steps, unless 0, is the exact number of steps. A Tol of 0 means the default rule.
	Steps, MaxIter int
	Tol            float64
	Progress       func(step int, loss float64)
	// Trail, unless nil, resumes a fit. Moved, unless nil, is told the trail after each step.
	Trail  Trail
	Moved  func(Trail) error
	runs   int // begun so far
	pocket pocket

	// Classes, unless nil, get a mixture each.
	Classes []string
	// Imputed lists the columns in which missing cells were filled in.
	Imputed []int
	Name    func(j int) string
	// Indicator reports whether a column is 0 or 1 by its kind.
	Indicator func(j int) bool
}

// A Mixture is weighted normal laws, and the record of the run that found them.
type Mixture struct {
	*Set
	Weights []float64

	LogLikelihood float64
	History       []float64 // −LogLikelihood after each step
	Converged     bool
	Notes         []string

	pressed   []int // of each block: directions in which it lies on the floor
	collapsed bool
}

// Free is the number of free parameters.
func (m *Mixture) Free() int { return m.Set.Free() + m.K - 1 }

// FitMixtures returns one mixture, or one for each class, and the notes that they share.
// If ctx ends the fit of one mixture, the best so far comes with the error.
func FitMixtures(ctx context.Context, src rows.Source, o MixtureOptions) ([]*Mixture, []string, error) {
	layout := Layout{o.Form, min(max(o.Components, 1), ir.MaxSize) * max(len(o.Classes), 1), src.Shape().Cols}
	if err := layout.Check(); err != nil {
		return nil, nil, err
	}
	all, notes, err := populations(ctx, src, &o)
	if err != nil {
		return nil, nil, err
	}
	mixtures := make([]*Mixture, len(all))
	for c, p := range all {
		if mixtures[c], err = o.choose(ctx, p); err != nil && ctx.Err() != nil && o.Classes == nil && o.pocket.mix != nil {
			return []*Mixture{o.pocket.take(p)}, slices.Concat(notes, p.notes), err
		} else if err != nil {
			return nil, nil, err
		}
		mixtures[c].Notes = slices.Concat(p.notes, mixtures[c].Notes)
	}
	return mixtures, notes, nil
}

// choose fits the components asked for, or adds one at a time until three in a row have not lowered BIC.
func (o *MixtureOptions) choose(ctx context.Context, p *population) (*Mixture, error) {
	const patience = 3
	if k := o.Components; k > 0 {
		if float64(k) > p.rows && p.class < 0 {
			return nil, fmt.Errorf("%d components are too many for %.0f rows", k, p.rows)
		} else if float64(k) > p.rows {
			k = max(1, int(p.rows))
			p.notes = append(p.notes, fmt.Sprintf("there are only enough rows for %d of the %d components", k, o.Components))
		}
		return o.best(ctx, p, k)
	}
	var best *Mixture
	var least float64
	var tried []string
	for k := 1; k == 1 || k <= min(o.MostComponents, best.K+patience) && float64(k) <= p.rows; k++ {
		if (Layout{o.Form, k * max(len(o.Classes), 1), len(p.mean)}).Check() != nil {
			break
		}
		mix, err := o.best(ctx, p, k)
		if err != nil {
			return nil, err
		}
		bic := p.bic(mix)
		if mix.collapsed { // its likelihood is the floor's doing
			tried = append(tried, fmt.Sprintf("%d: collapsed", k))
			continue
		}
		if tried = append(tried, fmt.Sprintf("%d: %.1f", k, bic)); best == nil || bic < least {
			best, least = mix, bic
		}
	}
	note := fmt.Sprintf("BIC chose %d for the number of components (%s)", best.K, strings.Join(tried, ", "))
	if best.K == o.MostComponents {
		note += "; raise MaxComponents to try more"
	}
	best.Notes = append(best.Notes, note)
	return best, nil
}

// best keeps the likeliest of several runs, and one that collapsed only if all did.
func (o *MixtureOptions) best(ctx context.Context, p *population, k int) (best *Mixture, err error) {
	s := &stepper{Layout: Layout{o.Form, k, len(p.mean)}, population: p}
	rng := rand.New(rand.NewPCG(o.Seed, uint64(k)))
	for start := 0; start <= o.Restarts && (start == 0 || k > 1); start++ {
		mix, err := o.run(ctx, s, rng)
		if err != nil {
			return nil, err
		}
		if err := s.inspect(ctx, mix); err != nil {
			return nil, err
		}
		if best == nil || best.collapsed && !mix.collapsed || best.collapsed == mix.collapsed && mix.LogLikelihood > best.LogLikelihood {
			best = mix
		}
	}
	return best, nil
}

func (o *MixtureOptions) run(ctx context.Context, s *stepper, rng *rand.Rand) (*Mixture, error) {
	m, err := s.start(ctx, rng)
	if err != nil {
		return nil, err
	}
	at := o.footing(m)
	m, history, before, lastGain := at.Moments, at.History, at.Before, at.LastGain
	for step := at.Step; ; step++ {
		mix, err := s.maximise(ctx, m)
		if err != nil {
			return nil, err
		}
		if o.Components == 0 && step > 0 { // BIC would pass over a collapse, so the run need not go on
			if collapsed, err := s.collapses(ctx, mix); collapsed != nil || err != nil {
				return mix, err
			}
		}
		if mix.LogLikelihood, m, err = s.pass(ctx, mix); err != nil {
			return nil, err
		}
		if step > 0 {
			if history = append(history, -mix.LogLikelihood); o.Progress != nil {
				o.Progress(step, -mix.LogLikelihood)
			}
		}
		o.pocket.offer(s.population, mix, history)
		// By default a run goes on past its tolerance while more digits come cheaply.
		gain := (mix.LogLikelihood - before) / s.weight
		mix.Converged = gain <= cmp.Or(o.Tol, 1e-6)
		settled := mix.Converged && (o.Tol > 0 || gain <= 1e-13 || gain > 0.7*lastGain)
		if step >= cmp.Or(o.Steps, o.MaxIter) || settled && o.Steps == 0 {
			mix.History = history
			mix.sort(slices.IndexFunc(s.least, func(v float64) bool { return v > 0 }))
			return mix, ctx.Err()
		}
		before, lastGain = mix.LogLikelihood, gain
		if err := o.advance(Footing{step + 1, m, history, before, lastGain}); err != nil {
			return nil, err
		}
	}
}

// sort orders the components by their means in column j.
func (m *Mixture) sort(j int) {
	order := ir.Table(m.K, func(c int) int { return c })
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(m.Means[int(a)*m.D+j], m.Means[int(b)*m.D+j]) })
	m.Means, m.Peaks, m.Weights = permute(m.Means, order), permute(m.Peaks, order), permute(m.Weights, order)
	if m.Form != Tied {
		m.Cov, m.Roots, m.pressed = permute(m.Cov, order), permute(m.Roots, order), permute(m.pressed, order)
	}
}

func permute[T any](all []T, order []int32) []T {
	out, size := make([]T, 0, len(all)), len(all)/len(order)
	for _, c := range order {
		out = append(out, all[int(c)*size:][:size]...)
	}
	return out
}

// collapses lists the components that lie on the floor in more directions than the rows as a whole.
func (p *stepper) collapses(ctx context.Context, mix *Mixture) (components []string, err error) {
	if mix.K == 1 || slices.Max(mix.pressed) == 0 {
		return nil, nil
	}
	if p.flat < 0 {
		one := &stepper{Layout: Layout{p.Form, 1, p.D}, population: p.population}
		whole, err := one.maximise(ctx, &Moments{Layout: one.Layout, Weights: []float64{1}, Means: p.mean, Cov: make([]float64, one.size())})
		if err != nil {
			return nil, err
		}
		_, m, err := one.pass(ctx, whole) // gives the moments of all rows, whatever the one law is
		if err != nil {
			return nil, err
		}
		if whole, err = one.maximise(ctx, m); err != nil {
			return nil, err
		}
		p.flat = whole.pressed[0]
	}
	for c := range mix.K {
		if mix.pressed[c%mix.blocks()] > p.flat {
			components = append(components, strconv.Itoa(c+1))
		}
	}
	return components, nil
}

// inspect notes what is amiss with the components.
func (p *stepper) inspect(ctx context.Context, mix *Mixture) error {
	collapsed, err := p.collapses(ctx, mix)
	if err != nil {
		return err
	}
	if p.flat > 0 || mix.K == 1 && mix.pressed[0] > 0 {
		mix.Notes = append(mix.Notes, "some columns determine others; the variance that is left is set to the floor, on which the log density depends")
	}
	if mix.collapsed = collapsed != nil; mix.collapsed {
		mix.Notes = append(mix.Notes, fmt.Sprintf("component %s collapsed onto rows with no spread in some direction, so that the floor sets its variance and inflates the likelihood; use fewer components, or raise Floor", strings.Join(collapsed, ", ")))
	}
	for c, w := range mix.Weights {
		if w*p.rows < 1e-3 {
			mix.Notes = append(mix.Notes, fmt.Sprintf("component %d has no rows; use fewer components", c+1))
		}
	}
	return nil
}
