package optimizers

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// bowl is ½(x₀−1)² + 2(x₁+2)².
var bowl = Problem{Func: func(grad, x []float64) (float64, error) {
	copy(grad, bowlGrad(x))
	return (x[0]-1)*(x[0]-1)/2 + 2*(x[1]+2)*(x[1]+2), nil
}}

func bowlGrad(x []float64) []float64 { return []float64{x[0] - 1, 4 * (x[1] + 2)} }

var rosenbrock = Problem{Func: func(grad, x []float64) (float64, error) {
	a, b := 1-x[0], x[1]-x[0]*x[0]
	grad[0], grad[1] = -2*a-400*x[0]*b, 200*b
	return a*a + 100*b*b, nil
}}

func TestFirstStepsEqualTheFormulas(t *testing.T) {
	type memory struct{ m, v float64 }
	for name, c := range map[string]struct {
		method Optimizer
		change func(g float64, s *memory, t float64) float64
	}{
		"gd":        {GD{Rate: 0.1}, func(g float64, _ *memory, _ float64) float64 { return 0.1 * g }},
		"scheduled": {GD{Rate: 0.1, Schedule: InverseTime(1)}, func(g float64, _ *memory, t float64) float64 { return 0.1 * g / t }},
		"halved": {GD{Rate: 0.1, Schedule: StepDecay(2, 0.5)}, func(g float64, _ *memory, t float64) float64 {
			return g * []float64{0.1, 0.1, 0.05, 0.05}[int(t)-1]
		}},
		"cosine": {GD{Rate: 0.1, Schedule: Cosine(3)}, func(g float64, _ *memory, t float64) float64 {
			return g * []float64{0.1, 0.075, 0.025, 0}[int(t)-1]
		}},
		"momentum": {SGD{Rate: 0.1, Momentum: 0.9}, func(g float64, s *memory, _ float64) float64 {
			s.m = 0.9*s.m + g
			return 0.1 * s.m
		}},
		"nesterov": {SGD{Rate: 0.1, Momentum: 0.9, Nesterov: true}, func(g float64, s *memory, _ float64) float64 {
			s.m = 0.9*s.m + g
			return 0.1 * (g + 0.9*s.m)
		}},
		"adam": {Adam{Rate: 0.1}, func(g float64, s *memory, t float64) float64 {
			s.m, s.v = 0.9*s.m+0.1*g, 0.999*s.v+0.001*g*g
			return 0.1 * s.m / (1 - math.Pow(0.9, t)) / (math.Sqrt(s.v/(1-math.Pow(0.999, t))) + 1e-8)
		}},
	} {
		want, state := []float64{3, 4}, make([]memory, 2)
		got, err := Minimize(t.Context(), bowl, want, c.method, Settings{Stop: Stop{Steps: 4}})
		for step := range 4 {
			for j, g := range bowlGrad(want) {
				want[j] -= c.change(g, &state[j], float64(step+1))
			}
		}
		if err != nil || got.Step != 4 || len(got.History) != 4 || got.Converged || !floats.EqualApprox(got.X, want, 1e-13) {
			t.Errorf("%s: %+v, %v; want %v", name, got, err, want)
		}
	}
}

func TestSecondOrderMethodsSolveRosenbrock(t *testing.T) {
	for _, method := range []Optimizer{nil, Newton{}, NewtonCG{}, GaussNewton{}} {
		got, err := Minimize(t.Context(), rosenbrock, []float64{-1.2, 1}, method, Settings{})
		if err != nil || !got.Converged || got.Step > 100 || !floats.EqualApprox(got.X, []float64{1, 1}, 1e-6) {
			t.Errorf("%T: %v after %d steps, %v", method, got.X, got.Step, err)
		}
	}
}

// The minimum of a convex problem is where the optimality conditions hold.
func TestL1AndBoundsMeetTheOptimalityConditions(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 0))
		const n, rows = 12, 30
		a, y := make([][]float64, rows), make([]float64, rows)
		for i := range a {
			shared := rng.NormFloat64()
			for range n {
				a[i] = append(a[i], rng.NormFloat64()+shared)
			}
			y[i] = 2 * rng.NormFloat64()
		}
		p := Problem{L1: slices.Repeat([]float64{0.1}, n), Lower: slices.Repeat([]float64{-0.2}, n)}
		p.Func = func(grad, x []float64) (f float64, _ error) {
			clear(grad)
			for i, row := range a {
				r := floats.Dot(row, x) - y[i]
				floats.AddScaled(grad, r/rows, row)
				f += r * r / 2 / rows
			}
			return f, nil
		}
		for _, method := range []Optimizer{LBFGS{}, Newton{}, GaussNewton{}, GD{Rate: 0.04}, SGD{Rate: 0.02, Momentum: 0.5}} {
			got, err := Minimize(t.Context(), p, make([]float64, n), method, Settings{})
			if err != nil {
				t.Fatalf("seed %d, %T: %v", seed, method, err)
			}
			for j, x := range got.X {
				g := got.Grad[j]
				if ok := x == 0 && math.Abs(g) <= 0.1 || x == -0.2 && g >= 0.1 || math.Abs(g+math.Copysign(0.1, x)) < 1e-6; !ok || x < -0.2 {
					t.Errorf("seed %d, %T: x = %g with gradient %g", seed, method, x, g)
				}
			}
		}
	}
}

func TestStoppingRules(t *testing.T) {
	start := []float64{3, 4}
	var short *NotConvergedError
	if got, err := Minimize(t.Context(), bowl, start, GD{}, Settings{Stop: Stop{MaxIter: 3}}); !errors.As(err, &short) || got.Converged || got.Step != 3 {
		t.Errorf("MaxIter: %+v, %v", got, err)
	}
	// x₀−1 is 2·0.9ᵏ, which falls below 0.01 at k = 51.
	if got, err := Minimize(t.Context(), bowl, start, GD{}, Settings{Stop: Stop{GradTol: 0.01}}); err != nil || got.Step != 51 {
		t.Errorf("GradTol: %d steps, %v", got.Step, err)
	}
	// The loss falls by 0.38·0.81ᵏ⁻¹ at step k, which is below 1e-6 at k = 62.
	if got, err := Minimize(t.Context(), bowl, start, GD{}, Settings{Stop: Stop{LossTol: 1e-6}}); err != nil || got.Step != 62 {
		t.Errorf("LossTol: %d steps, %v", got.Step, err)
	}
	early := bowl
	early.HeldOut = func(x []float64) (float64, error) { return math.Abs(x[0] - 2), nil }
	if got, err := Minimize(t.Context(), early, start, GD{}, Settings{Stop: Stop{Patience: 3}}); err != nil || got.Step != 10 || math.Abs(got.X[0]-1-2*math.Pow(0.9, 7)) > 1e-12 {
		t.Errorf("early stopping: %+v, %v", got, err)
	}
	if _, err := Minimize(t.Context(), bowl, start, GD{Rate: 10}, Settings{}); !errors.Is(err, ErrDiverged) || !strings.Contains(err.Error(), "smaller Rate") {
		t.Errorf("divergence: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	got, err := Minimize(ctx, bowl, start, GD{}, Settings{Progress: func(*State) error { cancel(); return nil }})
	if !errors.Is(err, context.Canceled) || got.Step != 1 {
		t.Errorf("cancellation: %d steps, %v", got.Step, err)
	}
}

func TestResumingGivesTheUninterruptedResult(t *testing.T) {
	for _, method := range []Optimizer{Adam{Rate: 0.01}, SGD{Rate: 1e-4, Momentum: 0.9}, LBFGS{}, GaussNewton{}} {
		run := func(steps int, from *State) Result {
			r, err := Minimize(t.Context(), rosenbrock, []float64{-1.2, 1}, method, Settings{Stop: Stop{Steps: steps}, Resume: from})
			if err != nil {
				t.Fatal(err)
			}
			return r
		}
		part := run(5, nil)
		if got, want := run(12, &part.State), run(12, nil); !slices.Equal(got.History, want.History) {
			t.Errorf("%T: %v, want %v", method, got.History, want.History)
		}
	}
}

func ExampleMinimize() {
	p := Problem{Func: func(grad, x []float64) (float64, error) {
		grad[0] = math.Exp(x[0]) - 2
		return math.Exp(x[0]) - 2*x[0], nil
	}}
	r, err := Minimize(context.Background(), p, []float64{0}, LBFGS{}, Settings{})
	fmt.Printf("%.6f %v %v\n", r.X[0], r.Converged, err)
	// Output: 0.693147 true <nil>
}
