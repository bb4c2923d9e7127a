// Package layers has the usual pieces of f(x;θ). Each is a [graph.Func], so they
// mix with functions of your own. [Chain] joins them, and [Output] ends a chain:
//
//	quadratic := layers.Chain(layers.Polynomial(2), layers.Output())
//	net := layers.Chain(layers.Dense(128), layers.ReLU, layers.Output())
package layers
