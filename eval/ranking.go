package eval

import (
	"errors"
	"fmt"
	"math"
)

// AUC is the area under the ROC curve: the chance that a row of class 1 has a
// higher score than one of class 0, with a tie as a half.
func AUC(y []int, score, w []float64) (float64, error) {
	r, err := rank(y, score, w)
	if err != nil {
		return 0, err
	}
	auc, _ := r.areas()
	return auc, nil
}

// AveragePrecision is the mean, over the rows of class 1, of the precision among
// the rows that score at least as high.
func AveragePrecision(y []int, score, w []float64) (float64, error) {
	r, err := rank(y, score, w)
	if err != nil {
		return 0, err
	}
	_, precision := r.areas()
	return precision, nil
}

// A Threshold is the rule that decides for class 1 at or above Score.
type Threshold struct {
	Score             float64
	FalsePositiveRate float64
	Recall            float64 // the true positive rate
	Precision         float64
}

// ROC returns a threshold for each different score, from the highest down. They
// make up both the ROC curve and the precision-recall curve.
func ROC(y []int, score, w []float64) ([]Threshold, error) {
	r, err := rank(y, score, w)
	if err != nil {
		return nil, err
	}
	return r.thresholds(0), nil
}

// A ranking collects the scores of two classes.
type ranking struct {
	rows    []ranked
	weights [2]float64 // of each class
	// limit, unless 0, bounds rows. Keys then lose their lowest bits, those of blur, to make room.
	limit int
	blur  uint64
}

func rank(y []int, score, w []float64) (*ranking, error) {
	if len(score) != len(y) {
		return nil, lengthError("scores", len(score), len(y))
	}
	if _, err := totalWeight(w, len(y)); err != nil {
		return nil, err
	}
	r := &ranking{rows: make([]ranked, 0, len(y))}
	for i, class := range y {
		if uint(class) > 1 {
			return nil, classError(i, class, 2)
		}
		if math.IsNaN(score[i]) {
			return nil, fmt.Errorf("eval: the score of row %d is NaN", i+1)
		}
		r.add(score[i], class, weightAt(w, i))
	}
	if !r.hasBoth() {
		return nil, errors.New("eval: all rows are of one class; ranking needs rows of class 0 and of class 1")
	}
	sortRanked(r.rows)
	return r, nil
}

func (r *ranking) hasBoth() bool { return r.weights[0] > 0 && r.weights[1] > 0 }

func (r *ranking) add(score float64, class int, w float64) {
	if w == 0 {
		return
	}
	if r.limit > 0 && len(r.rows) >= r.limit {
		r.compact()
	}
	r.weights[class] += w
	r.rows = append(r.rows, ranked{keyOf(score) &^ r.blur, w * float64(2*class-1)})
}

// compact joins tied rows, and rounds the keys until that frees half of the room.
func (r *ranking) compact() {
	sortRanked(r.rows)
	for {
		joined := r.rows[:0] // a tie never grows, so writing stays behind reading
		r.ties(func(key uint64, negative, positive float64) {
			if negative > 0 {
				joined = append(joined, ranked{key, -negative})
			}
			if positive > 0 {
				joined = append(joined, ranked{key, positive})
			}
		})
		if r.rows = joined; len(joined) <= r.limit/2 {
			return
		}
		r.blur = r.blur<<1 | 1
		for i := range r.rows {
			r.rows[i].key &^= r.blur
		}
	}
}

// ties yields the weight of both classes at each different key of sorted rows.
func (r *ranking) ties(visit func(key uint64, negative, positive float64)) {
	var negative, positive float64
	for i, row := range r.rows {
		size := math.Abs(row.weight)
		negative, positive = negative+(size-row.weight)/2, positive+(size+row.weight)/2
		if i+1 == len(r.rows) || r.rows[i+1].key != row.key {
			visit(row.key, negative, positive)
			negative, positive = 0, 0
		}
	}
}

func (r *ranking) areas() (auc, averagePrecision float64) {
	var fp, tp float64
	r.ties(func(_ uint64, negative, positive float64) {
		auc += negative * (tp + positive/2)
		fp, tp = fp+negative, tp+positive
		averagePrecision += positive * tp / (tp + fp)
	})
	return auc / fp / tp, averagePrecision / tp
}

// thresholds leaves out those that move the curve by less than step, but for the last.
func (r *ranking) thresholds(step float64) []Threshold {
	var curve []Threshold
	if step == 0 {
		curve = make([]Threshold, 0, len(r.rows))
	}
	var fp, tp, reached float64
	last := r.rows[len(r.rows)-1].key
	r.ties(func(key uint64, negative, positive float64) {
		fp, tp = fp+negative, tp+positive
		t := Threshold{scoreOf(key), min(fp/r.weights[0], 1), min(tp/r.weights[1], 1), tp / (tp + fp)}
		if length := t.FalsePositiveRate + t.Recall; length-reached >= step || key == last {
			curve, reached = append(curve, t), length
		}
	})
	return curve
}
