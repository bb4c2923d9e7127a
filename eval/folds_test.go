package eval

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/expit-go/expit/data"
)

// numbered makes a set whose one column is ten times the row's number, from one letter for each label.
func numbered(labels string) *data.Dataset {
	x := make([]float64, len(labels))
	for i := range x {
		x[i] = float64(10 * i)
	}
	return must(must(data.FromDense(x, 1, nil)).WithLabels(strings.Split(labels, "")))
}

func rowsOf(ds *data.Dataset) (rows []int) {
	for _, v := range must(ds.Numbers("x1")) {
		rows = append(rows, int(v/10))
	}
	return rows
}

func TestStratified(t *testing.T) {
	ds := numbered(strings.Repeat("aaab", 10) + "ccd")
	split := must(Stratified{Seed: 3}.Split(t.Context(), ds))
	var tested []int
	for _, f := range split.Folds {
		labels := strings.Join(must(f.Test.Labels()), "")
		if strings.Count(labels, "a") != 6 || strings.Count(labels, "b") != 2 || strings.Count(labels, "c") > 1 {
			t.Errorf("a test set has %s", labels)
		}
		both := slices.Sorted(slices.Values(slices.Concat(rowsOf(f.Train), rowsOf(f.Test))))
		if !slices.Equal(both, rowsOf(ds)) || !slices.Equal(rowsOf(f.Test), f.TestRows) {
			t.Errorf("a fold has rows %v and %v", rowsOf(f.Train), rowsOf(f.Test))
		}
		tested = append(tested, f.TestRows...)
	}
	if slices.Sort(tested); !slices.Equal(tested, rowsOf(ds)[:42]) {
		t.Errorf("the tested rows are %v", tested)
	}
	if notes := fmt.Sprint(split.Notes); !strings.Contains(notes, `class "d": a single row`) || !strings.Contains(notes, `class "c": fewer rows`) {
		t.Errorf("the notes are %s", notes)
	}
	first := func(seed uint64) []int { return must(Stratified{Seed: seed}.Split(t.Context(), ds)).Folds[0].TestRows }
	if !slices.Equal(first(3), split.Folds[0].TestRows) || slices.Equal(first(4), first(3)) {
		t.Error("the folds do not follow the seed")
	}
}

func TestAutoTestsEveryRowOfANumber(t *testing.T) {
	for _, y := range [][]float64{{1, 1, 1, 2, 2, 2, 90}, {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7}} {
		tested := 0
		for _, f := range must(AutoFolds{K: 3}.Split(t.Context(), must(data.FromDense(y, 1, y)))).Folds {
			tested += f.Test.Rows()
		}
		if tested != len(y) {
			t.Errorf("of %v, %d rows are tested", y, tested)
		}
	}
}

func TestGrouped(t *testing.T) {
	groups := []string{"ann", "bo", "Ann ", "cy", "ann", "di", "bo", "ann", "ed"}
	var got [][]int
	for _, f := range must(Grouped{K: 3, Groups: groups}.Split(t.Context(), numbered("ababababa"))).Folds {
		if got = append(got, rowsOf(f.Test)); f.Train.Rows()+f.Test.Rows() != 9 {
			t.Error("a fold lacks rows")
		}
	}
	if fmt.Sprint(got) != "[[0 2 4 7] [1 6 8] [3 5]]" {
		t.Errorf("the test sets are %v", got)
	}
}

func TestTimeOrdered(t *testing.T) {
	// As scikit-learn's TimeSeriesSplit(4, gap=2): training rows, and the first and last test row.
	var got [][3]int
	for _, f := range must(TimeOrdered{K: 4, Gap: 2}.Split(t.Context(), numbered(strings.Repeat("a", 23)))).Folds {
		got = append(got, [3]int{f.Train.Rows(), f.TestRows[0], slices.Max(f.TestRows)})
	}
	if fmt.Sprint(got) != "[[5 7 10] [9 11 14] [13 15 18] [17 19 22]]" {
		t.Errorf("the folds are %v", got)
	}
	var tied []string
	for _, f := range must(TimeOrdered{K: 2, Times: []float64{9, 1, 9, 9, 2, 9, 9, 1, 9}}.Split(t.Context(), numbered("ababababa"))).Folds {
		tied = append(tied, fmt.Sprint(rowsOf(f.Train), rowsOf(f.Test)))
	}
	if want := []string{"[1 7] [4]", "[1 4 7] [0 2 3 5 6 8]"}; !slices.Equal(tied, want) {
		t.Errorf("with tied times the folds are %q", tied)
	}
}

func TestSplittersRefuseBadInput(t *testing.T) {
	ctx, ds := t.Context(), numbered("aabb")
	y := []float64{0.1, 0.2, 0.3, 0.4}
	wantErrors(t, map[string]error{
		"is nil":                second(AutoFolds{}.Split(ctx, nil)),
		"0 rows are too few":    second(AutoFolds{}.Split(ctx, &data.Dataset{})),
		"at least 2 folds":      second(Shuffled{K: 1}.Split(ctx, ds)),
		"needs Shuffled":        second(Stratified{K: 2}.Split(ctx, must(data.FromDense(y, 1, y)))),
		"row 3 has no label":    second(Stratified{K: 2}.Split(ctx, numbered("aa bb"))),
		"1 groups for 4 rows":   second(Grouped{K: 2, Groups: []string{"a"}}.Split(ctx, ds)),
		"row 2 has no group":    second(Grouped{K: 2, Groups: []string{"a", "", "b", "b"}}.Split(ctx, ds)),
		"2 groups are too few":  second(Grouped{K: 3, Groups: []string{"a", "a", "b", "b"}}.Split(ctx, ds)),
		"row 4 has no time":     second(TimeOrdered{K: 2, Times: []float64{1, 2, 3, math.NaN()}}.Split(ctx, ds)),
		"has no earlier rows":   second(TimeOrdered{K: 2, Times: []float64{1, 1, 1, 1}}.Split(ctx, ds)),
		"2 rows can be tested,": second(Stratified{K: 3}.Split(ctx, numbered("aabc"))),
	})
}
