package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// oneRow times the probabilities of one row beside the loop that a Go programmer would write.
type oneRow struct{}

func (oneRow) run(in *input) (timing, request, error) {
	m, err := models.Logistic{Prior: losses.L2(1)}.Fit(context.Background(), in.ds)
	if err != nil {
		return timing{}, request{}, err
	}
	w, errW := m.Param("w")
	b, errB := m.Param("b")
	if err := errors.Join(errW, errB); err != nil {
		return timing{}, request{}, err
	}
	p := make([]float64, 2)
	each := func(score func(dst, row []float64) error) (timing, error) {
		const rounds = 20
		sum, seconds, err := bestOf(func() (sum float64, err error) {
			for range rounds {
				for x := in.x; len(x) > 0 && err == nil; x = x[in.cols:] {
					err = score(p, x[:in.cols])
					sum += p[1]
				}
			}
			return sum, err
		})
		return timing{Seconds: seconds / float64(rounds*in.rows), Values: []float64{sum}}, err
	}
	ours, errOurs := each(m.Probabilities)
	loop, errLoop := each(func(dst, row []float64) error {
		z := b.Values[0]
		for j, v := range w.Values {
			z += v * row[j]
		}
		dst[1] = 1 / (1 + math.Exp(-z))
		dst[0] = 1 - dst[1]
		return nil
	})
	loop.Name = "a hand-written Go loop"
	ours.Note = fmt.Sprintf("%g allocations", testing.AllocsPerRun(100, func() { _ = m.Probabilities(p, in.x[:in.cols]) }))
	return ours, request{Agree: 1e-12, timed: []timing{loop}}, errors.Join(errOurs, errLoop)
}
