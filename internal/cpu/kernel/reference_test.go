package kernel

import (
	"math"
	"math/big"
)

func long(x float64) *big.Float { return big.NewFloat(x).SetPrec(160) }

// longExpm1 sums the series at a small fraction of x, and doubles back by e ← e·(e+2).
func longExpm1(x *big.Float) *big.Float {
	const halvings = 20
	part := long(0).SetMantExp(x, -halvings)
	sum, term := long(0), long(1)
	for k := 1.0; k < 14; k++ {
		sum.Add(sum, term.Quo(term.Mul(term, part), long(k)))
	}
	for range halvings {
		sum.Mul(sum, long(0).Add(sum, long(2)))
	}
	return sum
}

func longExp(x *big.Float) *big.Float {
	if x.Sign() < 0 {
		return long(0).Quo(long(1), longExp(long(0).Neg(x)))
	}
	return long(0).Add(longExpm1(x), long(1))
}

// longLog takes Newton's steps y ← y + x·exp(-y) - 1.
func longLog(x *big.Float) *big.Float {
	mantissa := new(big.Float)
	exponent := x.MantExp(mantissa)
	m, _ := mantissa.Float64()
	y := long(math.Log(m) + float64(exponent)*math.Ln2)
	for range 2 {
		y.Add(y, long(0).Sub(long(0).Quo(x, longExp(y)), long(1)))
	}
	return y
}

func longLog1p(x *big.Float) *big.Float {
	if x.MantExp(nil) < -50 {
		return long(0).Sub(x, long(0).Mul(long(0).Mul(x, x), long(0.5)))
	}
	return longLog(long(0).Add(x, long(1)))
}

// longSinCos starts from a tiny fraction of x and doubles the angle, so it needs no value of π.
func longSinCos(x float64) (sin, cos *big.Float) {
	const halvings = 160
	sin = new(big.Float).SetMantExp(big.NewFloat(x).SetPrec(320), -halvings)
	cos = big.NewFloat(1).SetPrec(320)
	for range halvings {
		sum, difference := new(big.Float).Add(cos, sin), new(big.Float).Sub(cos, sin)
		sin.SetMantExp(sin.Mul(sin, cos), 1)
		cos.Mul(sum, difference)
	}
	return sin, cos
}

// reference returns op(x) rounded, and what the rounding left out.
func reference(op Unary, x float64) (value, rest float64) {
	var y *big.Float
	switch {
	case op == Log && x == 0 || op == Log1p && x == -1:
		return math.Inf(-1), 0
	case op == Exp:
		y = longExp(long(x))
	case op == Expm1:
		y = longExpm1(long(x))
	case op == Log && x == 1:
		return 0, 0
	case op == Log:
		y = longLog(long(x))
	case op == Log1p:
		y = longLog1p(long(x))
	case op == Sigmoid:
		y = long(0).Quo(long(1), long(0).Add(long(1), longExp(long(-x))))
	case op == Softplus:
		y = longLog1p(longExp(long(x)))
	case op == Tanh:
		e := longExpm1(long(2 * x))
		y = long(0).Quo(e, long(0).Add(e, long(2)))
	case op == Sin:
		y, _ = longSinCos(x)
	default:
		_, y = longSinCos(x)
	}
	if value, _ = y.Float64(); !math.IsInf(value, 0) {
		rest, _ = y.Sub(y, long(value)).Float64()
	}
	return value, rest
}
