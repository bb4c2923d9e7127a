package nuts

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/expit-go/expit/internal/testfile"
)

// An energy is a Density that records x itself.
type energy func(grad, x []float64) float64

func (e energy) Energy(grad, x []float64) (float64, error) { return e(grad, x), nil }

func (energy) Record(x []float64) ([]float64, error) { return slices.Clone(x), nil }

func (e energy) sample(size, effective int, seed uint64) (*Result, error) {
	return Run{Size: size, New: func() Density { return e }, Watched: size, Effective: effective, Seed: seed}.Sample()
}

// walk is a chain of normal steps from 0, each of the given deviation.
func walk(deviation float64) energy {
	return func(grad, x []float64) (sum float64) {
		clear(grad)
		for j, before := 0, 0.0; j < len(x); j, before = j+1, x[j] {
			step := (x[j] - before) / deviation
			if sum, grad[j] = sum+step*step/2, step/deviation; j > 0 {
				grad[j-1] -= step / deviation
			}
		}
		return sum
	}
}

// logGammas has the logarithms of gamma variables of shape 2, which are skewed.
func logGammas(grad, x []float64) (sum float64) {
	for j, v := range x {
		sum, grad[j] = sum+math.Exp(v)-2*v, math.Exp(v)-2
	}
	return sum
}

// funnel is Neal's: the first is normal with deviation 3, and is the log variance of the others.
func funnel(grad, x []float64) float64 {
	sum, precision := x[0]*x[0]/18, math.Exp(-x[0])
	grad[0] = x[0] / 9
	for j, v := range x[1:] {
		sum, grad[0], grad[j+1] = sum+(v*v*precision+x[0])/2, grad[0]+(1-v*v*precision)/2, v*precision
	}
	return sum
}

func checkMoments(t *testing.T, r *Result, j int, mean, deviation float64) {
	t.Helper()
	gotMean, gotDeviation := stat.MeanStdDev(r.Draws[j], nil)
	if tol := 4.5 * deviation / math.Sqrt(min(r.Effective[j], float64(len(r.Draws[j])))); !(math.Abs(gotMean-mean) < tol && math.Abs(gotDeviation-deviation) < 1.5*tol) {
		t.Errorf("quantity %d has mean %g and deviation %g, want %g and %g ± %g", j, gotMean, gotDeviation, mean, deviation, tol)
	}
}

func TestKnownMoments(t *testing.T) {
	const digamma2, trigamma2 = 0.42278433509846713, math.Pi*math.Pi/6 - 1
	for name, c := range map[string]struct {
		energy          energy
		size, effective int
		moments         func(j int) (mean, variance float64)
	}{
		"skewed":          {logGammas, 2, 20_000, func(int) (float64, float64) { return digamma2, trigamma2 }},
		"many and skewed": {logGammas, mostDense + 1, 1000, func(int) (float64, float64) { return digamma2, trigamma2 }},
		"narrow":          {walk(1e-4), 12, 1000, func(j int) (float64, float64) { return 0, 1e-8 * float64(j+1) }},
		"wide":            {walk(1e4), 12, 1000, func(j int) (float64, float64) { return 0, 1e8 * float64(j+1) }},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := c.energy.sample(c.size, c.effective, 1)
			if err != nil {
				t.Fatal(err)
			}
			if slices.Min(r.Effective) < float64(c.effective) || slices.Max(r.RHat) >= AgreedRHat {
				t.Errorf("it stopped at %v effective draws and R-hats %v", r.Effective, r.RHat)
			}
			for j := range c.size {
				mean, variance := c.moments(j)
				checkMoments(t, r, j, mean, math.Sqrt(variance))
			}
		})
	}
}

func TestFunnelIsRightOrRefused(t *testing.T) {
	for seed := range uint64(2) {
		r, err := energy(funnel).sample(10, 1000, seed)
		if _, unmixed := errors.AsType[*Unmixed](err); err == nil {
			checkMoments(t, r, 0, 0, 3)
		} else if !unmixed && !errors.Is(err, ErrDiverged) {
			t.Error(err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for name, e := range map[string]energy{
		"flat": func(grad, x []float64) float64 { grad[1] = 0; return walk(1)(grad[:1], x[:1]) },
		"one edge": func(grad, x []float64) float64 {
			grad[1] = -1 / (1 + math.Exp(x[1]))
			return walk(1)(grad[:1], x[:1]) + math.Log1p(math.Exp(-x[1]))
		},
		"two modes": func(grad, x []float64) float64 {
			grad[0], grad[1] = 25*(x[0]-math.Copysign(2, x[0])), x[1]
			return (grad[0]*grad[0]/25 + x[1]*x[1]) / 2
		},
	} {
		if r, err := e.sample(2, 1000, 0); r != nil || err == nil {
			t.Errorf("%s: there are draws", name)
		}
	}
}

func TestSameDrawsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want, err := energy(logGammas).sample(3, 200, 7)
	runtime.GOMAXPROCS(3)
	got, again := energy(logGammas).sample(3, 200, 7)
	if err != nil || again != nil || !slices.EqualFunc(got.Draws, want.Draws, slices.Equal) {
		t.Errorf("the draws differ: %v, %v", err, again)
	}
}

func TestTransitionAllocatesNothing(t *testing.T) {
	if testfile.Racing() {
		t.Skip("the race detector allocates")
	}
	c := newChain(energy(logGammas), newMetric(5), rand.New(rand.NewPCG(0, 0)))
	c.evaluate(&c.whole.pick)
	if n := testing.AllocsPerRun(50, func() { c.transition(0.1) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// A first-order autoregression with correlation ρ has (1−ρ)/(1+ρ) effective draws for each draw.
func TestDiagnostics(t *testing.T) {
	const n = Chains * 5000
	rng := rand.New(rand.NewPCG(1, 2))
	series := func(rho float64, alter func(x float64, t int) float64) []float64 {
		draws := make([]float64, n)
		for t, x := 0, 0.0; t < n; t++ {
			x = rho*x + math.Sqrt(1-rho*rho)*rng.NormFloat64()
			draws[t] = alter(x, t)
		}
		return draws
	}
	for _, rho := range []float64{-0.3, 0, 0.8} {
		effective, rHat := diagnose([][]float64{series(rho, func(x float64, _ int) float64 { return math.Exp(3 * x) })})
		if want := n * (1 - rho) / (1 + rho); math.Abs(effective[0]/want-1) > 0.15 || rHat[0] > 1.005 {
			t.Errorf("ρ = %g: %.0f effective draws, want %.0f; R-hat %g", rho, effective[0], want, rHat[0])
		}
	}
	_, rHat := diagnose([][]float64{
		series(0, func(x float64, t int) float64 { return x + float64(t/(n/Chains)/3) }),     // one chain lies apart
		series(0, func(x float64, t int) float64 { return x * float64(1+t/(n/Chains)/3) }),   // or is wider
		series(0, func(x float64, t int) float64 { return x + float64(t%(n/Chains))/(n/8) }), // or all drift
		series(0, func(x float64, _ int) float64 { return math.Copysign(1, x) }),
		make([]float64, n),
	})
	if slices.Min(rHat[:3]) < 1.03 || rHat[3] > 1.005 || !math.IsNaN(rHat[4]) {
		t.Errorf("R-hats %v", rHat)
	}
}
