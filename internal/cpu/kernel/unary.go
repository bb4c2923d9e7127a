package kernel

import "math"

// Unary names a function of one value.
type Unary uint8

// The functions that Map applies.
const (
	Neg Unary = iota
	Abs
	Sign
	Ceil
	Floor
	Square
	Sqrt
	Exp
	Expm1
	Log
	Log1p
	Sigmoid
	Softplus
	Tanh
	Sin
	Cos
	sinCos
)

// Map sets dst[i] = op(a[i]) for all of dst, which may be a.
func Map[F Float](op Unary, dst, a []F) {
	n := len(dst)
	switch {
	case !vector || n == 0:
		mapGo(op, dst, a[:n])
	case op >= Sin:
		periodic(op, dst, dst, a[:n])
	default:
		args := unaryArgs{dst: first(dst, n), a: first(a, n), n: n}
		args.run(int(op), sizeOf[F]())
	}
}

// SinCos gives what Map gives for Sin and for Cos, from one range reduction. Either result may be a.
func SinCos[F Float](sin, cos, a []F) {
	if !vector {
		sinCosGo(sin, cos, a)
		return
	}
	periodic(sinCos, sin, cos, a)
}

// periodic gives the twin the arguments that are too large for the vector code, and only those, so that a result never
// depends on its neighbours.
func periodic[F Float](op Unary, dst, second, a []F) {
	for i, n := 0, len(a); i < len(a); {
		args := unaryArgs{dst: first(dst[i:], n), second: first(second[i:], n), a: first(a[i:], n), n: n}
		args.run(int(op), sizeOf[F]())
		i += args.n
		switch {
		case args.n == n:
			n = len(a) - i
		case n > 1: // the large one is near
			n = 1
		case op == sinCos:
			sinCosGo(dst[i:], second[i:], a[i:i+1])
			i++
		default:
			mapGo(op, dst[i:], a[i:i+1])
			i++
		}
	}
}

var unaryGo = [...]func(float64) float64{
	Neg: func(x float64) float64 { return -x }, Abs: math.Abs, Sign: sign, Ceil: math.Ceil, Floor: math.Floor,
	Square: func(x float64) float64 { return x * x }, Sqrt: math.Sqrt, Exp: exp, Expm1: math.Expm1,
	Log: log, Log1p: math.Log1p, Sigmoid: sigmoid, Softplus: softplus, Tanh: math.Tanh, Sin: math.Sin, Cos: math.Cos,
}

func mapGo[F Float](op Unary, dst, a []F) {
	f := unaryGo[op]
	for i, x := range a {
		dst[i] = F(f(float64(x)))
	}
}

func sinCosGo[F Float](sin, cos, a []F) {
	for i, x := range a {
		sin[i], cos[i] = F(math.Sin(float64(x))), F(math.Cos(float64(x)))
	}
}

// sign keeps zeros and NaN as they are.
func sign(x float64) float64 {
	switch {
	case x > 0:
		return 1
	case x < 0:
		return -1
	}
	return x
}

// exp covers the last results below the overflow, which math.Exp gives as +Inf on amd64.
func exp(x float64) float64 {
	if x > 709 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// log covers denormals, which math.Log misreads on amd64.
func log(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p60) - 60*math.Ln2
	}
	return math.Log(x)
}

func sigmoid(x float64) float64 {
	e := math.Exp(-math.Abs(x))
	if x < 0 {
		return e / (1 + e)
	}
	return 1 / (1 + e)
}

func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
