package eval

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Bin is a group of rows with like probabilities. A model is well calibrated
// if Predicted is close to Observed in every bin.
type Bin struct {
	Predicted float64 `json:"predicted"` // the mean probability
	Observed  float64 `json:"observed"`  // the share of rows in which the event came true
	Weight    float64 `json:"weight"`
}

const maxBins = 1 << 20

// Calibration cuts [0, 1] into bins of equal width, and returns those that have
// rows. For two classes the event is class 1. For more it is the row's most
// probable class. The probabilities are given as for [LogLoss].
func Calibration(y []int, p, w []float64, bins int) ([]Bin, error) {
	if bins < 1 || bins > maxBins {
		return nil, fmt.Errorf("eval: calibration needs from 1 to %d bins, not %d", maxBins, bins)
	}
	width, _, err := checkProbabilities(y, p, w)
	if err != nil {
		return nil, err
	}
	sums := make(binSums, bins)
	for i, class := range y {
		sums.add(p[i*width:(i+1)*width], class, weightAt(w, i))
	}
	return sums.means(), nil
}

// CalibrationError is the mean gap between Predicted and Observed, by weight.
func CalibrationError(bins []Bin) float64 {
	var gap, total float64
	for _, b := range bins {
		gap, total = gap+b.Weight*math.Abs(b.Predicted-b.Observed), total+b.Weight
	}
	return gap / total
}

// binSums are bins whose figures are not yet divided by their weight.
type binSums []Bin

func (s binSums) add(p []float64, class int, w float64) {
	v, hit := p[len(p)-1], float64(class)
	if len(p) > 2 {
		best := floats.MaxIdx(p)
		if v, hit = p[best], 0; best == class {
			hit = 1
		}
	}
	// A bin includes its upper edge.
	k := min(int(v*float64(len(s))), len(s)-1)
	if k > 0 && v <= float64(k)*(1/float64(len(s))) {
		k--
	}
	s[k].Predicted += w * v
	s[k].Observed += w * hit
	s[k].Weight += w
}

func (s binSums) means() []Bin {
	var bins []Bin
	for _, b := range s {
		if b.Weight > 0 {
			bins = append(bins, Bin{b.Predicted / b.Weight, b.Observed / b.Weight, b.Weight})
		}
	}
	return bins
}
