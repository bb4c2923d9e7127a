// Package trace runs f, a loss and a prior once over Gorgonia nodes, has
// Gorgonia differentiate the cost, and lowers the result to package ir.
//
// The package has a few Gorgonia ops of its own, each with a gradient and a
// lowering rule. Every op of Gorgonia's is lowered by stating it in those. Where
// Gorgonia's gradient of an op is unsound, that happens before Grad, in a copy
// of the graph.
//
// No other package reads Gorgonia's private fields or parses the names of its ops. Here native.go,
// window.go and audit.go do, and a test fails on any version but the one that they were written for.
//
// A trace pretends to have a prime number of rows, so the axis that holds the
// rows is the one whose length that prime divides. If some other length happens
// to be a multiple, lowering notices, and the trace starts again with the next prime.
//
// Functions that make nodes report a fault by a panic that Build turns into an error.
package trace
