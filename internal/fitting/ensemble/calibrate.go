package ensemble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/fitting/discriminative"
	"github.com/expit-go/expit/internal/fitting/training"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/losses"
)

// A Calibration is that of package models.
type Calibration uint8

const (
	platt Calibration = iota
	temperature
)

// ErrCalibrateSeveral is the error for a model or a data set with several targets.
var ErrCalibrateSeveral = errors.New("it takes one target, and there are several; fit and calibrate each by itself")

// Calibrate returns m with probabilities that are fitted to the held-out rows.
func Calibrate(ctx context.Context, m *expit.Model, heldOut *data.Dataset, method Calibration) (*expit.Model, error) {
	parts, report := (*model.Model)(m).Disassemble()
	switch {
	case parts.Scores == nil:
		return nil, errors.New("the model is empty; fit or load one")
	case parts.Encoding.Targets != nil:
		return nil, ErrCalibrateSeveral
	case parts.Encoding.Task != encode.Classify:
		return nil, errors.New("the model must be a classifier")
	case method > temperature:
		return nil, fmt.Errorf("there is no method %d; use Platt or Temperature", method)
	case heldOut == nil:
		return nil, errors.New("the held-out data set is nil")
	}
	var b ir.Builder
	s := parts.ImportScores(&b)
	if parts.HasProba() {
		s = finiteLogProba(&b, &parts, -1e4)
	}
	s = b.LogOdds(s)
	raw, err := b.Program(s)
	if err != nil {
		return nil, err
	}
	rows, err := newCalibrationRows(ctx, model.Parts{Encoding: parts.Encoding, Theta: parts.Theta, Scores: raw, Link: model.None}, heldOut)
	if err != nil {
		return nil, err
	}
	slope, shift, err := rows.fit(ctx, method)
	if err != nil {
		return nil, err
	}
	note := fmt.Sprintf("probabilities are calibrated on %d held-out rows, ", heldOut.Rows())
	switch {
	case method == platt:
		note += fmt.Sprintf("by Platt's method with slope %.4g", slope)
		parts.BaseRates = rows.shares
	case slope > 0:
		note += fmt.Sprintf("at temperature %.4g", 1/slope)
	default:
		slope = 1e-9 / rows.scale
		note += "on which the scores are no better than chance, so all classes are nearly as likely"
	}
	logits := model.Parts{Encoding: parts.Encoding, Link: model.Logit}
	if parts.Proba, err = b.Program(logits.ImportProba(&b, b.Add(b.Mul(s, b.Const(slope)), b.Const(shift...)))); err != nil {
		return nil, err
	}
	// What was said of the old probabilities no longer holds.
	if parts.Draws != nil {
		parts.Draws, parts.Covariance = nil, nil
	}
	if parts.Link, parts.Variance = model.Own, nil; parts.Estimates != nil {
		estimates := *parts.Estimates
		estimates.Odds, parts.Estimates = false, &estimates
	}
	report.LogLikelihood, report.AIC, report.BIC, report.LogEvidence = math.NaN(), math.NaN(), math.NaN(), math.NaN()
	report.Notes = append(report.Notes, note)
	return training.Assemble(parts, report)
}

// calibrationRows are held-out scores, each twice: under its class and under its nearest rival.
type calibrationRows struct {
	x, y, w []float64
	width   int
	scale   float64 // what x was divided by
	shares  []float64
}

func newCalibrationRows(ctx context.Context, raw model.Parts, ds *data.Dataset) (*calibrationRows, error) {
	m, err := training.Assemble(raw, model.Report{})
	if err != nil {
		return nil, err
	}
	l, err := readLabelling(ctx, raw.Encoding, ds)
	if err != nil {
		return nil, err
	}
	counts := make([]float64, len(raw.ClassNames()))
	for i, y := range l.y {
		counts[int(y)] += l.w[i]
	}
	if present := slices.DeleteFunc(slices.Clone(counts), func(n float64) bool { return n == 0 }); len(present) < 2 {
		return nil, fmt.Errorf("the held-out rows have none of class %q; calibration needs rows of at least two classes", raw.ClassNames()[slices.Index(counts, 0)])
	}
	r := &calibrationRows{width: raw.NumScores()}
	add := func(scores []float64, class int, w float64) {
		r.x, r.y, r.w = append(r.x, scores...), append(r.y, float64(class)), append(r.w, w)
	}
	err = eachPrediction(ctx, m, ds, func(row int, p *expit.Prediction, i int) {
		scores, class, w := p.Scores(i), int(l.y[row]), l.w[row]
		if w == 0 {
			return
		}
		rival := 1 - min(class, 1)
		for c, s := range scores {
			if r.scale += w * math.Abs(s) / l.total / float64(r.width); r.width > 1 && c != class && s > scores[rival] {
				rival = c
			}
		}
		doubt := w / (counts[class] + 2)
		add(scores, class, w-doubt)
		add(scores, rival, doubt)
	})
	r.scale = cmp.Or(r.scale, 1)
	for i := range r.x {
		r.x[i] /= r.scale
	}
	// A class that no held-out row has gets half a row with even scores, which keeps its b finite.
	total := l.total
	for c := range counts {
		if counts[c] == 0 {
			counts[c], total = 0.5, total+0.5
			add(make([]float64, r.width), c, 0.5)
		}
	}
	for _, n := range counts {
		r.shares = append(r.shares, n/total)
	}
	return r, err
}

// fit is a logistic model with one slope for all of its inputs.
func (r *calibrationRows) fit(ctx context.Context, method Calibration) (slope float64, shift []float64, err error) {
	ds, err := data.FromDense(r.x, r.width, r.y)
	if err == nil {
		ds, err = ds.WithWeights(r.w)
	}
	if err != nil {
		return 0, nil, err
	}
	m, err := discriminative.Spec{Kind: "logistic", Target: discriminative.Classes{}, Loss: losses.CrossEntropy{}, F: func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		logits := graph.Mul(x, s.Free("slope", graph.Values(0)))
		if method == platt {
			logits = graph.Add(logits, s.Bias("shift", 1, r.width))
		}
		return logits, nil
	}}.Fit(ctx, ds)
	if err != nil {
		return 0, nil, err
	}
	a, err := m.Param("slope")
	if err != nil {
		return 0, nil, err
	}
	b := expit.Param{Values: []float64{0}}
	if method == platt {
		b, err = m.Param("shift")
	}
	return a.Values[0] / r.scale, b.Values, err
}
