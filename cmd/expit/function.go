package main

import (
	"strings"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
)

// function holds the flags that shape f(x;θ).
type function struct {
	degree                   int
	hidden                   []int
	activation               graph.Func
	standardize, noIntercept bool
	form                     string
	learned
}

func (f *function) flags() group {
	f.degree, f.activation = 1, layers.ReLU
	g := newGroup("The function, linear by default", functions...)
	choice(g, &f.form, "form", words("linear", "additive", "network", "best"), "a ready `FORM` of f: linear (default), additive, network, or best, which weighs the others by held-out loss")
	value(g, &f.degree, "degree", atLeast(0), "a polynomial of degree `N`")
	value(g, &f.hidden, "hidden", layerSizes, "a network with hidden layers of these `SIZES`, as in 64,32")
	choice(g, &f.activation, "activation", map[string]graph.Func{
		"relu": layers.ReLU, "tanh": layers.Tanh, "sigmoid": layers.Sigmoid, "softplus": layers.Softplus,
		"elu": layers.ELU, "gelu": layers.GELU, "silu": layers.SiLU, "leaky-relu": layers.LeakyReLU(0.01),
	}, "the `NAME` of the hidden layers' activation: relu (default), leaky-relu, elu, gelu, silu, softplus, tanh or sigmoid")
	g.BoolVar(&f.standardize, "standardize", false, "first give each numeric column mean 0 and standard deviation 1")
	g.BoolVar(&f.noIntercept, "no-intercept", false, "leave the intercept out")
	f.learned.flags(g)
	return g
}

func layerSizes(text string) (sizes []int, _ error) {
	for item := range strings.SplitSeq(text, ",") {
		size, err := atLeast(1)(item)
		if err != nil {
			return nil, err
		}
		sizes = append(sizes, size)
	}
	return sizes, nil
}

// chain returns f, which is nil for the plain linear one. To resume a checkpoint of the first format, it is the f of that release.
func (f *function) chain(c *call, autoPrior, firstFormat bool) graph.Func {
	c.excludes("degree", "hidden")
	c.needs(f.hidden != nil, "--hidden", "activation")
	c.needs(f.degree > 0, "a --degree of 1 or more", "no-intercept")
	if f.form == "additive" {
		c.needs(false, "another --form than additive", "degree", "hidden", "standardize", "no-intercept")
		return layers.Additive()
	}
	var chain, tamed []graph.Func
	if autoPrior && !f.noIntercept && !firstFormat {
		tamed = []graph.Func{layers.Tame()}
	}
	if f.hidden != nil {
		chain = tamed
	}
	// Under a prior, powers of a column depend on where its zero is. But centring would bring an intercept back.
	if f.standardize || autoPrior && f.degree > 1 && !f.noIntercept {
		chain = append(chain, layers.Standardize())
	}
	if f.degree != 1 {
		chain = append(chain, layers.Polynomial(f.degree, tamed...))
	}
	for _, size := range f.hidden {
		chain = append(chain, layers.Dense(size), f.activation)
	}
	switch {
	case f.noIntercept:
		return layers.Chain(append(chain, layers.OutputNoIntercept())...)
	case chain != nil:
		return layers.Chain(append(chain, layers.Output())...)
	}
	return nil
}
