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
	target losses.Target
	offset float64        // the mean
	scores []losses.Score // nil if the loss says nothing
	own    []losses.Parameter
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
	l.anchor = -1
	idle, err := f.checkSupport(f.Source, f.Table)
	if idle {
		l.refilled = f.support()
	}
	scored, isScored := f.Loss.(losses.Scored)
	parametric, isParametric := f.Loss.(losses.Parametric)
	if err != nil || !isScored && !isParametric && !idle {
		return err
	}
	if err := f.describeTarget(); err != nil {
		return err
	}
	if isParametric {
		l.scores, l.own = []losses.Score{{}}, parametric.Parameters(l.target)
		l.anchored = l.firstThreshold() >= 0
	}
	if isScored {
		if l.scores = slices.Clone(scored.Scores(l.target)); len(l.scores) == 0 {
			return errors.New("the loss takes no scores")
		}
	}
	starts := l.freeStart()
	for _, score := range l.scores {
		starts = append(starts, score.Start)
	}
	switch {
	case !slices.ContainsFunc(starts, func(x float64) bool { return math.IsNaN(x - x) }):
		return nil
	case l.target.Classes == nil && l.target.Deviation == 0:
		return fmt.Errorf("no finite optimum: the target is %s in every row", table.FormatNumber(l.target.Mean))
	case l.target.Classes != nil && slices.Contains(l.target.Shares, 0):
		return fmt.Errorf("no finite optimum: class %q has no weight", l.target.Classes[slices.Index(l.target.Shares, 0)])
	}
	return fmt.Errorf("the loss %T starts its scores at %v and its parameters at %v; each must be finite and within its range", f.Loss, l.scores, l.own)
}

// sum runs a pass over rows that needs no θ.
func (f *fitting) sum(src rows.Source, outputs func(b *ir.Builder) []ir.Value) ([]float64, error) {
	var b ir.Builder
	program, err := b.Program(b.Concat(outputs(&b)...))
	if err != nil {
		return nil, err
	}
	out, err := engine.Sum(f.ctx, program, src)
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
		counted := b.Zip(ir.Mask, support.Outside(b), b.Weight())
		return []ir.Value{b.MaxRows(counted), b.MaxRows(support.Outside(b)), b.MaxRows(b.Add(b.Map(ir.Log, counted), b.Target()))}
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

func (f *fitting) describeTarget() error {
	l := &f.layout
	means := func(values func(b *ir.Builder) []ir.Value) ([]float64, error) {
		return f.sum(f.Source, func(b *ir.Builder) []ir.Value {
			return []ir.Value{b.Div(b.SumRows(b.Mul(b.Weight(), b.Concat(values(b)...))), b.Const(f.Encoding.Weight))}
		})
	}
	first, err := means(func(b *ir.Builder) []ir.Value { return []ir.Value{b.Target(), b.Offset()} })
	if err != nil {
		return err
	}
	if l.offset = first[1]; f.Encoding.Classes != nil {
		l.target = losses.Target{Classes: slices.Clone(f.Encoding.Classes), Shares: f.BaseRates()}
		return nil
	}
	second, err := means(func(b *ir.Builder) []ir.Value {
		return []ir.Value{b.Map(ir.Square, b.Sub(b.Target(), b.Const(first[0])))}
	})
	if err == nil {
		l.target = losses.Target{Mean: first[0], Deviation: math.Sqrt(second[0])}
	}
	return err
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
	if l.refilled != "" { // their loss must be finite, to count as 0
		t.Target = func(b *ir.Builder) ir.Value {
			idle := l.refilled.Outside(b)
			return b.Add(b.Zip(ir.Mask, b.Target(), b.Sub(b.Const(1), idle)), b.Mul(idle, b.Const(l.target.Mean)))
		}
	}
	if l.scores != nil {
		t.Stated, t.Outputs = true, len(l.scores)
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
				loss = graph.Add(asMatrix(loss), graph.Pow(graph.Div(graph.Columns(scores, at, at+1), p.Limit), steepness))
			}
		}
		return loss, err
	}
}

// asMatrix takes a vector as a column.
func asMatrix(n *G.Node) *G.Node {
	if shape := trace.Shape(n); len(shape) == 1 {
		return trace.Reshape(n, shape[0], 1)
	}
	return n
}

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

// cancelling is the size of y·log y, which a likelihood of counts takes from a term as large.
func (f *fitting) cancelling() float64 {
	if s, y := f.support(), f.layout.target.Mean; s == model.Counts || s == model.NonNegative {
		return y * math.Log1p(y)
	}
	return 0
}

func (l *layout) names() (names []string) {
	for c, score := range l.scores {
		names = append(names, cmp.Or(score.Name, fmt.Sprint(c+1)))
	}
	return names
}
