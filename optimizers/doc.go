// Package optimizers minimises a function of a vector.
//
// A [Problem] is the function, an [Optimizer] describes a method, and [Settings]
// say when to stop. [Minimize] is the one driver: it owns stopping, history,
// progress and cancellation, so a method only has to take a step.
package optimizers
