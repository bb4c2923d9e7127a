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
)

// Map sets dst[i] = op(a[i]) for all of dst, which may be a.
func Map[F Float](op Unary, dst, a []F) { mapGo(op, dst, a[:len(dst)]) }

// SinCos gives what Map gives for Sin and for Cos, from one range reduction. Either result may be a.
func SinCos[F Float](sin, cos, a []F) { sinCosGo(sin[:len(a)], cos[:len(a)], a) }

var unaryGo = [...]func(float64) float64{
	Neg: func(x float64) float64 { return -x }, Abs: math.Abs, Sign: sign, Ceil: math.Ceil, Floor: math.Floor,
	Square: func(x float64) float64 { return x * x }, Sqrt: math.Sqrt, Exp: math.Exp, Expm1: math.Expm1,
	Log: math.Log, Log1p: math.Log1p, Sigmoid: sigmoid, Softplus: softplus, Tanh: math.Tanh, Sin: math.Sin, Cos: math.Cos,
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

func sigmoid(x float64) float64 {
	e := math.Exp(-math.Abs(x))
	if x < 0 {
		return e / (1 + e)
	}
	return 1 / (1 + e)
}

func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
