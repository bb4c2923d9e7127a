package kernel

import "math"

// Binary names a function of two values.
type Binary uint8

// The functions that Zip applies. Max and Min give NaN if either value is NaN, and either of two zeros. The comparisons
// give 1 or 0. Mask gives a where b is not 0, and exactly 0 elsewhere. Pow has the special cases of math.Pow, and in
// vector code is within 2 + |log of the result|/16 ulp.
const (
	Add Binary = iota
	Sub
	Mul
	Div
	Max
	Min
	Pow
	Less
	LessEq
	Equal
	NotEqual
	Mask
)

// Operand is one side of Zip. Line i starts at Data[i*Stride], and Stride may be 0.
type Operand[F Float] struct {
	Data   []F
	Stride int
	Scalar bool // one value stands for the whole line
}

// extent is the number of elements that so many lines of length n reach.
func (o *Operand[F]) extent(lines, n int) int {
	if o.Scalar {
		n = 1
	}
	return (lines-1)*o.Stride + n
}

// flat reports whether lines of length n can be taken as one long line.
func (o *Operand[F]) flat(n int) bool { return o.Scalar && o.Stride == 0 || !o.Scalar && o.Stride == n }

func (o *Operand[F]) at(i, j int) F {
	if o.Scalar {
		j = 0
	}
	return o.Data[i*o.Stride+j]
}

// Zip sets dst[i*n+j] = a(i,j) op b(i,j). An operand that has the layout of dst may be dst.
func Zip[F Float](op Binary, dst []F, a, b Operand[F], lines, n int) {
	zip(op, dst, &a, &b, lines, n)
}

func zip[F Float](op Binary, dst []F, a, b *Operand[F], lines, n int) {
	if !vector || lines <= 0 || n <= 0 {
		zipGo(op, dst, *a, *b, lines, n)
		return
	}
	if a.flat(n) && b.flat(n) {
		lines, n = 1, lines*n
	}
	var args zipArgs
	args.dst, args.lines, args.n = first(dst, lines*n), lines, n
	args.a, args.aStride = first(a.Data, a.extent(lines, n)), a.Stride
	args.b, args.bStride = first(b.Data, b.extent(lines, n)), b.Stride
	args.run(zipKey(op, a.Scalar, b.Scalar), sizeOf[F]())
}

func zipKey(op Binary, aScalar, bScalar bool) int {
	key := int(op) * 4
	if aScalar {
		key += 2
	}
	if bScalar {
		key++
	}
	return key
}

func zipGo[F Float](op Binary, dst []F, a, b Operand[F], lines, n int) {
	for i := range lines {
		for j := range n {
			dst[i*n+j] = apply(op, a.at(i, j), b.at(i, j))
		}
	}
}

func apply[F Float](op Binary, a, b F) F {
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		return a / b
	case Max:
		return max(a, b)
	case Min:
		return min(a, b)
	case Pow:
		return F(math.Pow(float64(a), float64(b)))
	case Less:
		return where[F](a < b, 1)
	case LessEq:
		return where[F](a <= b, 1)
	case Equal:
		return where[F](a == b, 1)
	case NotEqual:
		return where[F](a != b, 1)
	default:
		return where(b != 0, a)
	}
}

func where[F Float](ok bool, x F) F {
	if ok {
		return x
	}
	return 0
}
