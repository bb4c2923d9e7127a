package optimizers

import "math"

func (p *Problem) limited() bool { return p.L1 != nil || p.Lower != nil || p.Upper != nil }

func (p *Problem) limits(j int) (l1, lo, hi float64) {
	lo, hi = math.Inf(-1), math.Inf(1)
	if p.L1 != nil {
		l1 = p.L1[j]
	}
	if p.Lower != nil {
		lo = p.Lower[j]
	}
	if p.Upper != nil {
		hi = p.Upper[j]
	}
	return l1, lo, hi
}

func (p *Problem) penalty(x []float64) (sum float64) {
	for j, l1 := range p.L1 {
		sum += l1 * math.Abs(x[j])
	}
	return sum
}

// prox is the proximal step for parameter j, after a gradient step of the given rate.
func (p *Problem) prox(j int, x, rate float64) float64 {
	l1, lo, hi := p.limits(j)
	if l1 > 0 {
		x -= min(max(x, -rate*l1), rate*l1)
	}
	return min(max(x, lo), hi)
}

// slopes returns the subgradient of least size: zero where a kink or a bound
// holds a parameter. Without limits that is grad itself, and dst is not used.
func (p *Problem) slopes(dst, x, grad []float64) []float64 {
	if !p.limited() {
		return grad
	}
	for j, g := range grad {
		l1, lo, hi := p.limits(j)
		if x[j] == 0 {
			g -= min(max(g, -l1), l1)
		} else {
			g += math.Copysign(l1, x[j])
		}
		if x[j] <= lo && g > 0 || x[j] >= hi && g < 0 {
			g = 0
		}
		dst[j] = g
	}
	return dst
}

// cell returns the interval around x in which parameter j meets no kink or bound,
// on the downhill side if it sits on a kink. A held parameter's is the point x.
func (p *Problem) cell(j int, x, slope float64) (lo, hi float64) {
	l1, lo, hi := p.limits(j)
	switch {
	case slope == 0 && (x <= lo || x >= hi || x == 0 && l1 > 0):
		return x, x
	case l1 == 0:
		return lo, hi
	case x > 0 || x == 0 && slope < 0:
		return max(lo, 0), hi
	}
	return lo, min(hi, 0)
}
