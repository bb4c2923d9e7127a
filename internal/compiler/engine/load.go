package engine

import (
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// same returns src as a []F if that is its type.
func same[F, S kernel.Float](src []S) ([]F, bool) {
	if p, ok := any(&src).(*[]F); ok {
		return *p, true
	}
	return nil, false
}

// loadDense points x at the tile's rows, copying them only to pick or convert.
func loadDense[F, S kernel.Float](f *frame[F], input ir.Value, src []S) {
	b := f.block
	if data, ok := same[F](src); ok && f.first >= 0 {
		f.x = kernel.Matrix[F]{Data: data[f.first*b.Stride:], Rows: f.n, Cols: b.Cols, RowStride: b.Stride, ColStride: 1}
		return
	}
	var dst []F
	if f.kept != nil && len(f.kept[input]) > 0 {
		dst = f.kept[input][f.lo*b.Cols:][:f.n*b.Cols]
	} else {
		dst = grown(&f.copied, f.n*b.Cols)
	}
	f.x = rowMajor(dst, f.n, b.Cols)
	switch {
	case f.first < 0:
		kernel.GatherRows(dst, src, b.Stride, b.Cols, b.Pick[f.lo:][:f.n])
	case b.Stride == b.Cols:
		kernel.Convert(dst, src[f.first*b.Cols:][:len(dst)])
	default:
		for i := range f.n {
			kernel.Convert(dst[i*b.Cols:][:b.Cols], src[(f.first+i)*b.Stride:][:b.Cols])
		}
	}
}

// loadSparse points csr at the tile's rows, numbered so that its first value is 0.
func (f *frame[F]) loadSparse() {
	b, count := f.block, 0
	f.starts = append(f.starts[:0], 0)
	for i := range f.n {
		r := b.Stored(f.lo + i)
		count += b.Starts[r+1] - b.Starts[r]
		f.starts = append(f.starts, count)
	}
	f.csr.Starts = f.starts
	if f.first >= 0 {
		first := b.Starts[f.first]
		values, ok := same[F](b.Values[first:][:count])
		if !ok {
			values = grown(&f.copied, count)
			kernel.Convert(values, b.Values[first:][:count])
		}
		f.csr.Index, f.csr.Values = b.Index[first:][:count], values
		return
	}
	f.index, f.csr.Values = f.index[:0], grown(&f.copied, count)
	for i := range f.n {
		r := b.Stored(f.lo + i)
		f.index = append(f.index, b.Index[b.Starts[r]:b.Starts[r+1]]...)
		kernel.Convert(f.csr.Values[f.starts[i]:f.starts[i+1]], b.Values[b.Starts[r]:b.Starts[r+1]])
	}
	f.csr.Index = f.index
}

// loadColumn copies the tile's part of a column, or the value that stands for a missing column.
func (f *frame[F]) loadColumn(dst []F, column []float64, absent F) {
	switch {
	case column == nil:
		fill(dst, absent)
	case f.first >= 0:
		kernel.Convert(dst, column[f.first:][:f.n])
	default:
		for i, r := range f.block.Pick[f.lo:][:f.n] {
			dst[i] = F(column[r])
		}
	}
}

func fill[F kernel.Float](dst []F, x F) {
	done := min(len(dst), 16)
	for i := range dst[:done] {
		dst[i] = x
	}
	for done < len(dst) {
		done += copy(dst[done:], dst[:done])
	}
}
