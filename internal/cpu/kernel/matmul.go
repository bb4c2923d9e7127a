package kernel

import (
	"math"
	"unsafe"
)

// MatMul sets c = a·b, or with add, c += a·b. Each matrix may be row-major or column-major, and c overlaps neither of
// the others.
func MatMul[F Float](c, a, b Matrix[F], add bool, s *Scratch) {
	if k := a.Cols; c.Rows == 1 && c.Cols == 1 && a.ColStride == 1 && b.RowStride == 1 && b.Rows == k {
		sum := Dot(a.Data[:k], b.Data)
		if add {
			sum += c.Data[0]
		}
		c.Data[0] = sum
		return
	}
	var p product
	if !prepare(&p, &c, &a, &b) {
		matMulGo(&c, &a, &b, add)
		return
	}
	p.add = add
	p.run(s)
}

// Affine sets c = max(a·b + bias, floor), where c is column-major without gaps and bias has a number for each column.
// With a floor of 0 that is a layer and its ReLU, and with -Inf the layer alone.
func Affine[F Float](c, a, b Matrix[F], bias []F, floor F, s *Scratch) {
	var p product
	if c.Rows*c.Cols > 1 && prepare(&p, &c, &a, &b) {
		p.bias, p.floor = borrowed(first(bias, c.Cols)), borrowed(unsafe.Pointer(&floor))
		p.run(s)
	} else {
		MatMul(c, a, b, false, s)
	}
	if p.activated {
		return
	}
	lines, n := c.Cols, c.Rows
	all, each, lowest := Operand[F]{Data: c.Data, Stride: n}, Operand[F]{Data: bias, Stride: 1, Scalar: n > 1}, []F{floor}
	zip(Add, c.Data, &all, &each, lines, n)
	if !math.IsInf(float64(floor), -1) {
		zip(Max, c.Data, &all, &Operand[F]{Data: lowest, Scalar: true}, lines, n)
	}
}

// MatMulUpper adds a·b to the square, row-major c, on and above the diagonal. It may spoil the cells below.
func MatMulUpper[F Float](c, a, b Matrix[F], s *Scratch) {
	var p product
	if !prepare(&p, &c, &a, &b) {
		matMulGo(&c, &a, &b, true)
		return
	}
	p.add = true
	if p.upper = c.Cols > 2*lanes[F](); p.upper {
		p.tiles(s)
	} else {
		p.run(s)
	}
}

// product is c = a·b on its way to the vector code.
type product struct {
	c, a, b    view
	add, upper bool

	bias, floor unsafe.Pointer // of Affine, or nil
	flipped     bool           // so the bias goes with the rows of c
	activated   bool           // the kernels have applied bias and floor
}

// prepare fills in p, and reports whether there is vector code and enough work to repay setting it up.
func prepare[F Float](p *product, c, a, b *Matrix[F]) bool {
	if a.Rows != c.Rows || b.Cols != c.Cols || a.Cols != b.Rows {
		panic("kernel: the shapes of a product do not match")
	}
	if !vector || c.Rows*c.Cols*a.Cols == 0 || c.Rows*c.Cols*(a.Cols+6) < 128 {
		return false
	}
	c.into(&p.c)
	a.into(&p.a)
	b.into(&p.b)
	return true
}

// adds is 1 if the stretch of k that starts at depth must add to c, and 0 if it replaces it.
func (p *product) adds(depth int) int {
	if p.add || depth > 0 {
		return 1
	}
	return 0
}

// flip turns the product into cᵀ = bᵀ·aᵀ.
func (p *product) flip() {
	a, b := &p.a, &p.b
	p.c.flip()
	p.flipped = !p.flipped
	a.data, b.data = b.data, a.data
	a.rows, b.cols = b.cols, a.rows
	a.row, a.col, b.row, b.col = b.col, b.row, a.col, a.row
}

// run takes the cheapest of three ways: tiles with vectors along either side of c, or dot products. The choice depends
// on shapes and strides alone, so the same product always rounds the same way.
func (p *product) run(s *Scratch) {
	c := &p.c
	if !c.colMajor() || c.rowMajor() && c.cols > c.rows {
		p.flip()
	}
	if p.a.cols == 1 && !p.add && p.a.colMajor() && c.col == c.rows*c.size {
		p.outer()
		return
	}
	dots := p.dotsCost()
	across := p.tilesCost(c.rows, c.cols, c.rowMajor(), p.b.rowMajor())
	down := p.tilesCost(c.cols, c.rows, true, p.a.colMajor())
	switch {
	case dots < min(across, down):
		p.dots(s)
	case across < down:
		p.tiles(s)
	default:
		p.flip()
		p.tiles(s)
	}
}

// outer fills a column-major c that has no gaps with multiples of the one column of a.
func (p *product) outer() {
	args := zipArgs{dst: p.c.data, a: p.a.data, b: p.b.data, lines: p.c.cols, n: p.c.rows, bStride: p.b.col / p.b.size}
	args.run(zipKey(Mul, false, true), p.c.size)
}

// transposeCost is the price of transposing a matrix whose lines have the given length. Like all costs, it counts the
// fused multiply-adds that would take as long.
func (p *product) transposeCost(lines, length int) int {
	const call = 60
	if lines < p.c.lanes() {
		return call + 7*length
	}
	perVector := max(6, 3*vectorBytes()/16) // it is loaded 128 bits at a time
	return call + perVector*p.c.vectors(lines)*max(length, 4)
}

// part is a run of count pieces of one size, the first of which starts at from.
type part struct{ from, count, size int }

// divide cuts n into the fewest pieces of at most the given size, as evenly as it can: the smaller come first, and
// there may be none of those.
func divide(n, most int) (small, large part) {
	if n <= most {
		return part{}, part{0, 1, n}
	}
	pieces := ceilDiv(n, most)
	size := ceilDiv(n, pieces)
	short := pieces*size - n
	return part{0, short, size - 1}, part{short * (size - 1), pieces - short, size}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func matMulGo[F Float](c, a, b *Matrix[F], add bool) {
	for i := range c.Rows {
		for j := range c.Cols {
			sum := dotStrided(a.Data, i*a.RowStride, a.ColStride, b.Data, j*b.ColStride, b.RowStride, a.Cols)
			cell := &c.Data[i*c.RowStride+j*c.ColStride]
			if add {
				sum += *cell
			}
			*cell = sum
		}
	}
}

func dotStrided[F Float](a []F, i, aStride int, b []F, j, bStride, n int) (sum F) {
	for range n {
		sum += a[i] * b[j]
		i, j = i+aStride, j+bStride
	}
	return sum
}
