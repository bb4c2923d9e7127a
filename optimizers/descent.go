package optimizers

import (
	"fmt"
	"slices"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/piecewise"
)

// vectors are what a descent keeps for each parameter.
type vectors[F kernel.Float] [4][]F

// The places of the vectors.
const (
	current      = iota // x
	firstMoment         // the rule's own
	secondMoment        // likewise
	lag                 // the running average less x, over descent.fade; nil if there is no average
)

// A descent is a run of a first-order method.
type descent[F kernel.Float] struct {
	firstOrder
	p    *Problem
	rule rule[F]
	all  vectors[F]
	// shrink is what weight decay multiplies by in this epoch.
	shrink F
	// fade is the product of the shares that the average has kept. It is held apart
	// from the lag, so that an update need only visit the parameters that it moves.
	fade float64
}

// State.Memory holds both moments and the count of updates. With an average, which is then State.X, x and the lag follow.
const updateCount = 2

var memoryOf = [len(vectors[float64]{})]int{firstMoment: 0, secondMoment: 1, current: 3, lag: 4}

func startDescent[F kernel.Float](m firstOrder, p *Problem, s *State, r rule[F], epoch piecewise.Epoch[F]) func() error {
	n := len(s.X)
	sizes := []int{n, n, 1}
	if m.average > 0 {
		sizes = append(sizes, n, n)
	}
	if !slices.EqualFunc(s.Memory, sizes, func(v []float64, size int) bool { return len(v) == size }) {
		s.Memory = [][]float64{make([]float64, n), make([]float64, n), {0}}
		if m.average > 0 {
			s.Memory = append(s.Memory, slices.Clone(s.X), make([]float64, n))
		}
	}
	kept := vectors[float64]{current: s.X}
	d := &descent[F]{firstOrder: m, p: p, rule: r, fade: 1}
	for k, at := range memoryOf {
		if at < len(s.Memory) {
			kept[k] = s.Memory[at]
		}
		if kept[k] != nil {
			d.all[k] = make([]F, n)
			kernel.Convert(d.all[k], kept[k])
		}
	}
	updates := &s.Memory[updateCount][0]
	var rate float64
	update := piecewise.Update[F]{Piece: d.updatePiece, Rows: d.updateRows, Done: func() {
		*updates++
		r.Prepare(rate, int(*updates)+1)
		d.fadeAverage(*updates)
	}}
	return func() error {
		if rate = m.rate; m.schedule != nil {
			rate *= m.schedule(s.Step)
		}
		if !(rate >= 0 && finite(rate)) {
			return fmt.Errorf("optimizers: the schedule gives rate %g at step %d", rate, s.Step)
		}
		r.Prepare(rate, int(*updates)+1)
		d.shrink = F(1 - rate*m.decay)
		f, err := epoch(s.Step, m.batch, d.all[current], update)
		if err != nil {
			return err
		}
		d.settleLag()
		for k, v := range d.all {
			kernel.Convert(kept[k], v)
		}
		for j, behind := range kept[lag] {
			s.X[j] = p.prox(j, kept[current][j]+behind, 0)
		}
		s.Loss = f + p.penalty(kept[current])
		return nil
	}
}

// updatePiece moves the parameters from lo on, for which grad holds the gradient.
func (d *descent[F]) updatePiece(lo int, grad []F) {
	var piece vectors[F]
	for k, v := range d.all {
		if v != nil {
			piece[k] = v[lo:][:len(grad)]
		}
	}
	d.addToLag(&piece, 1)
	d.decayWeights(piece[current], lo)
	d.rule.Update(piece[current], grad, piece[firstMoment], piece[secondMoment])
	d.limit(piece[current], piece[secondMoment], lo, 1)
	d.addToLag(&piece, -1)
}

// updateRows moves some rows of a matrix of weights. It packs them, so that one call of the rule serves all.
func (d *descent[F]) updateRows(r *piecewise.Rows[F]) {
	rows := (*vectors[F])(&r.Packed)
	for k, v := range d.all {
		if v != nil {
			rows[k] = slices.Grow(rows[k][:0], len(r.Grad))[:len(r.Grad)]
			kernel.GatherRows(rows[k], v[r.At:], r.Width, r.Width, r.Index)
		}
	}
	d.addToLag(rows, 1)
	if d.decay > 0 {
		scale(rows[current], d.shrink)
	}
	d.rule.Update(rows[current], r.Grad, rows[firstMoment], rows[secondMoment])
	for i := 0; i < len(r.Index) && d.p.limited(); i++ {
		d.limit(rows[current][i*r.Width:][:r.Width], rows[secondMoment][i*r.Width:], r.At+int(r.Index[i])*r.Width, float64(r.Boost[i]))
	}
	d.addToLag(rows, -1)
	for k, v := range d.all {
		if v != nil {
			r.Scatter(v, rows[k])
		}
	}
}

// limit takes the proximal step on x, the parameters from lo on.
func (d *descent[F]) limit(x, second []F, lo int, boost float64) {
	for i := 0; i < len(x) && d.p.limited(); i++ {
		x[i] = F(d.p.prox(lo+i, float64(x[i]), boost*d.rule.ProximalRate(second[i])))
	}
}

// decayWeights shrinks the weights among x, the parameters from lo on.
func (d *descent[F]) decayWeights(x []F, lo int) {
	if d.decay == 0 {
		return
	}
	within, from := func(j int) int { return min(max(j-lo, 0), len(x)) }, 0
	for _, spared := range d.p.Undecayed {
		scale(x[from:max(from, within(spared[0]))], d.shrink)
		from = max(from, within(spared[1]))
	}
	scale(x[from:], d.shrink)
}

// addToLag adds x to the lag before an update and takes it away after, so that the average stays where it is.
func (d *descent[F]) addToLag(v *vectors[F], sign float64) {
	if d.average > 0 {
		kernel.Axpy(v[lag], F(sign/d.fade), v[current])
	}
}

// fadeAverage moves the average towards x after update t.
func (d *descent[F]) fadeAverage(t float64) {
	const leastFade = 1e-20 // keeps the lag within float32
	if d.average == 0 {
		return
	}
	if d.fade *= min(d.average, (1+t)/(10+t)); d.fade < leastFade {
		d.settleLag()
	}
}

func (d *descent[F]) settleLag() {
	scale(d.all[lag], F(d.fade))
	d.fade = 1
}

func scale[F kernel.Float](x []F, factor F) {
	kernel.Zip(kernel.Mul, x, kernel.Operand[F]{Data: x}, kernel.Operand[F]{Data: []F{factor}, Scalar: true}, 1, len(x))
}
