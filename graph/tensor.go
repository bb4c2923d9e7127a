package graph

import (
	"errors"
	"fmt"

	"gorgonia.org/tensor"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// FromTensor makes a data set of a dense float64 or float32 tensor whose first
// axis is the rows; the other axes are flattened into columns. It borrows the
// memory, unless the tensor is a view or is transposed. The target y has one
// float or integer for each row, or is nil.
func FromTensor(x, y tensor.Tensor) (*data.Dataset, error) {
	dense, ok := x.(*tensor.Dense)
	if !ok || dense == nil || dense.Dims() == 0 || dense.Size() == 0 {
		return nil, errors.New("graph: x must be a dense tensor with rows; for sparse rows use data.FromCSR")
	}
	rows := dense.Shape()[0]
	target, err := targetOf(y, rows)
	if err != nil {
		return nil, err
	}
	switch {
	case dense.IsMasked():
		return nil, errors.New("graph: x has a mask; put NaN in its missing cells instead")
	case dense.Dtype() == tensor.Float64:
		return data.FromDense(rowMajor(dense, dense.Float64s()), dense.Size()/rows, target)
	case dense.Dtype() == tensor.Float32:
		return data.FromDense(rowMajor(dense, dense.Float32s()), dense.Size()/rows, target)
	}
	return nil, fmt.Errorf("graph: x holds %v; it must be float64 or float32", dense.Dtype())
}

// rowMajor returns t's elements in order. It follows the strides, which Materialize ignores for a column-major tensor.
func rowMajor[T any](t *tensor.Dense, memory []T) []T {
	shape, strides := t.Shape(), t.Strides()
	inOrder := true
	for d, step := len(shape)-1, 1; d >= 0 && len(strides) == len(shape); d-- {
		inOrder = inOrder && (shape[d] == 1 || strides[d] == step)
		step *= shape[d]
	}
	if inOrder {
		return memory[:t.Size()]
	}
	out := make([]T, t.Size())
	for i := range out {
		at := 0
		for d, rest := len(shape)-1, i; d >= 0; d-- {
			at += rest % shape[d] * strides[d]
			rest /= shape[d]
		}
		out[i] = memory[at]
	}
	return out
}

func targetOf(y tensor.Tensor, rows int) ([]float64, error) {
	dense, ok := y.(*tensor.Dense)
	switch {
	case y == nil, ok && dense == nil:
		return nil, nil
	case !ok || dense.IsMasked() || dense.Dims() == 0 || dense.Size() != rows:
		return nil, fmt.Errorf("graph: y must be a dense tensor with one number for each of the %d rows, not of shape %v", rows, y.Shape())
	}
	values, ok := trace.Floats(dense.Data())
	if !ok {
		return nil, fmt.Errorf("graph: y holds %v; it must hold floats or integers", dense.Dtype())
	}
	return rowMajor(dense, values), nil
}
