package strata

import (
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/advice"
)

// NeverTested is the fold of a row that stays in every training set.
const NeverTested = -1

// Deal gives each row one of k folds at random, so that each fold has its share of every stratum, and
// counts the rows that it dealt. Copies follow their original.
// Where the strata are classes, the only row of one is never
// tested, since no fit without it could predict it.
func (s *Strata) Deal(k int, r *rand.Rand, areClasses bool) (foldOf []int32, dealt int) {
	s.Shuffle(r)
	n := len(s.Weightless)
	for _, rows := range s.Rows {
		n += len(rows)
	}
	foldOf = make([]int32, n)
	for _, rows := range s.Rows {
		rows = s.originals(rows)
		if areClasses && len(rows) == 1 {
			foldOf[rows[0]] = NeverTested
			continue
		}
		for _, row := range rows {
			foldOf[row] = int32(dealt % k)
			dealt++
		}
	}
	for row, original := range s.original {
		foldOf[row] = foldOf[original]
	}
	for i, row := range s.Weightless {
		foldOf[row] = int32(i % k)
	}
	return foldOf, dealt
}

// DealCounts deals the observations that each row counts into k folds. It returns, for each fold, the counts without it and in it.
func DealCounts(counts []float64, k int, r *rand.Rand) (trained, tested [][]float64) {
	const mostCounted = 1e15 // beyond which a count has no noise to draw
	left := slices.Clone(counts)
	for number := range k {
		train, test, share := make([]float64, len(counts)), make([]float64, len(counts)), 1/float64(k-number)
		for i, count := range left {
			test[i] = count * share
			if share < 1 && count > 0 && count < mostCounted {
				test[i] = distuv.Binomial{N: count, P: share, Src: r}.Rand()
			}
			train[i], left[i] = counts[i]-test[i], count-test[i]
		}
		trained, tested = append(trained, train), append(tested, test)
	}
	return trained, tested
}

// InStretches deals the large strata again, in stretches of neighbouring rows, which the engine reads where they lie.
// It suits only rows of plain numbers: in a file sorted by a category, it would hold whole levels out.
func (s *Strata) InStretches(foldOf []int32, k int, r *rand.Rand) {
	const shortest, longest, forEachFold, forEachStratum = 128, 1024, 32, 4
	stretch := min(len(foldOf)/(forEachFold*k), longest)
	if stretch < shortest || s.original != nil {
		return
	}
	turns := r.Perm(len(foldOf)/stretch + 1)
	for _, rows := range s.Rows {
		for i := 0; i < len(rows) && len(rows) >= forEachStratum*stretch; i++ {
			at := rows[i] / stretch
			foldOf[rows[i]] = int32((turns[at/k] + at) % k)
		}
	}
}

// Sides returns the rows that fold k trains on, and those that it tests.
func Sides(foldOf []int32, k int) (train, test []int) {
	train = make([]int, 0, len(foldOf))
	for row, at := range foldOf {
		if int(at) == k {
			test = append(test, row)
		} else {
			train = append(train, row)
		}
	}
	return train, test
}

// Views returns two subsets of ds.
func Views(ds *data.Dataset, trainRows, testRows []int) (train, test *data.Dataset, err error) {
	if train, err = ds.Subset(trainRows); err == nil {
		test, err = ds.Subset(testRows)
	}
	return train, test, err
}

// Find returns the classes or else one stratum, with the copies found if they are to stay together.
func Find(ctx context.Context, ds *data.Dataset, byClass, copiesTogether bool) (s *Strata, err error) {
	if byClass {
		s, err = ByClass(ctx, ds)
	} else {
		s, err = Whole(ds)
	}
	if err == nil && copiesTogether {
		_, err = s.FindCopies(ctx, ds)
	}
	return s, err
}

// HoldOut splits a random share of the rows off. By class, it takes that share of
// each, and keeps at least one row of it.
func HoldOut(ctx context.Context, ds *data.Dataset, byClass bool, share float64, seed uint64, copiesTogether bool) (kept, held *data.Dataset, err error) {
	groups, err := Find(ctx, ds, byClass, copiesTogether)
	if err != nil {
		return nil, nil, err
	}
	groups.Shuffle(rand.New(rand.NewPCG(seed, 0xca11)))
	keptRows, heldRows := groups.Cut(1 - share)
	if len(heldRows) == 0 {
		return nil, nil, advice.Errorf("%d rows are too few to hold out a share of %v; raise %s", ds.Rows(), share, advice.Setting("HoldOut"))
	}
	return Views(ds, keptRows, heldRows)
}
