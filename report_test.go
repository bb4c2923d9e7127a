package expit_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/internal/model/modeltest"
)

func TestTheCoefficientTableIsSpelledOutOnDemand(t *testing.T) {
	d, calls := identity(1, 2), 0
	d.Parts.Estimates = &model.Estimates{
		Name:   func(i int) (string, string) { calls++; return []string{"x", "twin"}[i], "" },
		Values: []float64{2.197225, 0}, StdErrors: []float64{1.632993, math.NaN()}, AliasedWith: map[int]string{1: "x"}, Odds: true,
	}
	m := must(modeltest.Assemble(d.Parts, model.Report{Objective: math.Inf(1), BIC: 3}))
	if must(m.Predict(dense(1, 1))); calls > 0 {
		t.Error("names were made before the report was read")
	}
	for _, m := range []*expit.Model{m, reload(t, m)} {
		r := m.Report()
		c := r.Coefficients[0] // as R's glm and confint.default have it
		near(t, "x", []float64{c.Z, c.P, c.Lower, c.Upper, c.OddsRatio}, 1e-5, 1.345520, 0.178457, -1.003383, 5.397832, 9)
		text := string(must(json.Marshal(r)))
		for _, want := range []string{
			`"objective":"+Inf"`, `"noise_variance":null`, `"aic":null,"bic":3,"log_evidence":null`,
			`{"term":"twin","estimate":0,"std_error":null,"z":null,"p":null,"lower":null,"upper":null,"odds_ratio":null,"aliased_with":"x"}`,
		} {
			if !strings.Contains(text, want) {
				t.Errorf("%s lacks %s", text, want)
			}
		}
	}
}
