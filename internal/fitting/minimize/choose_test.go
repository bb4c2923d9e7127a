package minimize

import (
	"fmt"
	"testing"

	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/optimizers"
)

func linear(rows, features, scores int, edits ...func(*facts)) facts {
	f := facts{Size: curvature.Size{Rows: rows, Features: features, Scores: scores, Parameters: features * scores}, linear: true, penalised: true, variance: 1}
	for _, edit := range edits {
		edit(&f)
	}
	return f
}

func describe(m method) string {
	text := m.optimizer.(optimizers.Named).Name()
	switch m.coordinates {
	case standardised:
		return text + " standardised"
	case preconditioned:
		text += [...]string{" diagonal", " blocks", fmt.Sprint(" dense on ", m.plan.Rows)}[m.plan.Structure]
	}
	if m.direct {
		return "qr"
	}
	if m.handOver > 0 {
		text += ", then newton"
	}
	return text
}

func TestChoose(t *testing.T) {
	gaussian := func(f *facts) { f.gaussian = true }
	lasso := func(f *facts) { f.limited = true }
	sparse := func(f *facts) { f.Nonzeros = 50 }
	remote := func(f *facts) { f.Latency = 1e11 }
	curve := func(f *facts) { f.linear = false }
	network := func(f *facts) { f.linear, f.network = false, true }
	noPrior := func(f *facts) { f.penalised = false }
	for name, c := range map[string]struct {
		facts
		named optimizers.Optimizer
		want  string
	}{
		"small":                   {linear(569, 31, 1), nil, "newton dense on 569"},
		"small regression":        {linear(569, 31, 1, gaussian), nil, "qr"},
		"named for a regression":  {linear(569, 31, 1, gaussian), optimizers.LBFGS{}, "lbfgs dense on 569"},
		"tall":                    {linear(1_600_000, 100, 1), nil, "lbfgs dense on 100000"},
		"tall and remote":         {linear(1_600_000, 100, 1, remote), nil, "lbfgs dense on 200000"},
		"tall under Newton":       {linear(1_600_000, 100, 1), optimizers.Newton{}, "newton dense on 1600000"},
		"tall lasso":              {linear(1_600_000, 100, 1, lasso), nil, "newton dense on 100000"},
		"wide":                    {linear(2000, 2000, 1), nil, "lbfgs diagonal"},
		"wide with no prior":      {linear(4000, 2000, 1, noPrior), nil, "lbfgs dense on 4000"},
		"wide lasso":              {linear(2000, 2000, 1, lasso), nil, "lbfgs diagonal, then newton"},
		"text":                    {linear(300_000, 100_000, 1, sparse), nil, "lbfgs diagonal"},
		"many classes":            {linear(60_000, 785, 10), nil, "lbfgs blocks"},
		"curve":                   {linear(100, 4, 1, curve), nil, "gauss-newton dense on 100"},
		"curve at a sharp corner": {linear(100, 4, 1, curve, func(f *facts) { f.KinkWidth = 0.1 }), nil, "newton dense on 100"},
		"small network":           {linear(1000, 200, 1, network), nil, "lbfgs standardised"},
		"large network":           {linear(100_000, 200, 1, network), nil, "adam standardised"},
		"remote network":          {linear(100_000, 200, 1, network, remote), nil, "lbfgs standardised"},
		"textbook steps":          {linear(1000, 200, 1, network), optimizers.Adam{}, "adam"},
	} {
		if m, err := choose(c.facts, c.named); err != nil || describe(m) != c.want {
			t.Errorf("%s: chose %q (%v), want %q", name, describe(m), err, c.want)
		}
	}
	if _, err := choose(linear(100, 5000, 1), optimizers.Newton{}); err == nil {
		t.Error("a Hessian past the limit was planned")
	}
}

func TestWideMethods(t *testing.T) {
	sparse := func(f *facts) { f.Nonzeros = 50 }
	for name, c := range map[string]struct {
		facts
		dual, screening bool
	}{
		"small":          {linear(569, 31, 1), false, false},
		"tall":           {linear(100_000, 2000, 1), false, true},
		"wide":           {linear(500, 1000, 1), true, true},
		"text":           {linear(300_000, 100_000, 1, sparse), true, true},
		"a few of words": {linear(300_000, 100, 1, sparse), false, false},
	} {
		c.onColumns, c.lasso = true, true
		if suitsDual(c.facts) != c.dual || suitsScreening(c.facts) != c.screening {
			t.Errorf("%s: dual %t, screening %t", name, suitsDual(c.facts), suitsScreening(c.facts))
		}
	}
}

// The figures are those of the table in docs/models.md.
func TestTolerances(t *testing.T) {
	for name, c := range map[string]struct {
		facts
		asked, want optimizers.Stop
	}{
		"dense":        {linear(500, 30, 1), optimizers.Stop{}, optimizers.Stop{GradTol: 1e-8}},
		"diagonal":     {linear(2000, 5000, 1), optimizers.Stop{}, optimizers.Stop{GradTol: 1e-6}},
		"float32":      {linear(500, 30, 1, func(f *facts) { f.float32 = true }), optimizers.Stop{}, optimizers.Stop{GradTol: 1e-4}},
		"the user's":   {linear(500, 30, 1), optimizers.Stop{GradTol: 0.1, LossTol: 0.2}, optimizers.Stop{GradTol: 0.1, LossTol: 0.2}},
		"kinked curve": {linear(500, 3, 1, func(f *facts) { f.linear, f.kinked = false, true }), optimizers.Stop{}, optimizers.Stop{GradTol: 1e-8, LossTol: 1e-8, Patience: 10}},
	} {
		m, _ := choose(c.facts, nil)
		if got := tolerances(c.asked, c.facts, m); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}
