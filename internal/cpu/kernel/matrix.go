package kernel

import "unsafe"

// Matrix is a view of Data, in which cell (i,j) is Data[i*RowStride+j*ColStride]. One stride is 1; along a dimension
// of size 1 the stride may be anything.
type Matrix[F Float] struct {
	Data                             []F
	Rows, Cols, RowStride, ColStride int
}

// T returns the transposed view.
func (m Matrix[F]) T() Matrix[F] { return Matrix[F]{m.Data, m.Cols, m.Rows, m.ColStride, m.RowStride} }

// view is a Matrix that is not empty and whose bounds have been checked. Its strides are in bytes, so the drivers of
// the products serve both widths. They pass it by pointer, which short products notice.
type view struct {
	data                 unsafe.Pointer
	rows, cols, row, col int
	size                 int // of an element
}

// into points v at m. Along a dimension of size 1 the stride becomes that of an element, so both layouts fit.
func (m *Matrix[F]) into(v *view) {
	size := sizeOf[F]()
	v.data = borrowed(first(m.Data, (m.Rows-1)*m.RowStride+(m.Cols-1)*m.ColStride+1))
	v.rows, v.cols, v.row, v.col, v.size = m.Rows, m.Cols, m.RowStride*size, m.ColStride*size, size
	if m.Rows == 1 {
		v.row = size
	}
	if m.Cols == 1 {
		v.col = size
	}
}

// borrowed returns p for a product, which never outlives the call that made it. Escape analysis cannot tell, so the
// address passes as an integer.
func borrowed(p unsafe.Pointer) unsafe.Pointer {
	address := uintptr(p)
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

func (v *view) rowMajor() bool { return v.col == v.size }
func (v *view) colMajor() bool { return v.row == v.size }
func (v *view) flip()          { v.rows, v.cols, v.row, v.col = v.cols, v.rows, v.col, v.row }

// lanes is the number of elements in a vector, and vectors how many of those cover n elements.
func (v *view) lanes() int        { return vectorBytes() >> 2 >> (v.size >> 3 & 1) }
func (v *view) vectors(n int) int { return wholeVectors(n*v.size + vectorBytes() - 1) }

// narrow reports whether a row of v is too short for the vector code to work on in place.
func (v *view) narrow() bool { return v.cols < v.lanes() && !active.masks }

func (v *view) at(i, j int) unsafe.Pointer { return unsafe.Add(v.data, i*v.row+j*v.col) }

// copyTo copies v to the cells at data that have the given strides, one of which is that of an element.
func (v *view) copyTo(data unsafe.Pointer, row, col int) {
	from := *v
	if !from.rowMajor() || from.colMajor() && row == v.size && from.rows > 1 {
		from.flip()
		row, col = col, row
	}
	switch {
	case col == v.size:
		args := moveArgs{dst: data, src: from.data, rows: from.rows, n: from.cols, dstRow: row, srcRow: from.row}
		args.run(moveCopy, v.size)
	case v.size == 4:
		transposeView[float32](data, col, &from)
	default:
		transposeView[float64](data, col, &from)
	}
}

func transposeView[F Float](data unsafe.Pointer, stride int, v *view) {
	dstStride, srcStride := stride/sizeOf[F](), v.row/sizeOf[F]()
	dst := unsafe.Slice((*F)(data), (v.cols-1)*dstStride+v.rows)
	Transpose(dst, dstStride, unsafe.Slice((*F)(v.data), (v.rows-1)*srcStride+v.cols), srcStride, v.rows, v.cols)
}

// dense reports whether v is row-major with little between its rows, so that prefetching all of it in order pays.
func (v *view) dense() bool { return v.rowMajor() && v.row <= 2*v.cols*v.size }
