package optimizers_test

import (
	"math"
	"slices"
	"testing"

	"github.com/expit-go/expit/internal/fitting/piecewise"
	"github.com/expit-go/expit/optimizers"
)

// Each batch moves the first parameter and one of two rows. The expected values follow every parameter through every update.
func TestAverageAndDecayOfRows(t *testing.T) {
	const epochs, batches, rate, decay, kept = 3, 200, 0.1, 0.2, 0.6
	slope := func(batch int) float64 { return math.Sin(float64(batch)) }
	p := optimizers.Problem{Func: func(_, _ []float64) (float64, error) { return 0, nil }, Undecayed: [][2]int{{0, 1}}}
	p.Epoch = piecewise.Set(&p, func(_, _ int, _ []float64, update piecewise.Update[float64]) (float64, error) {
		for batch := range batches {
			update.Piece(0, []float64{slope(batch)})
			update.Rows(&piecewise.Rows[float64]{At: 1, Width: 1, Index: []int32{int32(batch / 4 % 2)}, Grad: []float64{slope(batch)}})
			update.Done()
		}
		return 0, nil
	})
	start := []float64{1, 2, 3}
	x, want := slices.Clone(start), slices.Clone(start)
	for u := range epochs * batches {
		batch := u % batches
		x[0] -= rate * slope(batch)
		x[1+batch/4%2] = x[1+batch/4%2]*(1-rate*decay) - rate*slope(batch)
		for j := range want {
			want[j] = x[j] + min(kept, float64(u+2)/float64(u+11))*(want[j]-x[j])
		}
	}
	method, first := optimizers.SGD{Rate: rate, Batch: 1, WeightDecay: decay, Average: kept}, optimizers.State{}
	set := optimizers.Settings{Stop: optimizers.Stop{Steps: epochs}, Progress: func(s *optimizers.State) error {
		if s.Step == 1 {
			first.CopyFrom(s)
		}
		return nil
	}}
	r, err := optimizers.Minimize(t.Context(), p, start, method, set)
	if err != nil || !slices.EqualFunc(r.X, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
		t.Errorf("got %v, %v; want %v", r.X, err, want)
	}
	set.Resume = &first
	if resumed, err := optimizers.Minimize(t.Context(), p, start, method, set); err != nil || !slices.Equal(resumed.X, r.X) {
		t.Errorf("resumed, it gives %v, %v, and not %v", resumed.X, err, r.X)
	}
}
