package data

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
)

func TestConstructorsGiveTheSameRows(t *testing.T) {
	x, y := []float64{1, 0, 3, 4, 5, 0}, []float64{7, 8}
	wide := mat.NewDense(3, 4, []float64{9, 9, 9, 9, 9, 1, 0, 3, 9, 4, 5, 0})
	for name, c := range map[string]struct {
		make     func() (*Dataset, error)
		borrowed *float64
	}{
		"dense":      {func() (*Dataset, error) { return FromDense(x, 3, y) }, &x[0]},
		"float32":    {func() (*Dataset, error) { return FromDense([]float32{1, 0, 3, 4, 5, 0}, 3, y) }, nil},
		"rows":       {func() (*Dataset, error) { return FromRows([][]float64{{1, 0, 3}, {4, 5, 0}}, y) }, nil},
		"cut rows":   {func() (*Dataset, error) { return FromRows([][]float64{x[:3], x[3:]}, y) }, &x[0]},
		"matrix":     {func() (*Dataset, error) { return FromMatrix(mat.NewDense(2, 3, x), y) }, &x[0]},
		"submatrix":  {func() (*Dataset, error) { return FromMatrix(wide.Slice(1, 3, 1, 4), y) }, &wide.RawRowView(1)[1]},
		"transposed": {func() (*Dataset, error) { return FromMatrix(mat.NewDense(3, 2, []float64{1, 4, 0, 5, 3, 0}).T(), y) }, nil},
		"sparse": {func() (*Dataset, error) {
			return FromCSR([]int{0, 2, 4}, []int32{2, 0, 0, 1}, []float64{3, 1, 4, 5}, 3, y)
		}, nil},
	} {
		ds, err := c.make()
		if err != nil {
			t.Fatal(name, err)
		}
		var got []any
		for _, column := range ds.Schema().Names() {
			values, _ := ds.Numbers(column)
			got = append(got, column, values)
		}
		targets, _ := ds.Targets()
		if s := fmt.Sprint(got, targets); s != "[x1 [1 4] x2 [0 5] x3 [3 0]] [7 8]" {
			t.Errorf("%s: got %s", name, s)
		}
		if c.borrowed != nil && &ds.table().Memory().F64[0] != c.borrowed {
			t.Errorf("%s: the cells were copied", name)
		}
	}
}

func TestBadInputInMemoryIsNamed(t *testing.T) {
	ds, _ := FromDense([]float64{1, 2, 3, 4}, 2, nil)
	labelled, _ := ds.WithLabels([]string{"1", "b"})
	failure := func(_ any, err error) error { return err }
	one, inf := []float64{1}, math.Inf(1)
	tooWide := math.MaxInt32
	tooWide++ // negative where an int has 32 bits, and refused in the same words
	for want, err := range map[string]error{
		`row 2, column "x1": the value is infinite`: failure(FromDense([]float32{1, 2, float32(inf), 4}, 2, nil)),
		`row 1, column "x3": the value is infinite`: failure(FromCSR([]int{0, 1}, []int32{2}, []float64{inf}, 3, nil)),
		"3 values do not make whole rows":           failure(FromDense([]float64{1, 2, 3}, 2, nil)),
		"there are 0 columns":                       failure(FromDense(one, 0, nil)),
		"the limit is 2147483647":                   failure(FromCSR([]int{0}, nil, nil, tooWide, nil)),
		"1 targets for 2 rows":                      failure(FromDense([]float64{1, 2}, 1, one)),
		"row 2 has 0 values":                        failure(FromRows([][]float64{one, nil}, nil)),
		"matrix is nil":                             failure(FromMatrix((*mat.Dense)(nil), nil)),
		"row 1: index 3 is outside":                 failure(FromCSR([]int{0, 1}, []int32{3}, one, 3, nil)),
		"row 1: index -1 is outside":                failure(FromCSR([]int{0, 1}, []int32{-1}, one, 3, nil)),
		"row 2: it runs from 1 to 0":                failure(FromCSR([]int{0, 1, 0}, []int32{0}, one, 3, nil)),
		"row 1: it runs from 0 to 2":                failure(FromCSR([]int{0, 2}, []int32{0}, one, 3, nil)),
		`column "x2" is given twice`:                failure(FromCSR([]int{0, 3}, []int32{1, 0, 1}, []float64{1, 1, 1}, 2, nil)),
		`column "x8" is given twice`:                failure(FromCSR([]int{0, 2}, []int32{7, 7}, []float64{1, 1}, 99, nil)),
		`column "b" has 0 values`:                   failure(FromColumns([]Column{NumberColumn("a", one), TextColumn("b", nil)}, nil)),
		"row 2: the weight is -1":                   failure(ds.WithWeights([]float64{1, -1})),
		"1 weights for 2 rows":                      failure(ds.WithWeights(one)),
		"row 1: the offset is +Inf":                 failure(ds.WithOffset([]float64{inf, 0})),
		`both named "a"`:                            failure(ds.WithNames("a", "a")),
		"row index 2 of a data set with 2 rows":     failure(ds.Subset([]int{2})),
		"no target":                                 failure(ds.Labels()),
		`row 2: the target "b" is not a number`:     failure(labelled.Targets()),
		`no feature column is named "z"`:            failure(ds.Numbers("z")),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestColumnsComeBackFromAView(t *testing.T) {
	day := time.Date(2020, 3, 4, 0, 0, 0, 0, time.UTC)
	ds, err := FromColumns([]Column{
		NumberColumn("n", []float64{1.5, math.NaN()}), BoolColumn("b", []bool{true, false}), DateColumn("d", []time.Time{day, {}}),
		CategoryColumn("c", []string{"0742", " "}), TFIDFColumn("t", []string{"some words", ""}),
	}, nil)
	for _, step := range []func(*Dataset) (*Dataset, error){
		func(d *Dataset) (*Dataset, error) { return d.WithLabels([]string{"+1", ""}) },
		func(d *Dataset) (*Dataset, error) { return d.Subset([]int{1, 0, 0}) },
		func(d *Dataset) (*Dataset, error) { return d.WithWeights([]float64{1, 2, 3}) },
	} {
		if err == nil {
			ds, err = step(ds)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	labels, _ := ds.Labels()
	targets, _ := ds.Targets()
	weights, _ := ds.Weights()
	got := fmt.Sprint(labels, targets, weights)
	for _, name := range ds.Schema().Names() {
		texts, _ := ds.Strings(name)
		got += strings.Join(texts, ",") + ";"
	}
	if want := "[ +1 +1] [NaN 1 1] [1 2 3],1.5,1.5;false,true,true;,2020-03-04,2020-03-04;,0742,0742;,some words,some words;"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
