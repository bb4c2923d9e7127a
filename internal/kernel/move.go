package kernel

// Convert copies all of src into dst, rounding to nearest where dst is narrower.
func Convert[D, S Float](dst []D, src []S) { convertGo(dst[:len(src)], src) }

// Transpose sets dst[j*dstStride+i] = src[i*srcStride+j] for i < rows and j < cols.
func Transpose[F Float](dst []F, dstStride int, src []F, srcStride, rows, cols int) {
	transposeGo(dst, dstStride, src, srcStride, rows, cols)
}

// GatherRows packs the rows of src that pick names into dst, in that order.
func GatherRows[D, S Float](dst []D, src []S, stride, cols int, pick []int32) {
	for i, row := range pick {
		Convert(dst[i*cols:], src[int(row)*stride:][:cols])
	}
}

func convertGo[D, S Float](dst []D, src []S) {
	for i, x := range src {
		dst[i] = D(x)
	}
}

func transposeGo[F Float](dst []F, dstStride int, src []F, srcStride, rows, cols int) {
	for i := range rows {
		for j := range cols {
			dst[j*dstStride+i] = src[i*srcStride+j]
		}
	}
}
