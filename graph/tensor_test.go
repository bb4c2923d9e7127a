package graph_test

import (
	"fmt"
	"strings"
	"testing"

	"gorgonia.org/tensor"

	"github.com/expit-go/expit/graph"
)

func TestFromTensor(t *testing.T) {
	dense := func(backing any, shape ...int) *tensor.Dense {
		return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(backing))
	}
	transposed := dense([]float64{1, 3, 5, 2, 4, 6}, 2, 3)
	if err := transposed.T(); err != nil {
		t.Fatal(err)
	}
	table := dense([]float64{9, 1, 2, 0, 9, 3, 4, 1, 9, 5, 6, 0}, 3, 4)
	view, _ := table.Slice(nil, tensor.S(1, 3))
	column, _ := table.Slice(nil, tensor.S(3))
	for name, c := range map[string][2]tensor.Tensor{
		"matrix":       {dense([]float64{1, 2, 3, 4, 5, 6}, 3, 2), dense([]int{0, 1, 0}, 3)},
		"three axes":   {dense([]float32{1, 2, 3, 4, 5, 6}, 3, 1, 2), dense([]float32{0, 1, 0}, 3, 1)},
		"transposed":   {transposed, dense([]uint8{0, 1, 0}, 3)},
		"views":        {view, column},
		"column-major": {tensor.New(tensor.WithShape(3, 2), tensor.AsFortran([]float64{1, 2, 3, 4, 5, 6})), column},
	} {
		ds, err := graph.FromTensor(c[0], c[1])
		if err != nil {
			t.Fatal(name, err)
		}
		x1, _ := ds.Numbers("x1")
		x2, _ := ds.Numbers("x2")
		y, _ := ds.Targets()
		if got := fmt.Sprint(x1, x2, y); got != "[1 3 5] [2 4 6] [0 1 0]" {
			t.Errorf("%s: got %s", name, got)
		}
	}
	for words, c := range map[string][2]tensor.Tensor{
		"dense tensor with rows": {nil, nil},
		"x holds int":            {dense([]int{1, 2}, 2, 1), nil},
		"each of the 3 rows":     {table, dense([]int{0, 1}, 2)},
		"y holds string":         {table, dense([]string{"a", "b", "a"}, 3)},
	} {
		if _, err := graph.FromTensor(c[0], c[1]); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got error %v, want one with %q", err, words)
		}
	}
}
