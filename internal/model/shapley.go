package model

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
)

// A sharer splits the scores of any f by Shapley's rule. It goes from a reference row to the given one a term at a time, and credits
// each term with the change that it makes, on average over some orders. Each order is also walked backwards, which is exact for pairs.
type sharer struct {
	scores    *routine[float64]
	reference []float64 // x with each number at its mean, no level and no word, and then an offset of 0
	termOf    []int     // for each of those
}

// newSharer takes what numbers a term by its name.
func newSharer(p *Parts, number func(term string) int) (s *sharer, err error) {
	e := p.Encoding
	s = &sharer{reference: make([]float64, e.Width()+1), termOf: make([]int, e.Width()+1)}
	for j := range e.Width() {
		if t := e.Term(j); t.Kind == encode.Numeric || t.Kind == encode.Boolean {
			s.reference[j] = e.Mean(t.Input)
		}
		s.termOf[j] = number(termName(e, j))
	}
	if p.NeedsOffset() {
		s.termOf[e.Width()] = number("offset")
	}
	var b ir.Builder
	s.scores, err = compile[float64](&b, true, b.PerRow(b.Import(p.Scores, b.Bind(ir.Theta, p.Theta))[0]))
	return s, err
}

// share adds each term's shares to its row of a matrix. Those of the intercept, term 0, are the reference row's scores.
func (s *sharer) share(shares, x []float64) error {
	const mostPairs, mostRows = 16, 1024 // of orders; and that they visit, unless one pair needs more
	var places, terms []int              // where either row is not 0; and in which they differ
	for j, value := range x {
		if value != 0 || s.reference[j] != 0 {
			places = append(places, j)
		}
		if value != s.reference[j] && s.termOf[j] > 0 {
			terms = append(terms, s.termOf[j])
		}
	}
	slices.Sort(terms)
	terms = slices.Compact(terms)
	k, random := s.scores.sizes[0], rand.New(rand.NewPCG(1, 1))
	orders := 2 * max(1, min(mostPairs, mostRows/2/(1+len(terms))))
	turn := make([]int, len(shares)/k) // the step at which each term has changed
	for order := range orders {
		if slices.Reverse(terms); order%2 == 0 {
			random.Shuffle(len(terms), func(i, j int) { terms[i], terms[j] = terms[j], terms[i] })
		}
		for i, term := range terms {
			turn[term] = i + 1
		}
		scores, err := s.walk(x, places, turn, len(terms)+1)
		if err != nil {
			return err
		}
		copy(shares, scores[:k])
		for i, score := range scores[k:] {
			shares[terms[i/k]*k+i%k] += (score - scores[i]) / float64(orders)
		}
	}
	return nil
}

// walk returns the scores at each step from the reference row to x.
func (s *sharer) walk(x []float64, places, turn []int, steps int) ([]float64, error) {
	const mostValues = 1 << 16 // in a block
	width, scores := len(x)-1, make([]float64, steps*s.scores.sizes[0])
	for step := 0; step < steps; {
		block := rows.Block{Cols: width, Starts: []int{0}}
		for ; step < steps && len(block.Values) < mostValues; step++ {
			block.Offset = append(block.Offset, 0)
			for _, j := range places {
				value := s.reference[j]
				if turn[s.termOf[j]] <= step {
					value = x[j]
				}
				if j == width {
					block.Offset[block.N] = value
				} else {
					block.Index, block.Values = append(block.Index, int32(j)), append(block.Values, value)
				}
			}
			block.N, block.Starts = block.N+1, append(block.Starts, len(block.Index))
		}
		bad, err := run(context.Background(), s.scores, &block, sink[float64]{outputs: [][]float64{scores}, at: step - block.N, finite: true})
		if err != nil {
			return nil, err
		} else if bad < block.N {
			return nil, errors.New("f gives no number for some mix of this row and the columns' means, so its scores do not split into contributions")
		}
	}
	return scores, nil
}
