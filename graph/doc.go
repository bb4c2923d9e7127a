// Package graph is what a custom f(x;θ) is written with: a [Scope] that declares
// its parameters, and the operations that Gorgonia lacks or gets wrong.
//
// A [Func] may mix Gorgonia's ops with these. Each output row must depend on
// its own input row only, since rows are run a tile at a time.
//
// The functions here return a node and no error, so that they nest as a formula
// does. A fault in one, such as shapes that do not fit, ends f, and Fit returns
// it as an error. Call them only inside an f, a loss or a prior.
package graph
