package discriminative

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/losses"
)

// A layout is what a loss says that it takes: its scores, and its own parameters. In θ those
// are free numbers: the logarithm of a positive one, and that of the gap below a threshold.
type layout struct {
	several []string       // the targets, if there are several
	means   []float64      // of each target
	offset  float64        // the mean
	scores  []losses.Score // nil if the loss says nothing
	own     []losses.Parameter
	// anchored is set if the first threshold is held at 0, and f's intercept moves in
	// its stead. Anchor is then where that is in θ, and is otherwise −1.
	anchored bool
	anchor   int
	// refilled, unless empty, is the support that some rows of no weight are outside of.
	refilled model.Support
}

func (s *Spec) support() model.Support {
	if restricted, ok := s.Loss.(losses.Restricted); ok {
		return model.Support(restricted.Support())
	}
	return ""
}

// askLoss checks the target against the loss, and sets the layout.
func (f *fitting) askLoss() error {
	l := &f.layout
	*l = layout{anchor: -1, several: f.Encoding.Targets}
	idle, err := f.checkSupport(f.Source, f.Table)
	if idle {
		l.refilled = f.support()
	}
	_, isScored := f.Loss.(losses.Scored)
	_, isParametric := f.Loss.(losses.Parametric)
	if err != nil || !isScored && !isParametric && !idle {
		return err
	}
	targets, err := f.describeTargets()
	for j := 0; j < len(targets) && err == nil; j++ {
		err = l.add(f.Loss, targets[j])
	}
	l.anchored = l.firstThreshold() >= 0
	return err
}

// add adds what a loss takes for the next target.
func (l *layout) add(loss losses.Loss, target losses.Target) error {
	var its layout
	if parametric, ok := loss.(losses.Parametric); ok {
		its.scores, its.own = []losses.Score{{}}, slices.Clone(parametric.Parameters(target))
	}
	if scored, ok := loss.(losses.Scored); ok {
		if its.scores = slices.Clone(scored.Scores(target)); len(its.scores) == 0 {
			return errors.New("the loss takes no scores")
		}
	}
	starts, name := its.freeStart(), "the target"
	for _, score := range its.scores {
		starts = append(starts, score.Start)
	}
	if l.several != nil {
		if len(its.scores) > 1 {
			return notForSeveral(loss)
		}
		its.scores[0].Name = l.several[len(l.means)]
		for j := range its.own {
			its.own[j].Name += "[" + its.scores[0].Name + "]"
		}
		name = fmt.Sprintf("target %q", its.scores[0].Name)
	}
	l.scores, l.own, l.means = append(l.scores, its.scores...), append(l.own, its.own...), append(l.means, target.Mean)
	switch {
	case !slices.ContainsFunc(starts, func(x float64) bool { return math.IsNaN(x - x) }):
		return nil
	case target.Classes == nil && target.Deviation == 0:
		return fmt.Errorf("no finite optimum: %s is %s in every row", name, table.FormatNumber(target.Mean))
	case slices.Contains(target.Shares, 0):
		return fmt.Errorf("no finite optimum: class %q has no weight", target.Classes[slices.Index(target.Shares, 0)])
	}
	return fmt.Errorf("the loss %T starts its scores at %v and its parameters at %v; each must be finite and within its range", loss, its.scores, its.own)
}

// sum runs a pass over rows that needs no θ.
func (f *fitting) sum(src rows.Source, outputs func(b *ir.Builder) []ir.Value) ([]float64, error) {
	var b ir.Builder
	out, err := engine.SumValues(f.ctx, &b, src, nil, b.Concat(outputs(&b)...))
	if err != nil {
		return nil, err
	}
	return out[0], nil
}

// checkSupport refuses a target that the loss cannot have. It reports whether rows of no weight have any.
func (f *fitting) checkSupport(src rows.Source, t *table.Table) (idle bool, _ error) {
	support := f.support()
	if support == "" || f.Encoding.Classes != nil {
		return false, nil
	}
	out, err := f.sum(src, func(b *ir.Builder) []ir.Value {
		y := b.Targets(len(f.layout.several))
		largest := func(v ir.Value) ir.Value { return b.MaxRows(b.Reduce(ir.MaxAxis, v, 1, b.Size(v), 1)) }
		counted := b.Zip(ir.Mask, support.Outside(b, y), b.Weight())
		return []ir.Value{largest(counted), largest(support.Outside(b, y)), largest(b.Add(b.Map(ir.Log, counted), y))}
	})
	if err != nil || out[0] == 0 {
		return err == nil && out[1] > 0, err
	}
	if t.Remote() != nil {
		return false, support.Refuse("a row on another machine", out[2])
	}
	first := 0
	return false, src.Each(f.ctx, func(b *rows.Block) error {
		first += b.N
		return support.Check(f.ctx, b, func(row int) string { return t.Where(first - b.N + row) })
	})
}

// describeTargets measures them, and the offset.
func (f *fitting) describeTargets() (targets []losses.Target, _ error) {
	l := &f.layout
	means := func(of func(b *ir.Builder, y ir.Value) ir.Value) ([]float64, error) {
		return f.sum(f.Source, func(b *ir.Builder) []ir.Value {
			return []ir.Value{b.Div(b.SumRows(b.Mul(b.Weight(), of(b, b.Targets(len(l.several))))), b.Const(f.Encoding.Weight))}
		})
	}
	first, err := means(func(b *ir.Builder, y ir.Value) ir.Value { return b.Concat(b.Offset(), y) })
	if err != nil {
		return nil, err
	}
	if l.offset = first[0]; f.Encoding.Classes != nil {
		return []losses.Target{{Classes: slices.Clone(f.Encoding.Classes), Shares: f.BaseRates()}}, nil
	}
	variances, err := means(func(b *ir.Builder, y ir.Value) ir.Value { return b.Map(ir.Square, b.Sub(y, b.Const(first[1:]...))) })
	for j, variance := range variances {
		targets = append(targets, losses.Target{Mean: first[1+j], Deviation: math.Sqrt(variance)})
	}
	return targets, err
}

func (l *layout) firstThreshold() int {
	return slices.IndexFunc(l.own, func(p losses.Parameter) bool { return p.Range == losses.Threshold })
}

// freeStart returns the start of the loss's part of θ.
func (l *layout) freeStart() (start []float64) {
	var below float64
	for j, p := range l.own {
		switch {
		case j == l.firstThreshold() && l.anchored:
		case j == l.firstThreshold() || p.Range == losses.Anywhere:
			start = append(start, p.Start)
		case p.Range == losses.Threshold:
			start = append(start, math.Log(p.Start-below))
		default:
			start = append(start, math.Log(p.Start))
		}
		if p.Range == losses.Threshold {
			below = p.Start
		}
	}
	return start
}

// declare returns a row with the values of the loss's parameters.
func (l *layout) declare(s *graph.Scope) *G.Node {
	start, n := l.freeStart(), len(l.own)
	if len(start) == 0 {
		return s.Const(make([]float64, n), 1, n)
	}
	// logged marks the free numbers that are logarithms, and each parameter is the sum of the steps that sums marks.
	var logged, sums []float64
	for i, p := range l.own {
		if i == l.firstThreshold() && l.anchored {
			continue
		}
		logged = append(logged, indicator(p.Range != losses.Anywhere && i != l.firstThreshold()))
		for j, q := range l.own {
			sums = append(sums, indicator(j == i || j > i && p.Range == losses.Threshold && q.Range == losses.Threshold))
		}
	}
	free, isLog := s.Free("likelihood", graph.Values(start...), 1, len(start)), s.Const(logged, 1, len(start))
	steps := graph.Add(graph.Mul(graph.Exp(graph.Mul(free, isLog)), isLog), graph.Mul(free, graph.Sub(1, isLog)))
	if l.firstThreshold() < 0 {
		return steps
	}
	return graph.MatMul(steps, s.Const(sums, len(start), n))
}

func indicator(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

// trace puts the layout into a spec whose loss is set.
func (l *layout) trace(t *trace.Spec) {
	if l.refilled != "" || l.several != nil {
		t.Target = func(b *ir.Builder) ir.Value {
			y := b.Targets(len(l.several))
			idle := l.refilled.Outside(b, y) // such a row's loss must be finite, to count as 0
			return b.Add(b.Zip(ir.Mask, y, b.Sub(b.Const(1), idle)), b.Mul(idle, b.Const(l.means...)))
		}
	}
	if l.several != nil {
		t.Loss = eachTarget(len(l.several), t.Loss)
	}
	if l.scores != nil {
		t.Stated, t.Outputs, t.OffsetsFirst = true, len(l.scores), l.offsetsFirst()
	}
	if len(l.own) == 0 {
		return
	}
	t.Own = func(s *trace.Scope) *G.Node {
		own := l.declare((*graph.Scope)(s))
		for j, p := range l.own {
			s.Derived(p.Name, graph.Columns(own, j, j+1))
		}
		return own
	}
	rows := t.Loss
	t.Loss = func(scores, target *G.Node) (*G.Node, error) {
		const steepness = 4 // so that the term is below rounding, but next to the limit
		loss, err := rows(scores, target)
		for j, p := range l.own {
			if at := len(l.scores) + j; p.Limit > 0 && loss != nil && err == nil {
				loss = graph.Add(trace.AsMatrix(loss), graph.Pow(graph.Div(graph.Columns(scores, at, at+1), p.Limit), steepness))
			}
		}
		return loss, err
	}
}

// offsetsFirst reports whether one target has several scores.
func (l *layout) offsetsFirst() bool { return len(l.scores) > 1 && l.several == nil }

// start sets that of f's intercept. If there is none for the thresholds to stand for, the model must be traced again.
func (l *layout) start(p *objective.Problem) (again bool) {
	if l.scores == nil {
		return false
	}
	i := p.Intercept()
	if l.anchored && (i < 0 || p.Params[i].Penalised) {
		l.anchored = false
		return true
	} else if i < 0 {
		return false
	}
	intercept, shift := &p.Params[i], l.offset
	if l.anchored {
		l.anchor, shift = intercept.At, shift+l.own[l.firstThreshold()].Start
	}
	for c := 0; c < len(l.scores) && !intercept.Given; c++ {
		p.Start[intercept.At+c] = l.scores[c].Start - shift
		if l.offsetsFirst() {
			shift = 0
		}
	}
	intercept.Given = true
	return false
}

func (l *layout) scales() (scales []float64) {
	for _, score := range l.scores {
		scales = append(scales, cmp.Or(score.Scale, 1))
	}
	return scales
}

// doubted returns objective.Options.Doubted, for a likelihood whose targets can lie at the end of their range.
func (f *fitting) doubted() func(b *ir.Builder, y ir.Value) ir.Value {
	switch support, classes := f.support(), len(f.Encoding.Classes); {
	case f.layout.scores == nil:
	case classes > 0 || support == model.Labels: // the class as far from the other end
		return func(b *ir.Builder, y ir.Value) ir.Value { return b.Sub(b.Const(float64(max(1, classes-1))), y) }
	case support == model.Shares: // one more trial, which half succeeds
		return func(b *ir.Builder, y ir.Value) ir.Value {
			return b.Div(b.Add(b.Mul(y, b.Weight()), b.Const(0.5)), b.Add(b.Weight(), b.Const(1)))
		}
	case support == model.Counts || support == model.NonNegative: // something in place of nothing
		least := 1.0
		if support == model.NonNegative {
			least = slices.Min(f.layout.means)
		}
		return func(b *ir.Builder, y ir.Value) ir.Value {
			return b.Add(y, b.Mul(b.Zip(ir.Equal, y, b.Const(0)), b.Const(least)))
		}
	}
	return nil
}

// cancelling is the size of y·log y, which a likelihood of counts takes from a term as large.
func (f *fitting) cancelling() (size float64) {
	for _, y := range f.layout.means {
		if s := f.support(); s == model.Counts || s == model.NonNegative {
			size += y * math.Log1p(y)
		}
	}
	return size
}

func (l *layout) names() (names []string) {
	for c, score := range l.scores {
		names = append(names, cmp.Or(score.Name, fmt.Sprint(c+1)))
	}
	return names
}
