package strata

import (
	"slices"

	"github.com/expit-go/expit/internal/data/rows"
)

// Tempered returns the block that the strata are of, with its heaviest rows made lighter. Under uneven weights a
// few rows would otherwise be all of a held-out loss, and choose by their noise. Each stratum keeps its total weight.
func (s *Strata) Tempered(b *rows.Block) *rows.Block {
	const heaviest = 2 // times the stratum's mean
	if b.W == nil {
		return b
	}
	tempered := *b
	tempered.W = slices.Clone(b.W)
	for _, stratum := range s.Rows {
		var before, after float64
		for _, row := range stratum {
			before += b.W[b.Stored(row)]
		}
		limit := heaviest * before / float64(len(stratum))
		for _, row := range stratum {
			after += min(b.W[b.Stored(row)], limit)
		}
		for _, row := range stratum {
			tempered.W[b.Stored(row)] = min(b.W[b.Stored(row)], limit) * (before / after)
		}
	}
	return &tempered
}
