package kernel

import "math"

// AdamRates holds the constants of one Adam step. Step and Scale carry the bias corrections.
type AdamRates[F Float] struct{ Beta1, Beta2, Step, Scale, Epsilon F }

// Adam takes one step on all of x:
//
//	m = β1·m + (1-β1)·g;  v = β2·v + (1-β2)·g²;  x -= Step·m / (Scale·√v + Epsilon)
func Adam[F Float](x, m, v, g []F, r AdamRates[F]) { adamGo(x, m, v, g, r) }

// Momentum takes one step on all of x: v = mu·v + g, then x -= rate·v, or with nesterov, x -= rate·(g + mu·v).
func Momentum[F Float](x, v, g []F, mu, rate F, nesterov bool) {
	momentumGo(x, v, g, mu, rate, nesterov)
}

func adamGo[F Float](x, m, v, g []F, r AdamRates[F]) {
	for i := range x {
		m[i] = r.Beta1*m[i] + (1-r.Beta1)*g[i]
		v[i] = r.Beta2*v[i] + (1-r.Beta2)*g[i]*g[i]
		x[i] -= r.Step * m[i] / (r.Scale*F(math.Sqrt(float64(v[i]))) + r.Epsilon)
	}
}

func momentumGo[F Float](x, v, g []F, mu, rate F, nesterov bool) {
	for i := range x {
		v[i] = mu*v[i] + g[i]
		if nesterov {
			x[i] -= rate * (g[i] + mu*v[i])
		} else {
			x[i] -= rate * v[i]
		}
	}
}
