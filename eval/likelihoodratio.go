package eval

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/internal/model"
)

// A RatioTest is the result of [LikelihoodRatio].
type RatioTest struct {
	Statistic float64 // twice the gain in log-likelihood
	Freedom   int     // the number of added parameters
	P         float64 // the chance of so large a gain if the smaller model is true
}

// LikelihoodRatio tests whether the larger of two models fits better than chance
// explains, by Wilks's χ² law. Both must be maximum-likelihood fits to the same
// rows. That the smaller is a special case of the larger is for the caller to know.
func LikelihoodRatio(smaller, larger *expit.Model) (RatioTest, error) {
	var reports [2]model.Report
	for i, m := range []*expit.Model{smaller, larger} {
		parts, r := (*model.Model)(m).Disassemble()
		which := [...]string{"smaller", "larger"}[i]
		switch {
		case parts.Scores == nil:
			return RatioTest{}, fmt.Errorf("eval: the %s model is empty; fit or load one", which)
		case !r.Converged:
			return RatioTest{}, fmt.Errorf("eval: the fit of the %s model did not converge", which)
		case math.IsNaN(r.LogLikelihood) || math.IsNaN(r.AIC) || r.Lambda > 0:
			return RatioTest{}, fmt.Errorf("eval: the %s model is not a maximum-likelihood fit; leave out its prior, or compare by cross-validation", which)
		case parts.Classes != nil:
			return RatioTest{}, errors.New("eval: the χ² law does not hold between mixtures; compare their BIC")
		}
		reports[i] = r
	}
	a, b := reports[0], reports[1]
	t := RatioTest{Statistic: 2 * (b.LogLikelihood - a.LogLikelihood), Freedom: b.Parameters - a.Parameters}
	switch {
	case a.Rows != b.Rows:
		return RatioTest{}, fmt.Errorf("eval: the models were fitted to %d and to %d rows; the test needs the same rows", a.Rows, b.Rows)
	case !slices.Equal(slices.Sorted(slices.Values(smaller.Classes())), slices.Sorted(slices.Values(larger.Classes()))):
		return RatioTest{}, errors.New("eval: the models have different classes; the test needs the same target")
	case t.Freedom <= 0:
		return RatioTest{}, fmt.Errorf("eval: the larger model must have more parameters, but has %d against %d", b.Parameters, a.Parameters)
	case t.Statistic < -1e-6*(1+math.Abs(a.LogLikelihood)):
		return RatioTest{}, fmt.Errorf("eval: the larger model has the lower log-likelihood, %.6g against %.6g, so the models are not nested", b.LogLikelihood, a.LogLikelihood)
	}
	t.Statistic = max(t.Statistic, 0)
	t.P = distuv.ChiSquared{K: float64(t.Freedom)}.Survival(t.Statistic)
	return t, nil
}
