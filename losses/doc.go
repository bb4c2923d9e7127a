// Package losses has the two parts of the objective Σᵢ wᵢ·lossᵢ + prior: a [Loss]
// on each row's raw scores, and a [Prior] on the weights. Biases are under no prior.
//
// A loss may say more of itself, and is then a likelihood with a mean, intervals and parameters
// of its own: see [Scored], [Parametric] and [Predictive].
//
// Both are small interfaces over Gorgonia nodes, so you can write your own. The
// methods of the types here are for use inside a fit, or inside a loss or prior of yours.
package losses
