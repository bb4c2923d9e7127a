package optimizers_test

import (
	"slices"
	"testing"

	"github.com/expit-go/expit/internal/fitting/piecewise"
	"github.com/expit-go/expit/optimizers"
)

func TestReplacedEpochIsObeyed(t *testing.T) {
	// Each epoch has two batches, whose gradient is (1, 2, 3).
	var p optimizers.Problem
	p.Func = func(grad, _ []float64) (float64, error) { clear(grad); return 0, nil }
	p.Epoch = piecewise.Set(&p, func(_, _ int, _ []float64, update piecewise.Update[float64]) (float64, error) {
		for range 2 {
			update.Piece(1, []float64{2, 3})
			update.Piece(0, []float64{1})
			update.Done()
		}
		return 0, nil
	})
	clipped := p
	clipped.Epoch = func(number, size int, x []float64, update func([]float64)) (float64, error) {
		return p.Epoch(number, size, x, func(grad []float64) {
			grad[2] = min(grad[2], 2)
			update(grad)
		})
	}
	for _, c := range []struct {
		problem *optimizers.Problem
		want    []float64
	}{{&p, []float64{-1, -2, -3}}, {&clipped, []float64{-1, -2, -2}}} {
		s := optimizers.State{X: make([]float64, 3)}
		step, err := optimizers.SGD{Rate: 0.5, Batch: 1}.Start(c.problem, &s)
		if err == nil {
			err = step()
		}
		if err != nil || !slices.Equal(s.X, c.want) {
			t.Errorf("got %v, %v; want %v", s.X, err, c.want)
		}
	}
}
