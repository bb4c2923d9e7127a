package kernel

// Matrix is a view of Data, in which cell (i,j) is Data[i*RowStride+j*ColStride]. One stride is 1; along a dimension
// of size 1 the stride may be anything.
type Matrix[F Float] struct {
	Data                             []F
	Rows, Cols, RowStride, ColStride int
}

// T returns the transposed view.
func (m Matrix[F]) T() Matrix[F] { return Matrix[F]{m.Data, m.Cols, m.Rows, m.ColStride, m.RowStride} }

// Scratch is working memory for the products of one goroutine. The zero value is ready, and grows as needed.
type Scratch struct{}

// MatMul sets c = a·b, or with add, c += a·b. Each matrix may be row-major or column-major.
func MatMul[F Float](c, a, b Matrix[F], add bool, s *Scratch) { matMulGo(c, a, b, add) }

// MatMulUpper adds a·b to the square, row-major c, on and above the diagonal. It may spoil the cells below.
func MatMulUpper[F Float](c, a, b Matrix[F], s *Scratch) { matMulGo(c, a, b, true) }

func matMulGo[F Float](c, a, b Matrix[F], add bool) {
	for i := range c.Rows {
		for j := range c.Cols {
			var sum F
			for p := range a.Cols {
				sum += a.Data[i*a.RowStride+p*a.ColStride] * b.Data[p*b.RowStride+j*b.ColStride]
			}
			cell := &c.Data[i*c.RowStride+j*c.ColStride]
			if add {
				sum += *cell
			}
			*cell = sum
		}
	}
}
