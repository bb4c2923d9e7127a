// Package strata sorts a data set's rows by class, for folds and samples that
// must hold every class.
package strata

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

// Strata list each row of a data set once.
type Strata struct {
	Names      []string
	Rows       [][]int // of each name
	Weightless []int   // rows of weight 0, which need no class
	Numeric    bool    // all names are numbers
	// FrequencyTable is set if the rows list cells of equal columns, with one row for each target that a cell has.
	FrequencyTable bool
	// original is nil, or has for each row the first that it is a copy of, or the row itself.
	original []int32
}

// ByClass finds the classes as a fit would.
func ByClass(ctx context.Context, ds *data.Dataset) (*Strata, error) {
	t := (*table.Table)(ds)
	e, err := encode.Learn(ctx, t, encode.Options{Task: encode.Classify, KeepConstant: true})
	if err != nil {
		return nil, err
	}
	s := &Strata{Names: e.Classes, Rows: make([][]int, len(e.Classes))}
	s.Numeric = !slices.ContainsFunc(s.Names, func(name string) bool { _, ok := table.ParseLabel(name); return !ok })
	target, classOf := t.Schema().Target, map[float64]int{}
	return s, t.Each(ctx, func(p table.Piece) error {
		for r := range p.N {
			i, row := p.Stored(r), p.First+r
			if p.Weight(i) == 0 {
				s.Weightless = append(s.Weightless, row)
				continue
			}
			c, ok := classOf[p.Y[i]]
			if !ok {
				if c, ok = e.Class(target.Text(p.Y[i])); !ok {
					return encode.NoLabel(t.Where(row), target.Name, t.Whole().Target.Unlabelled)
				}
				classOf[p.Y[i]] = c
			}
			s.Rows[c] = append(s.Rows[c], row)
		}
		return nil
	})
}

// Whole puts all rows that have weight in one stratum.
func Whole(ds *data.Dataset) (*Strata, error) {
	w, err := ds.Weights()
	if err != nil {
		return nil, err
	}
	s := &Strata{Names: []string{""}, Rows: [][]int{make([]int, 0, ds.Rows())}}
	for row := range ds.Rows() {
		if w != nil && w[row] == 0 {
			s.Weightless = append(s.Weightless, row)
		} else {
			s.Rows[0] = append(s.Rows[0], row)
		}
	}
	return s, nil
}

// OfBlock sorts encoded rows into their classes or, if there are none, into one stratum.
func OfBlock(b *rows.Block, classes int) *Strata {
	s := &Strata{Rows: make([][]int, max(1, classes))}
	s.original, s.FrequencyTable = repeatsIn(b)
	for row := range b.N {
		switch i := b.Stored(row); {
		case b.Weight(i) == 0:
			s.Weightless = append(s.Weightless, row)
		case classes == 0:
			s.Rows[0] = append(s.Rows[0], row)
		default:
			s.Rows[int(b.Y[i])] = append(s.Rows[int(b.Y[i])], row)
		}
	}
	return s
}

// OfDistinct is OfBlock, but takes all equal rows for copies, even those that may be chance.
func OfDistinct(b *rows.Block, classes int) *Strata {
	s, h := OfBlock(b, classes), new(hashes)
	h.add(b)
	s.original, _ = h.group(h.row)
	s.FrequencyTable = false
	return s
}

// Fewest counts the rows of the smallest stratum, but for copies.
func (s *Strata) Fewest() int {
	fewest := math.MaxInt
	for _, rows := range s.Rows {
		fewest = min(fewest, len(s.originals(rows)))
	}
	return fewest
}

// Shuffle puts the rows of each stratum in a random order.
func (s *Strata) Shuffle(r *rand.Rand) {
	for _, rows := range s.Rows {
		r.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	}
}

// Cut returns the first share of each stratum, but at least one row of it, and
// the rest. Both ascend, and leave out the rows of weight 0.
func (s *Strata) Cut(share float64) (first, rest []int) {
	for _, rows := range s.Rows {
		originals := s.originals(rows)
		n := min(max(int(math.Round(share*float64(len(originals)))), 1), len(originals))
		first, rest = append(first, originals[:n]...), append(rest, originals[n:]...)
	}
	return s.withCopies(first), s.withCopies(rest)
}
