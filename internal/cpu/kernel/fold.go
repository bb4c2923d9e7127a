package kernel

import "unsafe"

// The keys of foldArgs. The one after foldAcross and foldAlong takes the maximum.
const (
	foldAcross = 0
	foldAlong  = 2
	foldDot    = 4
)

func foldKey(key int, op Binary) int {
	if op == Max {
		return key + 1
	}
	return key
}

// Fold sets dst[j] to the sum (Add) or maximum (Max) over i of a[i*len(dst)+j]. There must be at least one line.
func Fold[F Float](op Binary, dst, a []F, lines int) {
	n := len(dst)
	if !vector || n == 0 {
		foldGo(op, dst, a, lines)
		return
	}
	args := foldArgs{dst: first(dst, n), a: first(a, lines*n), lines: lines, n: n}
	args.run(foldKey(foldAcross, op), sizeOf[F]())
}

// FoldLines folds each line a[i*n:(i+1)*n] into dst[i], by Add or Max.
func FoldLines[F Float](op Binary, dst, a []F, n int) {
	lines := len(dst)
	if !vector || lines*n == 0 {
		foldLinesGo(op, dst, a, n)
		return
	}
	args := foldArgs{dst: first(dst, lines), a: first(a, lines*n), lines: lines, n: n}
	args.run(foldKey(foldAlong, op), sizeOf[F]())
}

// Dot returns the sum of a[i]·b[i] over all of a.
func Dot[F Float](a, b []F) (sum F) {
	n := len(a)
	if !vector || n == 0 {
		return dotGo(a, b)
	}
	args := foldArgs{dst: unsafe.Pointer(&sum), a: first(a, n), b: first(b, n), n: n}
	args.run(foldDot, sizeOf[F]())
	return sum
}

// Axpy adds alpha·a to all of dst.
func Axpy[F Float](dst []F, alpha F, a []F) {
	n := len(dst)
	if !vector || n == 0 {
		axpyGo(dst, alpha, a[:n])
		return
	}
	args := axpyArgs{dst: first(dst, n), a: first(a, n), alpha: unsafe.Pointer(&alpha), n: n}
	args.run(0, sizeOf[F]())
}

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
