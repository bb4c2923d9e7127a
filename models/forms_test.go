package models_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// awkwardRows has a heavy tail, a spike at zero, missing cells, a category, a column far from zero and a constant. Its
// signal has a deviation of about 1.3, of which a line finds little. The target is what draw makes of the signal.
func awkwardRows(n int, seed uint64, draw func(signal float64, r *rand.Rand) float64) (ds *data.Dataset, signal []float64) {
	r := rand.New(rand.NewPCG(seed, 16))
	var heavy, spiked, gappy, far, y []float64
	var levels []string
	for range n {
		z, spike, gap, level := r.NormFloat64(), 0.0, r.Float64(), r.IntN(2)
		if r.IntN(5) == 0 {
			spike = math.Exp(2 * r.NormFloat64())
		}
		s := z*float64(2*level-1) + min(spike, 1) + math.Cos(6*gap)
		if r.IntN(10) == 0 {
			s, gap = s-math.Cos(6*gap), math.NaN()
		}
		heavy, spiked, gappy, far = append(heavy, math.Exp(4*z)), append(spiked, spike), append(gappy, gap), append(far, 1e9+r.Float64())
		levels, signal, y = append(levels, []string{"left", "right"}[level]), append(signal, s), append(y, draw(s, r))
	}
	return must(data.FromColumns([]data.Column{
		data.NumberColumn("heavy", heavy), data.NumberColumn("spiked", spiked), data.NumberColumn("gappy", gappy),
		data.CategoryColumn("side", levels), data.NumberColumn("far", far), data.NumberColumn("constant", make([]float64, n)),
	}, y)), signal
}

func TestNetworkFindsTheSignal(t *testing.T) {
	normal := func(level, unit float64) func(float64, *rand.Rand) float64 {
		return func(s float64, r *rand.Rand) float64 { return level + unit*(s+0.3*r.NormFloat64()) }
	}
	latent := func(s float64, r *rand.Rand) float64 { u := r.Float64(); return s + math.Log(u/(1-u)) }
	value := func(p *expit.Prediction, i int) float64 { return p.Value(i) }
	cases := []struct {
		name   string
		base   models.Base
		draw   func(float64, *rand.Rand) float64
		signal func(p *expit.Prediction, i int) float64
		within float64 // root mean square
	}{
		{"large units", models.Regression{}, normal(1e12, 1e7), func(p *expit.Prediction, i int) float64 { return (p.Value(i) - 1e12) / 1e7 }, 0.25},
		{"small units", models.Regression{}, normal(0, 1e-5), func(p *expit.Prediction, i int) float64 { return p.Value(i) / 1e-5 }, 0.25},
		{"Student", models.Regression{Loss: losses.StudentT{}}, normal(0, 1), value, 0.25},
		{"median", models.Regression{Loss: losses.Quantile{Level: 0.5}}, normal(0, 1), value, 0.25},
		{"location and scale", models.Regression{Loss: losses.LocationScale{}}, normal(0, 1), value, 0.3},
		{"gamma", models.Regression{Loss: losses.Gamma{}}, func(s float64, r *rand.Rand) float64 { return 1e4 * math.Exp(s) * r.ExpFloat64() },
			func(p *expit.Prediction, i int) float64 { return math.Log(p.Value(i) / 1e4) }, 0.5},
		{"classes", nil, func(s float64, r *rand.Rand) float64 { return min(max(math.Ceil(latent(s, r)), 0), 1) },
			func(p *expit.Prediction, i int) float64 { return p.Scores(i)[0] }, 0.7},
		{"ordinal", models.Logistic{Loss: losses.Ordinal{}}, func(s float64, r *rand.Rand) float64 { return min(max(math.Ceil(latent(s, r)), 0), 2) },
			func(p *expit.Prediction, i int) float64 { return math.Log(1/p.Proba(i)[0] - 1) }, 0.7},
	}
	if testing.Short() {
		cases = cases[:1]
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			train, _ := awkwardRows(1200, 1, c.draw)
			test, signal := awkwardRows(1000, 2, c.draw)
			p, squares := must(reloaded(must(models.Network{Base: c.base}.Fit(t.Context(), train))).Predict(test)), 0.0
			for i, s := range signal {
				squares += math.Pow(c.signal(p, i)-s, 2) / float64(len(signal))
			}
			if !(math.Sqrt(squares) < c.within) {
				t.Errorf("the signal is missed by %v", math.Sqrt(squares))
			}
		})
	}
}

func TestNetworkTakesTextsWideRowsAndSeveralTargets(t *testing.T) {
	const n, wide = 300, 5000
	r := rand.New(rand.NewPCG(1, 2))
	starts, index, values, y, texts := []int{0}, []int32{}, []float64{}, []float64{}, []string{}
	for i := range n {
		telling, idle := int32(i%2*5+r.IntN(5)), int32(10+r.IntN(wide-10))
		starts, index, values, y = append(starts, 2*i+2), append(index, telling, idle), append(values, 1e4, 1), append(y, float64(i%2))
		texts = append(texts, fmt.Sprintf("word%d word%d", telling, idle))
	}
	for name, ds := range map[string]*data.Dataset{
		"wide": must(data.FromCSR(starts, index, values, wide, y)), "text": must(data.FromColumns([]data.Column{data.TextColumn("text", texts)}, y)),
	} {
		m := must(models.Network{}.Fit(t.Context(), stretchOf(ds, 0, 200)))
		if s := must(eval.Measure(t.Context(), m, stretchOf(ds, 200, n))); s.Errors > 0 {
			t.Errorf("%s: %v errors", name, s.Errors)
		}
	}
	var x, square, wave []float64
	for range n {
		v := r.Float64()*2 - 1
		x, square, wave = append(x, v), append(square, 1000*v*v+10*r.NormFloat64()), append(wave, math.Sin(3*v)+0.01*r.NormFloat64())
	}
	ds := must(must(data.FromDense(x, 1, nil)).WithTargets([]string{"square", "wave"}, square, wave))
	m := must(models.Best{Base: models.Regression{}}.Fit(t.Context(), ds))
	// With the spreads known, a row would lose log 10 + log 0.01 + log 2πe, which is 0.54.
	if loss := must(eval.Measure(t.Context(), m, ds)).LogLoss; loss > 1.5 {
		t.Errorf("the log loss is %v", loss)
	}
	got := must(m.Predict(must(data.FromDense([]float64{0.5}, 1, nil)))).Values(0)
	allNear(t, "values", []float64{got[0] / 1000, got[1]}, []float64{0.25, math.Sin(1.5)}, 0.05)
}

func TestBestLeavesALineOnlyForAClearGain(t *testing.T) {
	best, linear := models.Best{Base: models.Regression{}}, models.Regression{Prior: models.AutoPrior{}}
	r := rand.New(rand.NewPCG(3, 4))
	var x, y []float64
	for range 300 {
		a, b := r.NormFloat64(), r.NormFloat64()
		x, y = append(x, a, b), append(y, a-2*b+r.NormFloat64())
	}
	for _, ds := range []*data.Dataset{dense(x, y...), dense(x[:8], y[:4]...)} { // the second has too few rows for folds
		m := must(best.Fit(t.Context(), ds))
		allNear(t, "outputs", outputs(m, ds), outputs(must(linear.Fit(t.Context(), ds)), ds), 1e-6)
		if len(m.Report().Coefficients) != 3 {
			t.Errorf("the coefficients are %v", m.Report().Coefficients)
		}
	}

	const noise = 0.3
	draw := func(s float64, r *rand.Rand) float64 { return s + noise*r.NormFloat64() }
	train, _ := awkwardRows(1200, 1, draw)
	test, _ := awkwardRows(1000, 2, draw)
	m := must(best.Fit(t.Context(), train))
	rmse := must(eval.Measure(t.Context(), m, test)).RMSE
	if rmse > 1.3*noise {
		t.Errorf("the RMSE is %v; %q", rmse, m.Report().Notes)
	}
	// That of the training rows would be too small.
	if stated := math.Sqrt(m.Report().NoiseVariance); stated < 0.95*rmse || stated > 1.2*rmse {
		t.Errorf("the noise is stated as %v, and is %v", stated, rmse)
	}
	wantNote(t, m, "weights", "network")
}

func TestFormsRefuse(t *testing.T) {
	x, y := contractRows(40)
	for want, f := range map[string]expit.Fitter{
		"cannot have F":      models.Network{Base: models.Logistic{F: layers.Output()}},
		"F, Prior":           models.Best{Base: models.Regression{Prior: losses.L2(1)}},
		"losses.Likelihood":  models.Best{Base: models.Logistic{Loss: losses.Hinge{}}},
		"a nil *models":      models.Network{Base: (*models.Logistic)(nil)},
		"a number above 0":   models.Network{Base: models.Regression{Loss: losses.Gamma{}}},
		"too few different ": models.Network{},
	} {
		ds := dense(x, y...)
		if f == (models.Network{}) {
			ds = dense(x[:12], y[:4]...)
		}
		if _, err := f.Fit(t.Context(), ds); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func ExampleBest() {
	ctx := context.Background()
	ds, err := data.FromDense([]float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, 1, []float64{2.1, 3.9, 6.2, 7.8, 10.1, 12, 13.8, 16.2, 18, 19.9})
	if err != nil {
		log.Fatal(err)
	}
	m, err := models.Best{Base: models.Regression{}}.Fit(ctx, ds)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("nothing beats a line of slope %.1f\n", m.Report().Coefficients[1].Estimate)
	// Output: nothing beats a line of slope 2.0
}

func TestPolynomialIsNoWorseThanALine(t *testing.T) {
	draw := func(n int, seed uint64) *data.Dataset {
		const cols = 12
		r, x, y := rand.New(rand.NewPCG(seed, 5)), make([]float64, n*cols), make([]float64, n)
		for j := range x {
			if x[j] = r.NormFloat64(); j%cols < 4 {
				y[j/cols] += x[j] + r.NormFloat64()/2
			} else {
				x[j] /= r.NormFloat64() // Cauchy's tails
			}
		}
		return dense(x, y...)
	}
	train, test := draw(400, 1), draw(2000, 2)
	rmse := func(m *expit.Model) float64 { return must(eval.Measure(t.Context(), m, test)).RMSE }
	line := must(models.Regression{Prior: models.AutoPrior{}}.Fit(t.Context(), train))
	f := layers.Chain(layers.Standardize(), layers.Polynomial(2, layers.Tame()), layers.Output())
	m := must(models.Regression{F: f, Prior: models.AutoPrior{}}.Fit(t.Context(), train))
	if rmse(m) > 1.1*rmse(line) {
		t.Errorf("the RMSE is %v, and a line's %v", rmse(m), rmse(line))
	}
	if table := m.Report().Coefficients; table[len(table)-1].Term != table[12].Term+"^2" {
		t.Errorf("the last term is %q", table[len(table)-1].Term)
	}
}

func TestBestTakesAnAdditiveSignalFromThatForm(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 7))
	var x, y []float64
	for range 600 {
		a, b := r.Float64(), r.Float64()
		x, y = append(x, a, b), append(y, math.Sin(12*a)+4*b*b+0.02*r.NormFloat64())
	}
	m := reloaded(must(models.Best{Base: models.Regression{}}.Fit(t.Context(), dense(x, y...))))
	near(t, "the value", must(m.Predict(dense([]float64{0.4, 0.5}, 0))).Value(0), math.Sin(4.8)+1, 0.015)
	if method := m.Report().Method; m.Effects() == nil && !strings.Contains(method, "additive") {
		t.Errorf("the method is %q", method)
	}
}

// The doses and the classes have the same codes, which must not make rows pass for copies.
func TestFormsSplitTheCountsOfAFrequencyTable(t *testing.T) {
	var x, y, counts []float64
	for dose := range 4 {
		for class := range 4 {
			x, y, counts = append(x, float64(dose)), append(y, float64(class)), append(counts, 20)
		}
		counts[4*dose+dose*dose%3] = 140
	}
	m := must(models.Best{}.Fit(t.Context(), must(dense(x, y...).WithWeights(counts))))
	allNear(t, "probabilities", rowProba(m, 2), []float64{0.1, 0.7, 0.1, 0.1}, 0.06)
}
