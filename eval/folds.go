package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/strata"
	"github.com/expit-go/expit/internal/data/table"
)

// A Splitter cuts a data set into folds.
type Splitter interface {
	Split(ctx context.Context, ds *data.Dataset) (*Split, error)
}

// A Split is a list of folds.
type Split struct {
	Folds []Fold
	Notes []string // such as a class that is too rare for the folds
}

// A Fold is rows to fit to and rows to test on. Those of this package's splitters
// are views, which share the cells of their data set and keep its order.
type Fold struct {
	Train, Test *data.Dataset
	// TestRows are the places of Test's rows in the data set.
	TestRows []int
}

// Split returns s itself, so that folds which are already cut can serve as a [Splitter].
func (s *Split) Split(context.Context, *data.Dataset) (*Split, error) { return s, nil }

// Stratified deals the rows at random into K folds, 5 by default, each with its
// share of every class. A class with a single row cannot be both learned and
// tested, so it stays in every training set. It is named in the notes, as is a
// class with fewer rows than there are folds.
type Stratified struct {
	K    int
	Seed uint64
}

// Split implements [Splitter].
func (s Stratified) Split(ctx context.Context, ds *data.Dataset) (*Split, error) {
	k, err := foldCount(s.K, ds)
	if err != nil {
		return nil, err
	}
	classes, err := strata.ByClass(ctx, ds)
	if err != nil {
		return nil, fmt.Errorf("eval: stratified folds need classes, and a regression needs Shuffled: %w", err)
	}
	return deal(ctx, ds, classes, k, s.Seed, true)
}

// Shuffled deals the rows at random into K folds, 5 by default, whatever their target.
type Shuffled struct {
	K    int
	Seed uint64
}

// Split implements [Splitter].
func (s Shuffled) Split(ctx context.Context, ds *data.Dataset) (*Split, error) {
	k, err := foldCount(s.K, ds)
	if err != nil {
		return nil, err
	}
	all, err := strata.Whole(ds)
	if err != nil {
		return nil, fmt.Errorf("eval: %w", err)
	}
	return deal(ctx, ds, all, k, s.Seed, false)
}

// AutoFolds is [Stratified] if the target could be classes, and otherwise [Shuffled].
// Three or more different numbers may yet be a regression's target, so every one
// of their rows is tested.
type AutoFolds struct {
	K    int
	Seed uint64
}

// Split implements [Splitter].
func (s AutoFolds) Split(ctx context.Context, ds *data.Dataset) (*Split, error) {
	k, err := foldCount(s.K, ds)
	if err != nil {
		return nil, err
	}
	classes, err := strata.ByClass(ctx, ds)
	if err != nil { // a fault in the data comes up again in the fit
		return Shuffled(s).Split(ctx, ds)
	}
	return deal(ctx, ds, classes, k, s.Seed, !classes.Numeric || len(classes.Names) == 2)
}

const (
	defaultFolds = 5
	// maxFoldRows bounds folds × rows, since each fold lists all of its rows.
	maxFoldRows = 1<<31 - 1
)

var errNilData = errors.New("eval: the data set is nil")

func foldCount(k int, ds *data.Dataset) (int, error) {
	switch k = cmp.Or(k, defaultFolds); {
	case ds == nil:
		return 0, errNilData
	case k < 2:
		return 0, fmt.Errorf("eval: there must be at least 2 folds, not %d", k)
	case k > ds.Rows():
		return 0, fmt.Errorf("eval: %d rows are too few for %d folds", ds.Rows(), k)
	case k > maxFoldRows/ds.Rows():
		return 0, fmt.Errorf("eval: %d folds of %d rows are past the limit of %d rows in all; use fewer folds", k, ds.Rows(), maxFoldRows)
	}
	return k, nil
}

func deal(ctx context.Context, ds *data.Dataset, s *strata.Strata, k int, seed uint64, areClasses bool) (*Split, error) {
	copies, err := s.FindCopies(ctx, ds)
	if err != nil {
		return nil, fmt.Errorf("eval: %w", err)
	}
	foldOf, dealt := s.Deal(k, rand.New(rand.NewPCG(seed, 0xf01d)), areClasses)
	if dealt < k {
		return nil, fmt.Errorf("eval: %d rows can be tested, too few for %d folds", dealt, k)
	}
	var single, rare []string
	for c, rows := range s.Rows {
		if foldOf[rows[0]] == strata.NeverTested {
			single = append(single, s.Names[c])
		} else if areClasses && len(rows) < k {
			rare = append(rare, s.Names[c])
		}
	}
	split, err := cutByFold(ds, k, foldOf)
	if err != nil {
		return nil, err
	}
	if copies > 0 {
		split.Notes = append(split.Notes, fmt.Sprintf("%d rows are copies of others, and share their folds", copies))
	}
	if single != nil {
		split.Notes = append(split.Notes, nameClasses(single)+": a single row, which stays in every training set and is never tested")
	}
	if rare != nil {
		split.Notes = append(split.Notes, fmt.Sprintf("%s: fewer rows than the %d folds, so some test sets have none", nameClasses(rare), k))
	}
	return split, nil
}

// cutByFold tests each row in the fold that it is given, and trains on it in all others.
func cutByFold(ds *data.Dataset, k int, foldOf []int32) (*Split, error) {
	return cut(ds, k, func(fold int) (train, test []int) { return strata.Sides(foldOf, fold) })
}

// cut makes the views of k folds.
func cut(ds *data.Dataset, k int, sides func(fold int) (train, test []int)) (_ *Split, err error) {
	split := &Split{Folds: make([]Fold, k)}
	for number := range split.Folds {
		f := &split.Folds[number]
		train, test := sides(number)
		if f.Train, f.Test, err = strata.Views(ds, train, test); err != nil {
			return nil, err
		}
		f.TestRows = test
	}
	return split, nil
}

func nameClasses(names []string) string {
	if len(names) == 1 {
		return "class " + table.List(names)
	}
	return "classes " + table.List(names)
}
