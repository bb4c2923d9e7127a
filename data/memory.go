package data

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

const defaultTarget = "y"

// FromDense makes a data set of the row-major matrix x, which it does not copy.
// The columns are named x1, x2 and so on. The target y has a value for each row, or is nil.
func FromDense[F float32 | float64](x []F, cols int, y []float64) (*Dataset, error) {
	if err := checkWidth(cols); err != nil {
		return nil, err
	}
	if len(x)%cols != 0 {
		return nil, fmt.Errorf("data: %d values do not make whole rows of %d columns", len(x), cols)
	}
	c := &table.Chunk{Block: rows.Block{N: len(x) / cols, Stride: cols}}
	switch x := any(x).(type) {
	case []float32:
		c.F32 = x
	case []float64:
		c.F64 = x
	}
	return fromChunk(&table.Schema{Width: cols}, c, y)
}

// FromRows is FromDense for a slice of rows. It copies them, unless they are
// consecutive parts of one slice.
func FromRows(x [][]float64, y []float64) (*Dataset, error) {
	if len(x) == 0 {
		return nil, errors.New("data: there are no rows")
	}
	cols := len(x[0])
	all := x[0][:cap(x[0])]
	joined := cols > 0 && len(all) >= len(x)*cols
	for i, row := range x {
		if len(row) != cols {
			return nil, fmt.Errorf("data: row %d has %d values, but row 1 has %d", i+1, len(row), cols)
		}
		joined = joined && &row[0] == &all[i*cols]
	}
	if joined {
		return FromDense(all[:len(x)*cols], cols, y)
	}
	return FromDense(slices.Concat(x...), cols, y)
}

// FromCSR makes a sparse data set of compressed rows, which it does not copy. Row i
// has values[starts[i]:starts[i+1]] in the columns index[starts[i]:starts[i+1]].
// Columns count from 0, in any order, and none may occur twice in a row.
func FromCSR(starts []int, index []int32, values []float64, cols int, y []float64) (*Dataset, error) {
	if err := checkWidth(cols); err != nil {
		return nil, err
	}
	if len(starts) == 0 {
		return nil, errors.New("data: starts is empty; it needs one entry more than there are rows")
	}
	if len(index) != len(values) {
		return nil, fmt.Errorf("data: there are %d indices for %d values", len(index), len(values))
	}
	c := &table.Chunk{Block: rows.Block{N: len(starts) - 1, Starts: starts, Index: index, Values: values}}
	return fromChunk(&table.Schema{Width: cols, Sparse: true}, c, y)
}

// A Matrix is the part of gonum's mat.Matrix that FromMatrix needs.
type Matrix interface {
	Dims() (rows, cols int)
	At(i, j int) float64
}

// FromMatrix is FromDense for a matrix. It borrows the memory of a *mat.Dense, and copies any other.
func FromMatrix(m Matrix, y []float64) (*Dataset, error) {
	if v := reflect.ValueOf(m); m == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, errors.New("data: the matrix is nil")
	}
	n, cols := m.Dims()
	if err := checkWidth(cols); err != nil {
		return nil, err
	}
	if n < 0 || n > table.MaxSize {
		return nil, fmt.Errorf("data: the matrix has %d rows; the limit is %d", n, table.MaxSize)
	}
	c := &table.Chunk{Block: rows.Block{N: n}}
	if c.F64, c.Stride = storage(m, n, cols); c.F64 == nil {
		c.F64, c.Stride = make([]float64, n*cols), cols
		for i := range n {
			for j := range cols {
				c.F64[i*cols+j] = m.At(i, j)
			}
		}
	}
	return fromChunk(&table.Schema{Width: cols}, c, y)
}

// storage returns the memory of a *mat.Dense, or nil. It goes by way of row views,
// since RawMatrix returns a type that would link gonum into every program.
func storage(m Matrix, n, cols int) (cells []float64, stride int) {
	dense, ok := m.(interface{ RawRowView(i int) []float64 })
	if !ok || n == 0 {
		return nil, 0
	}
	first := dense.RawRowView(0)
	all := first[:cap(first)]
	if stride = cols; n > 1 {
		stride = cap(first) - cap(dense.RawRowView(1))
	}
	if stride < cols || len(all) < (n-1)*stride+cols {
		return nil, 0
	}
	for i := range n {
		if row := dense.RawRowView(i); len(row) != cols || &row[0] != &all[i*stride] {
			return nil, 0
		}
	}
	return all[:(n-1)*stride+cols], stride
}

func checkWidth(cols int) error {
	if cols < 1 || cols > table.MaxSize {
		return fmt.Errorf("data: there are %d columns; there must be at least 1, and the limit is %d", cols, table.MaxSize)
	}
	return nil
}

func fromChunk(s *table.Schema, c *table.Chunk, y []float64) (*Dataset, error) {
	if y != nil {
		if len(y) != c.N {
			return nil, fmt.Errorf("data: there are %d targets for %d rows", len(y), c.N)
		}
		c.Y, s.Target = y, &table.Target{Name: defaultTarget}
	}
	s.Positional = true
	return wrap(table.New(s, c))
}
