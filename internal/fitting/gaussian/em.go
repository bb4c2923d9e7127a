package gaussian

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/optimizers"
)

// MixtureOptions say how mixtures are fitted.
type MixtureOptions struct {
	Form Form
	// Components is their number or, if 0, is chosen by BIC up to MaxComponents.
	Components, MaxComponents int
	Restarts                  int
	// Floor is the least variance, as a share of a column's scale.
	Floor float64
	Seed  uint64
	// Stop has a MaxIter, and may have Steps and LossTol.
	Stop     optimizers.Stop
	Progress func(step int, loss float64)
	// Trail, unless nil, resumes a fit. Moved, unless nil, is told the trail after each step.
	Trail  Trail
	Moved  func(Trail) error
	runs   int // begun so far
	pocket pocket

	// Classes, unless nil, get a mixture each.
	Classes []string
	Name    func(j int) string
	// Indicator reports whether a column is 0 or 1 by its kind, and Imputed whether its missing cells were filled in.
	Indicator, Imputed func(j int) bool
}

// A Mixture is weighted normal distributions, and the record of the run that found them.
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

// choose fits the components asked for, or else tries each number of them.
func (o *MixtureOptions) choose(ctx context.Context, p *population) (*Mixture, error) {
	k, rows := o.Components, max(p.rows, math.Round(p.observations))
	switch {
	case k == 0:
		return o.search(ctx, p, int(min(float64(o.MaxComponents), rows)))
	case float64(k) > rows && p.class == anyClass:
		return nil, fmt.Errorf("%d components are too many for %.0f rows", k, rows)
	case float64(k) > rows:
		k = max(1, int(rows))
		p.notes = append(p.notes, fmt.Sprintf("there are only enough rows for %d of the %d components", k, o.Components))
	}
	return o.best(ctx, p, k, math.Inf(1))
}

// search returns the mixture with the lowest BIC. BIC can rise for several sizes before it falls, so
// all that the rows can support are tried; but a run far from the best size is given up once it is hopeless.
func (o *MixtureOptions) search(ctx context.Context, p *population, most int) (best *Mixture, err error) {
	const near = 3
	var tried []string
	for k := 1; k <= max(most, 1); k++ {
		layout, rival := Layout{o.Form, k * max(len(o.Classes), 1), len(p.mean)}, math.Inf(1)
		far := best != nil && k > best.K+near
		if layout.Check() != nil || far && !o.Form.diagonal() && p.tooFew(k, min(k, layout.blocks())*layout.D) {
			break
		}
		if far {
			rival = p.bic(best)
		}
		mix, err := o.best(ctx, p, k, rival)
		switch {
		case err != nil:
			return nil, err
		case mix.collapsed: // its likelihood is the floor's doing
			tried = append(tried, fmt.Sprintf("%d: collapsed", k))
		case p.bic(mix) >= rival:
			tried = append(tried, fmt.Sprintf("%d: no better", k))
		default:
			tried = append(tried, fmt.Sprintf("%d: %.1f", k, p.bic(mix)))
			if best == nil || p.bic(mix) < p.bic(best) {
				best = mix
			}
		}
	}
	note := fmt.Sprintf("BIC chose %d for the number of components (%s)", best.K, strings.Join(tried, ", "))
	if best.K == o.MaxComponents {
		note += "; that is the most that it was allowed"
	}
	best.Notes = append(best.Notes, note)
	return best, nil
}

// best keeps the likeliest of several runs, and one that collapsed only if all did. Where
// there are outliers, a last run starts with one component set aside for them.
func (o *MixtureOptions) best(ctx context.Context, p *population, k int, rival float64) (best *Mixture, err error) {
	s := &stepper{Layout: Layout{o.Form, k, len(p.mean)}, population: p}
	rng := rand.New(rand.NewPCG(o.Seed, uint64(k)))
	runs := 1
	if k > 1 {
		runs += o.Restarts
	}
	if k > 1 && p.fences != nil {
		runs++
	}
	for run := range runs {
		start, err := s.start(ctx, rng, run > o.Restarts)
		if err != nil {
			return nil, err
		}
		mix, err := o.run(ctx, s, o.footing(start), rival)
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

// The rules that end a run. A gain is a step's rise in the log-likelihood for each row.
const (
	defaultTolerance = 1e-6
	roundingGain     = 1e-13
	// By default a run goes on past its tolerance while each gain is below this share of the last.
	quickDecay = 0.7
	// A run is hopeless if this many more steps with its last gain would not beat its rival.
	hopefulSteps = 30
)

// run takes steps of EM until they settle, or have no hope of a BIC below rival.
func (o *MixtureOptions) run(ctx context.Context, s *stepper, at Footing, rival float64) (*Mixture, error) {
	for {
		mix, err := s.maximise(ctx, at.Moments, at.Widened)
		if err != nil {
			return nil, err
		}
		if o.Components == 0 && at.Step > 0 { // BIC cannot weigh a likelihood that the floor has set
			collapsed, err := s.collapses(ctx, mix)
			if err != nil {
				return nil, err
			}
			if collapsed != nil {
				widened := s.widen(mix.Set, collapsed, at.Widened)
				if slices.Equal(widened, at.Widened) {
					return mix, nil
				}
				at = Footing{Step: at.Step, Moments: at.Moments, Before: math.Inf(-1), LastGain: math.Inf(1), Widened: widened}
				continue
			}
		}
		if mix.LogLikelihood, at.Moments, err = s.pass(ctx, mix); err != nil {
			return nil, err
		}
		if at.Step > 0 {
			at.History = append(at.History, -mix.LogLikelihood)
			if o.Progress != nil {
				o.Progress(at.Step, -mix.LogLikelihood)
			}
		}
		o.pocket.offer(s.population, mix, at.History)
		gain := (mix.LogLikelihood - at.Before) / s.weight
		mix.Converged = gain <= cmp.Or(o.Stop.LossTol, defaultTolerance)
		settled := mix.Converged && (o.Stop.LossTol > 0 || gain <= roundingGain || gain > quickDecay*at.LastGain)
		hopeless := s.bic(mix)-2*hopefulSteps*max(gain, 0)*s.observations > rival
		if at.Step >= cmp.Or(o.Stop.Steps, o.Stop.MaxIter) || settled && o.Stop.Steps == 0 || hopeless {
			mix.History = at.History
			if at.Widened != nil {
				mix.Notes = append(mix.Notes, "a component lies on rows with no spread in some columns, such as one outlying row; there it keeps the variance of the whole column")
			}
			mix.sort(s.firstLive())
			return mix, ctx.Err()
		}
		at.Step, at.Before, at.LastGain = at.Step+1, mix.LogLikelihood, gain
		if err := o.advance(at); err != nil {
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
func (p *stepper) collapses(ctx context.Context, mix *Mixture) (components []int, err error) {
	if mix.K == 1 || slices.Max(mix.pressed) == 0 {
		return nil, nil
	}
	if p.flat < 0 {
		one := &stepper{Layout: Layout{p.Form, 1, p.D}, population: p.population}
		whole, err := one.maximise(ctx, &Moments{Layout: one.Layout, Weights: []float64{1}, Means: p.mean, Cov: make([]float64, one.size())}, nil)
		if err != nil {
			return nil, err
		}
		_, m, err := one.pass(ctx, whole) // gives the moments of all rows, whatever the one distribution is
		if err != nil {
			return nil, err
		}
		if whole, err = one.maximise(ctx, m, nil); err != nil {
			return nil, err
		}
		p.flat = whole.pressed[0]
	}
	for c := range mix.K {
		if mix.pressed[c%mix.blocks()] > p.flat {
			components = append(components, c)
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
	mix.collapsed = collapsed != nil
	if mix.collapsed {
		var names []string
		for _, c := range collapsed {
			names = append(names, strconv.Itoa(c+1))
		}
		mix.Notes = append(mix.Notes, fmt.Sprintf("component %s collapsed onto rows with no spread in some direction, so that the floor sets its variance and inflates the likelihood; use fewer components, or a higher floor", strings.Join(names, ", ")))
	}
	for c, w := range mix.Weights {
		if w*p.rows < 1e-3 {
			mix.Notes = append(mix.Notes, fmt.Sprintf("component %d has no rows; use fewer components", c+1))
		}
	}
	return nil
}
