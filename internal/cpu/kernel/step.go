package kernel

import "math"

// The keys of stepArgs.
const (
	stepAdam = iota
	stepMomentum
	stepNesterov
)

// AdamRates holds the constants of one Adam step. Step and Scale carry the bias corrections.
type AdamRates[F Float] struct{ Beta1, Beta2, Step, Scale, Epsilon F }

// Adam takes one step on all of x. Averages that decay to denormals become 0, as those are slow to compute with.
//
//	m = β1·m + (1-β1)·g;  v = β2·v + (1-β2)·g²;  x -= Step·m / (Scale·√v + Epsilon)
func Adam[F Float](x, m, v, g []F, r AdamRates[F]) {
	n := len(x)
	if !vector || n == 0 {
		adamGo(x, m, v, g, r)
		return
	}
	rates := []F{r.Beta1, 1 - r.Beta1, r.Beta2, 1 - r.Beta2, r.Step, r.Scale, r.Epsilon}
	args := stepArgs{x: first(x, n), m: first(m, n), v: first(v, n), g: first(g, n), rates: first(rates, 1), n: n}
	args.run(stepAdam, sizeOf[F]())
}

// Momentum takes one step on all of x: v = mu·v + g, then x -= rate·v, or with nesterov, x -= rate·(g + mu·v).
// Denormals in v become 0.
func Momentum[F Float](x, v, g []F, mu, rate F, nesterov bool) {
	n := len(x)
	if !vector || n == 0 {
		momentumGo(x, v, g, mu, rate, nesterov)
		return
	}
	key := stepMomentum
	if nesterov {
		key = stepNesterov
	}
	args := stepArgs{x: first(x, n), v: first(v, n), g: first(g, n), rates: first([]F{mu, rate}, 1), n: n}
	args.run(key, sizeOf[F]())
}

func flush[F Float](x F) F {
	minNormal := 0x1p-1022
	if sizeOf[F]() == 4 {
		minNormal = 0x1p-126
	}
	if math.Abs(float64(x)) < minNormal {
		return 0
	}
	return x
}

func adamGo[F Float](x, m, v, g []F, r AdamRates[F]) {
	for i := range x {
		m[i] = flush(r.Beta1*m[i] + (1-r.Beta1)*g[i])
		v[i] = flush(r.Beta2*v[i] + (1-r.Beta2)*g[i]*g[i])
		x[i] -= r.Step * m[i] / (r.Scale*F(math.Sqrt(float64(v[i]))) + r.Epsilon)
	}
}

func momentumGo[F Float](x, v, g []F, mu, rate F, nesterov bool) {
	for i := range x {
		v[i] = flush(mu*v[i] + g[i])
		if nesterov {
			x[i] -= rate * (g[i] + mu*v[i])
		} else {
			x[i] -= rate * v[i]
		}
	}
}
