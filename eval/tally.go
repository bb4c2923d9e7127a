package eval

import (
	"context"
	"math"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/model"
)

const (
	maxConfusion    = 1000
	calibrationBins = 10
	rocStep         = 2.0 / 1000
	streamedRanks   = 1 << 21
)

// A tally holds the sums from which Metrics follow. One that the model lacks is NaN.
type tally struct {
	task    encode.Task
	link    model.Link
	noMean  bool
	family  *model.Family
	classes []string
	costs   []float64

	rows, unseen                                    int
	weight                                          float64
	errors, cost, logLoss, brier, density, deviance float64
	confusion                                       Confusion
	bins                                            binSums
	residuals                                       residuals
	targets                                         []targetTally
	ranking                                         *ranking // nil but for two classes
	unknown                                         map[string]int
}

func newTally(p *model.Parts, rows *table.Table) *tally {
	nan := math.NaN()
	t := &tally{task: p.Encoding.Task, link: p.Link, noMean: p.NoMean, family: p.Family, targets: newTargetTallies(p), deviance: nan, errors: nan, cost: nan, logLoss: nan, brier: nan, density: nan}
	if t.task == encode.Unsupervised {
		t.density = 0
	}
	if t.family != nil {
		t.logLoss = 0
		if t.family.Deviance {
			t.deviance = 0
		}
	}
	if t.task != encode.Classify {
		return t
	}
	t.classes, t.errors = slices.Clone(p.ClassNames()), 0
	if t.costs = p.Costs; t.costs != nil {
		t.cost = 0
	}
	if len(t.classes) <= maxConfusion {
		t.confusion = newConfusion(len(t.classes))
	}
	if p.HasProba() {
		t.logLoss, t.brier, t.bins = 0, 0, make(binSums, calibrationBins)
	}
	if len(t.classes) == 2 {
		t.ranking = &ranking{}
		room := rows.Rows()
		if rows.Memory() == nil {
			t.ranking.limit, room = streamedRanks, min(room, streamedRanks)
		}
		t.ranking.rows = make([]ranked, 0, room)
	}
	return t
}

func (t *tally) add(p *expit.Prediction, y, w []float64) error {
	t.rows += p.Len()
	values := make([]float64, len(w)) // a regression's, or the probability of each row's class
	for i, weight := range w {
		t.weight += weight
		if p.Flags(i)&expit.Unseen != 0 {
			t.unseen++
		}
		switch {
		case t.task == encode.Regress:
			values[i] = p.Value(i)
		case weight == 0:
			values[i] = 1
		case t.task == encode.Classify:
			values[i] = t.addClass(p, i, int(y[i]), weight)
		default:
			density, err := p.LogDensity(i)
			if err != nil {
				return err
			}
			t.density += weight * density
		}
	}
	if t.task == encode.Regress && !t.noMean && t.targets == nil {
		t.residuals.add(y, values, w)
	} else if t.bins != nil {
		kernel.Map(kernel.Log, values, values)
		t.logLoss -= kernel.Dot(values, w)
	}
	return nil
}

// addMisfit adds what a regression's likelihood says of the rows of a table.
func (t *tally) addMisfit(ctx context.Context, p *expit.Prediction, y, w []float64, several [][]float64, of *table.Table) error {
	for j := range t.targets {
		t.targets[j].add(p, j, several[j], w)
	}
	k := len(p.Scores(0))
	block := rows.Block{N: p.Len(), Cols: k, Stride: k, F64: make([]float64, 0, p.Len()*k), Y: y, W: w, Targets: several}
	for i := range p.Len() {
		block.F64 = append(block.F64, p.Scores(i)...)
	}
	loss, negativeLog, err := t.family.Misfit(ctx, &block, func(row int) string { return "eval: " + of.Where(p.First()+row) })
	t.deviance, t.logLoss = t.deviance+2*loss, t.logLoss+negativeLog
	return err
}

// addClass returns the probability whose logarithm is still to be added to the loss.
func (t *tally) addClass(p *expit.Prediction, i, class int, w float64) (likelihood float64) {
	decided := p.Class(i)
	if decided != class {
		t.errors += w
	}
	if t.confusion != nil {
		t.confusion[class][decided] += w
	}
	if t.costs != nil {
		t.cost += w * t.costs[class*len(t.classes)+decided]
	}
	if proba := p.Proba(i); proba != nil {
		if likelihood = proba[class]; likelihood < 1e-300 {
			likelihood, t.logLoss = 1, t.logLoss-w*p.LogProba(i)[class]
		}
		t.brier += w * brier(proba, class)
		t.bins.add(proba, class, w)
	}
	if t.ranking == nil {
		return likelihood
	}
	// Log odds rank as probabilities do, but still differ where those round to 1.
	s := p.Scores(i)
	if t.link == model.Own {
		s = p.LogProba(i)
	}
	margin := s[0]
	if len(s) == 2 {
		margin = s[1] - s[0]
	}
	t.ranking.add(margin, class, w)
	return likelihood
}

// merge adds the sums of another fold, whose model may lack some classes. Rankings
// are not merged, since the scores of two models need not have one scale.
func (t *tally) merge(o *tally) {
	t.rows, t.unseen, t.weight = t.rows+o.rows, t.unseen+o.unseen, t.weight+o.weight
	t.errors, t.cost, t.density = t.errors+o.errors, t.cost+o.cost, t.density+o.density
	t.logLoss, t.brier, t.deviance = t.logLoss+o.logLoss, t.brier+o.brier, t.deviance+o.deviance
	t.residuals.merge(o.residuals)
	for j := range min(len(t.targets), len(o.targets)) {
		t.targets[j].merge(o.targets[j])
	}
	for k := range min(len(t.bins), len(o.bins)) {
		a, b := t.bins[k], o.bins[k]
		t.bins[k] = Bin{a.Predicted + b.Predicted, a.Observed + b.Observed, a.Weight + b.Weight}
	}
	if t.confusion == nil || o.confusion == nil {
		t.confusion = nil
		return
	}
	place := make([]int, len(o.classes))
	for c, name := range o.classes {
		if place[c] = slices.Index(t.classes, name); place[c] < 0 {
			place[c], t.classes = len(t.classes), append(t.classes, name)
		}
	}
	if len(t.classes) > len(t.confusion) {
		wider := newConfusion(len(t.classes))
		for a, line := range t.confusion {
			copy(wider[a], line)
		}
		t.confusion = wider
	}
	for a, line := range o.confusion {
		for d, w := range line {
			t.confusion[place[a]][place[d]] += w
		}
	}
}

// blank returns a tally of the same kind, with no rows, to merge others into.
func (t *tally) blank() *tally {
	b := &tally{task: t.task, noMean: t.noMean, classes: slices.Clone(t.classes), bins: make(binSums, len(t.bins)), targets: make([]targetTally, len(t.targets))}
	if t.confusion != nil {
		b.confusion = newConfusion(len(t.classes))
	}
	return b
}

func (t *tally) scores() *Metrics {
	nan := math.NaN()
	s := &Metrics{
		Rows: t.rows, Weight: t.weight, Unseen: t.unseen,
		Classes: t.classes, Errors: t.errors, ErrorRate: t.errors / t.weight, Confusion: t.confusion, Cost: t.cost / t.weight,
		LogLoss: t.logLoss / t.weight, Brier: t.brier / t.weight, Calibration: t.bins.means(),
		Precision: nan, Recall: nan, AUC: nan, AveragePrecision: nan,
		RMSE: t.residuals.rmse(), R2: t.residuals.r2(), Deviance: t.deviance / t.weight, LogDensity: t.density / t.weight,
	}
	if len(t.classes) == 2 {
		s.Precision, s.Recall = t.confusion.Precision(1), t.confusion.Recall(1)
	}
	for _, target := range t.targets {
		s.Targets = append(s.Targets, target.metrics())
	}
	if t.noMean {
		s.Notes = append(s.Notes, "no RMSE or R²: under this loss the score does not predict the target")
	}
	if math.IsInf(s.LogLoss, 0) {
		s.Notes = append(s.Notes, "the log loss is infinite: the model gives some row's class probability 0")
	}
	if r := t.ranking; r != nil && r.hasBoth() {
		sortRanked(r.rows)
		s.AUC, s.AveragePrecision = r.areas()
		if s.ROC = r.thresholds(rocStep); t.bins != nil {
			for i := range s.ROC {
				s.ROC[i].Score = 1 / (1 + math.Exp(-s.ROC[i].Score))
			}
		}
		if r.blur != 0 {
			s.Notes = append(s.Notes, "AUC and average precision are of rounded scores, to keep within memory")
		}
	}
	return s
}
