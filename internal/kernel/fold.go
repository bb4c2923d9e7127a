package kernel

// Fold sets dst[j] to the sum (Add) or maximum (Max) over i of a[i*len(dst)+j]. There must be at least one line.
func Fold[F Float](op Binary, dst, a []F, lines int) { foldGo(op, dst, a, lines) }

// FoldLines folds each line a[i*n:(i+1)*n] into dst[i], by Add or Max.
func FoldLines[F Float](op Binary, dst, a []F, n int) { foldLinesGo(op, dst, a, n) }

// Dot returns the sum of a[i]·b[i] over all of a.
func Dot[F Float](a, b []F) F { return dotGo(a, b[:len(a)]) }

// Axpy adds alpha·a to all of dst.
func Axpy[F Float](dst []F, alpha F, a []F) { axpyGo(dst, alpha, a[:len(dst)]) }

func foldGo[F Float](op Binary, dst, a []F, lines int) {
	n := len(dst)
	copy(dst, a[:n])
	for i := 1; i < lines; i++ {
		for j, x := range a[i*n : (i+1)*n] {
			dst[j] = apply(op, dst[j], x)
		}
	}
}

func foldLinesGo[F Float](op Binary, dst, a []F, n int) {
	for i := range dst {
		for _, x := range a[i*n : (i+1)*n] {
			dst[i] = apply(op, dst[i], x)
		}
	}
}

func dotGo[F Float](a, b []F) (sum F) {
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

func axpyGo[F Float](dst []F, alpha F, a []F) {
	for i, x := range a {
		dst[i] += alpha * x
	}
}
