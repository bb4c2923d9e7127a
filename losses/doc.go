// Package losses has the two parts of the objective Σᵢ wᵢ·lossᵢ + prior: a [Loss]
// on each row's raw scores, and a [Prior] on the weights. Biases are under no prior.
//
// Both are small interfaces over Gorgonia nodes, so you can write your own. The
// methods of the types here are for use inside a fit, or inside a loss or prior of yours.
package losses
