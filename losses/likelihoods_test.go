package losses_test

import (
	"fmt"
	"math"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace/tracetest"
	"github.com/expit-go/expit/losses"
)

func add(a, b *G.Node) *G.Node       { return G.Must(G.Add(a, b)) }
func div(a, b *G.Node) *G.Node       { return mul(a, G.Must(G.Inverse(b))) }
func exp(a *G.Node) *G.Node          { return G.Must(G.Exp(a)) }
func ln(a *G.Node) *G.Node           { return G.Must(G.Log(a)) }
func neg(a *G.Node) *G.Node          { return mul(number(-1), a) }
func onePlus(a *G.Node) *G.Node      { return add(number(1), a) }
func oneMinus(a *G.Node) *G.Node     { return sub(number(1), a) }
func half(a *G.Node) *G.Node         { return mul(number(0.5), a) }
func sigmoid(a *G.Node) *G.Node      { return G.Must(G.Inverse(onePlus(exp(neg(a))))) }
func squareOf(a *G.Node) *G.Node     { return G.Must(G.Square(a)) }
func halfLogTwoPi() *G.Node          { return number(math.Log(2*math.Pi) / 2) }
func logFactorial(n *G.Node) *G.Node { return logGamma(onePlus(n)) }

// logGamma is Stirling's series, after Γ(a+1) = a·Γ(a) has moved a far enough out. Gorgonia has no such op.
func logGamma(a *G.Node) *G.Node {
	product := a
	for range 11 {
		a = onePlus(a)
		product = mul(product, a)
	}
	a = onePlus(a)
	series := number(1.0 / 1188)
	for _, c := range []float64{-1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12} {
		series = add(number(c), div(series, squareOf(a)))
	}
	return add(sub(mul(sub(a, number(0.5)), ln(a)), add(a, ln(product))), add(halfLogTwoPi(), div(series, a)))
}

// normalCDF is ½ + φ(z)·(z + z³/3 + z⁵/15 + …), which serves for a small z. Gorgonia has no erf.
func normalCDF(z *G.Node) *G.Node {
	series := number(1)
	for n := 61.0; n > 1; n -= 2 {
		series = onePlus(mul(mul(number(1/n), squareOf(z)), series))
	}
	return add(number(0.5), mul(mul(z, series), exp(neg(add(half(squareOf(z)), halfLogTwoPi())))))
}

// Each formula is the textbook's negative log density, but for the two losses that have none.
func TestLikelihoodsAgreeWithGorgoniasPlainOps(t *testing.T) {
	normal := func(y, mean, deviation *G.Node) *G.Node {
		return add(add(half(squareOf(div(sub(y, mean), deviation))), ln(deviation)), halfLogTwoPi())
	}
	student := func(y, centre, scale, freedom *G.Node) *G.Node {
		tails := mul(half(onePlus(freedom)), ln(onePlus(div(squareOf(div(sub(y, centre), scale)), freedom))))
		return add(add(tails, ln(scale)), add(half(ln(mul(number(math.Pi), freedom))), sub(logGamma(half(freedom)), logGamma(half(onePlus(freedom))))))
	}
	const trials = 4
	binomial := func(share, p *G.Node) *G.Node {
		k, rest := mul(number(trials), share), mul(number(trials), oneMinus(share))
		ways := sub(number(math.Log(24)), add(logFactorial(k), logFactorial(rest)))
		return neg(add(ways, add(mul(k, ln(p)), mul(rest, ln(oneMinus(p))))))
	}
	counts, amounts, shares := []float64{0, 1, 2, 5}, []float64{0.2, 1, 3.5}, []float64{0, 0.25, 0.75, 1}
	for name, c := range map[string]struct {
		loss    losses.Loss
		targets []float64
		own     int // columns after f, which are positive
		formula func(y, f *G.Node, own G.Nodes) *G.Node
	}{
		"Poisson": {losses.Poisson{}, counts, 0, func(y, f *G.Node, _ G.Nodes) *G.Node { return add(sub(exp(f), mul(y, f)), logFactorial(y)) }},
		"negative binomial": {losses.NegativeBinomial{}, counts, 1, func(y, f *G.Node, own G.Nodes) *G.Node {
			shape, p := own[0], div(own[0], add(own[0], exp(f)))
			ways := sub(logGamma(add(y, shape)), add(logGamma(shape), logFactorial(y)))
			return neg(add(ways, add(mul(shape, ln(p)), mul(y, ln(oneMinus(p))))))
		}},
		"gamma": {losses.Gamma{}, amounts, 1, func(y, f *G.Node, own G.Nodes) *G.Node {
			shape, rate := own[0], div(own[0], exp(f))
			return add(sub(mul(rate, y), mul(shape, ln(rate))), add(logGamma(shape), mul(oneMinus(shape), ln(y))))
		}},
		"Tweedie": {losses.Tweedie{Power: 1.5}, amounts, 0, func(y, f *G.Node, _ G.Nodes) *G.Node {
			return mul(number(2), div(squareOf(sub(G.Must(G.Sqrt(y)), exp(half(f)))), exp(half(f))))
		}},
		"binomial":           {losses.Binomial{}, shares, 0, func(y, f *G.Node, _ G.Nodes) *G.Node { return binomial(y, sigmoid(f)) }},
		"probit":             {losses.Probit{}, shares, 0, func(y, f *G.Node, _ G.Nodes) *G.Node { return binomial(y, normalCDF(f)) }},
		"Gaussian":           {losses.Gaussian{}, amounts, 1, func(y, f *G.Node, own G.Nodes) *G.Node { return normal(y, f, own[0]) }},
		"location and scale": {losses.LocationScale{}, amounts, 1, func(y, f *G.Node, own G.Nodes) *G.Node { return normal(y, f, exp(own[0])) }},
		"Student":            {losses.StudentT{}, amounts, 2, func(y, f *G.Node, own G.Nodes) *G.Node { return student(y, f, own[0], own[1]) }},
		"Student of fixed freedom": {losses.StudentT{Freedom: 5}, amounts, 1, func(y, f *G.Node, own G.Nodes) *G.Node {
			return student(y, f, own[0], add(number(5), mul(number(0), y)))
		}},
		"quantile": {losses.Quantile{Level: 0.8}, amounts, 0, func(y, f *G.Node, _ G.Nodes) *G.Node {
			return add(mul(number(0.8), relu(sub(y, f))), mul(number(0.2), relu(sub(f, y))))
		}},
		"ordinal": {ordinalOfGap{}, []float64{-1, 0, 1}, 2, func(y, f *G.Node, own G.Nodes) *G.Node {
			first, second := sigmoid(sub(own[0], f)), sigmoid(sub(add(own[0], own[1]), f))
			return neg(ln(add(add(mul(relu(neg(y)), first), mul(oneMinus(squareOf(y)), sub(second, first))), mul(relu(y), oneMinus(second)))))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			// The last column of x is the target, and f gives the whole loss, so that each of the loss's columns has weights of its own.
			const cols = 3
			b, weight := tracetest.Rows(37, cols, 0), 1.0
			b.W = nil
			for i := range b.N {
				b.F64[i*cols+cols-1] = c.targets[i%len(c.targets)]
			}
			if restricted, ok := c.loss.(losses.Restricted); ok && restricted.Support() == losses.Shares {
				weight = trials
			}
			spec := tracetest.Spec(func(s *graph.Scope, x *G.Node) (*G.Node, error) {
				score := func(j int) *G.Node {
					return graph.Mul(graph.MatMul(x, s.Weight(fmt.Sprint("w", j), graph.Normal(1), cols, 1)), 0.5)
				}
				scores, y := score(0), graph.Columns(x, cols-1, cols)
				for j := range c.own {
					scores = graph.Concat(scores, graph.Exp(score(1+j)))
				}
				loss := graph.Mul(G.Must(c.loss.Rows(scores, y)), weight)
				if normalised, ok := c.loss.(losses.Normalised); ok {
					loss = graph.Add(loss, G.Must(normalised.Constant(y, graph.Add(graph.Mul(y, 0), weight))))
				}
				return loss, nil
			}, cols, 1)
			spec.Loss = func(loss, _ *G.Node) (*G.Node, error) { return loss, nil }
			tracetest.Build(t, spec, b).CheckPlain(func(x, _ *G.Node, params G.Nodes) *G.Node {
				var own G.Nodes
				for _, w := range params[1:] {
					own = append(own, exp(half(G.Must(G.Mul(x, w)))))
				}
				y := G.Must(G.Reshape(G.Must(G.Slice(x, nil, G.S(cols-1))), []int{b.N, 1}))
				return c.formula(y, half(G.Must(G.Mul(x, params[0]))), own)
			})
		})
	}
}

// ordinalOfGap is Ordinal for the classes −1, 0 and 1, given the first threshold and the gap to the second.
type ordinalOfGap struct{}

func (ordinalOfGap) Rows(scores, y *G.Node) (*G.Node, error) {
	second := graph.SumColumns(graph.Columns(scores, 1, 3))
	class := graph.Concat(graph.Max(graph.Neg(y), 0), graph.Sub(1, graph.Square(y)), graph.Max(y, 0))
	return losses.Ordinal{}.Rows(graph.Concat(graph.Columns(scores, 0, 2), second), class)
}
