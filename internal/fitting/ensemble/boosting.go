package ensemble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/training"
	"github.com/expit-go/expit/internal/model"
)

// Boosting is that of package models.
type Boosting struct {
	Member  expit.Fitter
	Members int
	Rate    float64
}

// Fit fits the members and joins them.
func (g Boosting) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	if g.Members = cmp.Or(g.Members, 50); !(g.Rate >= 0 && g.Rate <= 1) {
		return nil, fmt.Errorf("the rate must be from 0 to 1, not %v", g.Rate)
	}
	e, err := newEnsemble(ctx, "boosting", g.Member, g.Members, ds)
	if err != nil {
		return nil, err
	}
	ds = e.ds
	first, err := e.fit(ds)
	if err != nil {
		return nil, err
	}
	l, err := readLabelling(ctx, e.members[0].Encoding, ds)
	if err != nil {
		return nil, err
	}
	switch member := &e.members[0]; {
	case member.Link != model.Identity:
		return g.classify(e, ds, l)
	case member.NumScores() > 1:
		return nil, fmt.Errorf("it takes one target and, for a quantity, a likelihood with one score; this model has %d scores", member.NumScores())
	case member.NoMean:
		return nil, errors.New("the members' loss must be a likelihood, or one whose score predicts the target, such as the default")
	}
	return g.regress(e, first, ds, l)
}

func (g Boosting) classify(e *ensemble, ds *data.Dataset, l *labelling) (*expit.Model, error) {
	first, reason := e.members[0], "all members were fitted"
	classes := len(first.ClassNames())
	var b ir.Builder
	votes, wrong, cast := b.Zero(classes), make([]bool, len(l.y)), 0.0
	for {
		vote, share, err := e.lastVote(&b, ds, l, wrong)
		if err != nil {
			return nil, err
		}
		if share >= 1-1/float64(classes)-1e-9 {
			if len(e.members) == 1 {
				return nil, errors.New("the first member is no better than chance, so there is nothing to boost")
			}
			reason = fmt.Sprintf("member %d was no better than chance", len(e.members))
			e.members = e.members[:len(e.members)-1]
			break
		}
		// A perfect member counts as wrong on half a row, and outvotes the others.
		bounded := share
		if share == 0 {
			bounded = 0.5 / max(l.total, float64(classes))
		}
		alpha := cmp.Or(g.Rate, 1) * math.Log((1-bounded)/bounded*float64(classes-1))
		if share == 0 {
			alpha, reason = alpha+cast, fmt.Sprintf("member %d made no error", len(e.members))
		}
		votes, cast = b.Add(votes, b.Mul(vote, b.Const(alpha))), cast+alpha
		if share == 0 || len(e.members) == g.Members {
			break
		}
		// The total stays as it was, so that a member's prior keeps its meaning.
		w, boost := make([]float64, len(l.w)), math.Exp(alpha)
		for i := range w {
			if w[i] = l.w[i] / (1 + share*(boost-1)); wrong[i] {
				w[i] *= boost
			}
		}
		l.w = w
		reweighed, err := ds.WithWeights(w)
		if err != nil {
			return nil, err
		}
		if _, err := e.fit(reweighed); err != nil {
			return nil, err
		}
	}
	parts := model.Parts{Link: model.Logit, Costs: first.Costs, BaseRates: first.BaseRates}
	return e.model(&b, b.LogOdds(votes), parts, reason)
}

// lastVote builds the indicator of the last member's likeliest class. It marks the
// rows on which that is wrong, and returns their share of the weight.
func (e *ensemble) lastVote(b *ir.Builder, ds *data.Dataset, l *labelling, wrong []bool) (vote ir.Value, share float64, err error) {
	parts := e.members[len(e.members)-1]
	parts.Costs = nil
	m, err := training.Assemble(parts, model.Report{})
	if err != nil {
		return 0, 0, err
	}
	err = eachPrediction(e.ctx, m, ds, func(row int, p *expit.Prediction, i int) {
		if wrong[row] = p.Class(i) != int(l.y[row]); wrong[row] {
			share += l.w[row] / l.total
		}
	})
	if err != nil {
		return 0, 0, err
	}
	member, err := frozen(parts, true)
	if err != nil {
		return 0, 0, err
	}
	s, k := member.ImportScores(b), len(member.ClassNames())
	if member.Link == model.Own {
		s, _ = member.ImportProba(b, s)
	}
	if b.Size(s) == 1 {
		s = b.Concat(b.Const(0), s)
	}
	// Of equals the first wins, as in a prediction: it has the highest rank.
	ranks := make([]float64, k)
	for c := range ranks {
		ranks[c] = float64(k - c)
	}
	best := b.Mul(b.Zip(ir.Equal, s, b.Reduce(ir.MaxAxis, s, 1, k, 1)), b.Const(ranks...))
	return b.Zip(ir.Equal, b.Const(ranks...), b.Reduce(ir.MaxAxis, best, 1, k, 1)), share, nil
}

// regress adds up scores. It takes the first member, which was fitted to the target itself, and so holds its part of the start and the offset.
func (g Boosting) regress(e *ensemble, m *expit.Model, ds *data.Dataset, l *labelling) (*expit.Model, error) {
	rate, offset := cmp.Or(g.Rate, 0.1), l.offset
	if offset == nil {
		offset = make([]float64, len(l.y))
	}
	added, err := scoresOf(e.ctx, m, ds)
	if err != nil {
		return nil, err
	}
	levels := l.y
	if e.members[0].Family != nil { // whose scores may be in other units than the target
		levels = added
	}
	mean := stat.Mean(levels, l.w) - stat.Mean(offset, l.w)
	var b ir.Builder
	start, scores := b.Const(mean), make([]float64, len(l.y))
	if l.offset != nil {
		start = b.Add(start, b.Offset())
	}
	for i := range scores {
		scores[i] = (1 - rate) * (mean + offset[i])
	}
	joint := heldOut{forms: make([]model.Parts, 1), outputs: [][]float64{scores}, labels: rows.Block{N: len(l.y), Y: l.y, W: l.w}}
	for sum := b.Mul(start, b.Const(1-rate)); ; {
		member, err := frozen(e.members[len(e.members)-1], len(e.members) == 1)
		if err != nil {
			return nil, err
		}
		sum, joint.forms[0] = b.Add(sum, b.Mul(member.ImportScores(&b), b.Const(rate))), *member
		floats.AddScaled(scores, rate, added)
		last := len(e.members) == g.Members
		if last && member.Family != nil { // the member's spread is that around its whole step
			if err := joint.fitOwn(e.ctx, 0); err != nil {
				return nil, err
			}
		}
		loss, err := joint.meanLoss(e.ctx, joint.only(0))
		if err != nil {
			return nil, err
		}
		e.report.Objective, e.report.History = loss*l.total, append(e.report.History, loss*l.total)
		if parts := (model.Parts{Link: model.Identity, Family: member.Family, ScoreNames: member.ScoreNames}); last {
			if parts.Family == nil {
				parts.NoiseVariance = 2 * loss
			}
			return e.model(&b, sum, parts, "all members were fitted")
		}
		if added, err = e.fitRest(ds, l, scores); err != nil {
			return nil, err
		}
	}
}

// fitRest fits a member to what the scores leave of the target, and returns what it would add to them.
// Under a likelihood the scores are its offset. Otherwise its target is the residuals.
func (e *ensemble) fitRest(ds *data.Dataset, l *labelling, scores []float64) (added []float64, err error) {
	t, offset := (*table.Table)(ds), slices.Clone(scores)
	if first := &e.members[0]; first.Family == nil {
		clear(offset)
		residuals := make([]float64, len(scores))
		for i, w := range l.w {
			if w > 0 {
				residuals[i] = l.y[i] - scores[i]
			}
		}
		t, err = t.WithTarget(&table.Target{Name: first.Encoding.Target}, residuals)
	}
	if err == nil && (l.offset != nil || e.members[0].Family != nil) {
		t, err = t.WithOffset(offset)
	}
	if err != nil {
		return nil, err
	}
	m, err := e.fit((*data.Dataset)(t))
	if err != nil {
		return nil, err
	}
	if added, err = scoresOf(e.ctx, m, (*data.Dataset)(t)); err == nil {
		floats.Sub(added, offset)
	}
	return added, err
}

// scoresOf returns each row's score under a model that has one.
func scoresOf(ctx context.Context, m *expit.Model, ds *data.Dataset) ([]float64, error) {
	scores := make([]float64, ds.Rows())
	return scores, eachPrediction(ctx, m, ds, func(row int, p *expit.Prediction, i int) { scores[row] = p.Scores(i)[0] })
}
