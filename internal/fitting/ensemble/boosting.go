package ensemble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/ir"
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
	if e.members[0].NoMean || e.members[0].Family != nil {
		return nil, errors.New("members are fitted to residuals, so their loss must be one whose score predicts the target, such as the default")
	}
	if e.members[0].Link == model.Identity {
		return g.regress(e, first, ds, l)
	}
	return g.classify(e, ds, l)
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

func (g Boosting) regress(e *ensemble, m *expit.Model, ds *data.Dataset, l *labelling) (*expit.Model, error) {
	rate, mean := cmp.Or(g.Rate, 0.1), 0.0
	offset := l.offset
	if offset == nil {
		offset = make([]float64, len(l.y))
	}
	for i, y := range l.y {
		mean += l.w[i] * (y - offset[i]) / l.total
	}
	// The first member was fitted to the target itself, so it holds its part of the mean and the offset.
	var b ir.Builder
	start := b.Const(mean)
	if l.offset != nil {
		start = b.Add(start, b.Offset())
	}
	sum, residuals := b.Mul(start, b.Const(1-rate)), make([]float64, len(l.y))
	for i, y := range l.y {
		residuals[i] = y - (1-rate)*(mean+offset[i])
	}
	for rows := ds; ; {
		member, err := frozen(e.members[len(e.members)-1], len(e.members) == 1)
		if err != nil {
			return nil, err
		}
		sum = b.Add(sum, b.Mul(member.ImportScores(&b), b.Const(rate)))
		next, loss := make([]float64, len(residuals)), 0.0
		err = eachPrediction(e.ctx, m, rows, func(row int, p *expit.Prediction, i int) {
			if l.w[row] > 0 {
				next[row] = residuals[row] - rate*p.Value(i)
				loss += l.w[row] * next[row] * next[row] / 2
			}
		})
		if err != nil {
			return nil, err
		}
		residuals, e.report.Objective, e.report.History = next, loss, append(e.report.History, loss)
		if len(e.members) == g.Members {
			return e.model(&b, sum, model.Parts{Link: model.Identity, NoiseVariance: 2 * loss / l.total}, "all members were fitted")
		}
		t, err := (*table.Table)(ds).WithTarget(&table.Target{Name: member.Encoding.Target}, residuals)
		if err == nil && l.offset != nil {
			t, err = t.WithOffset(make([]float64, len(residuals)))
		}
		if err != nil {
			return nil, err
		}
		rows = (*data.Dataset)(t)
		if m, err = e.fit(rows); err != nil {
			return nil, err
		}
	}
}
