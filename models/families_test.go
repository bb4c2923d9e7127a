package models_test

import (
	"testing"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// The figures here are those of R 4.5: glm, and glm.nb, polr and gamma.shape of MASS.

func TestPoissonOnInsuranceClaims(t *testing.T) {
	ds := external(t, "families/insurance_claims.csv", data.Options{Target: "Claims", Features: []string{"District"}, Offset: "logHolders"})
	m := must(models.Regression{Loss: losses.Poisson{}, Uncertainty: models.StandardErrors}.Fit(t.Context(), ds))
	table(t, m, printed, map[string][]float64{"intercept": {-2.032844, 0.026909}, "District=d4": {0.221843, 0.061576}})
	near(t, "log-likelihood", m.Report().LogLikelihood, -270.425640, printed)
}

func TestNegativeBinomialOnQuine(t *testing.T) {
	ds := external(t, "families/quine.csv", data.Options{Target: "Days"})
	m := must(models.Regression{Loss: losses.NegativeBinomial{}, Uncertainty: models.StandardErrors}.Fit(t.Context(), ds))
	table(t, m, printed, map[string][]float64{"intercept": {2.894580}, "Eth=N": {-0.569372}, "shape": {1.274893}})
	near(t, "the error by observed information", coefficient(m, "Eth=N").StdError, 0.15761, 10*printed)
	near(t, "log-likelihood", m.Report().LogLikelihood, -546.575509, printed)
	near(t, "AIC", m.Report().AIC, 2*546.575509+2*8, 2*printed)
}

func TestBinomialOnMenarche(t *testing.T) {
	ds := external(t, "families/menarche.csv", data.Options{Target: "Menarche", Trials: "Total"})
	logit := must(models.Regression{Loss: losses.Binomial{}, Uncertainty: models.StandardErrors}.Fit(t.Context(), ds))
	table(t, logit, printed, map[string][]float64{"Age": {1.631968, 0.058953}})
	near(t, "log-likelihood", logit.Report().LogLikelihood, -55.377627, printed)
	probit := must(models.Regression{Loss: losses.Probit{}}.Fit(t.Context(), ds))
	table(t, probit, printed, map[string][]float64{"Age": {0.907823}})
	near(t, "probit's log-likelihood", probit.Report().LogLikelihood, -53.469618, printed)
}

func TestOrdinalOnHousing(t *testing.T) {
	ds := external(t, "families/housing_satisfaction.csv", data.Options{Target: "Sat", Weights: "Freq"})
	m := must(models.Logistic{Loss: losses.Ordinal{Order: []string{"Low", "Medium", "High"}}, Uncertainty: models.StandardErrors}.Fit(t.Context(), ds))
	table(t, m, printed, map[string][]float64{
		"Infl=Low": {-1.288819, 0.127156}, "Type=Tower": {0.572350}, "Low|Medium": {-1.572888}, "Medium|High": {-0.386045},
	})
	near(t, "log-likelihood", m.Report().LogLikelihood, -1739.574650, printed)
}

func TestGammaOnTrees(t *testing.T) {
	m := must(models.Regression{Loss: losses.Gamma{}}.Fit(t.Context(), external(t, "families/trees.csv", data.Options{Target: "Volume"})))
	table(t, m, printed, map[string][]float64{"Girth": {0.145281}, "Height": {0.016578}})
	near(t, "shape", coefficient(m, "shape").Estimate, 118.273, 1000*printed)
	near(t, "log-likelihood", m.Report().LogLikelihood, -71.504024, printed)
}
