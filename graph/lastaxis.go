package graph

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

func lastAxis(x *G.Node) int { return len(trace.Shape(x)) - 1 }

// Softmax returns eˣ / Σ eˣ along the last axis, without overflow.
func Softmax(x *G.Node) *G.Node { return trace.Normalize(trace.Softmax, x, lastAxis(x)) }

// LogSoftmax returns x − log Σ eˣ along the last axis, without overflow.
func LogSoftmax(x *G.Node) *G.Node { return trace.Normalize(trace.LogSoftmax, x, lastAxis(x)) }

// LogSumExp returns log Σ eˣ along the last axis, without overflow. That axis keeps a length of 1.
func LogSumExp(x *G.Node) *G.Node { return trace.Normalize(trace.LogSumExp, x, lastAxis(x)) }

// SumColumns returns the sum along the last axis, which keeps a length of 1.
func SumColumns(x *G.Node) *G.Node { return trace.Reduce(ir.SumAxis, x, lastAxis(x)) }

// Columns returns the positions from lo up to, but without, hi along the last axis. It drops no axis.
func Columns(x *G.Node, lo, hi int) *G.Node { return trace.Slice(x, lastAxis(x), lo, hi) }

// Concat joins nodes along the last axis. Their other lengths must agree.
func Concat(first *G.Node, more ...*G.Node) *G.Node {
	for _, n := range more {
		if !slices.Equal(trace.Shape(n)[:max(0, lastAxis(n))], trace.Shape(first)[:max(0, lastAxis(first))]) || lastAxis(n) != lastAxis(first) {
			trace.Failf("concat: shapes %v and %v differ in more than their last length", trace.Shape(first), trace.Shape(n))
		}
	}
	if lastAxis(first) < 0 {
		trace.Failf("concat: a scalar has no axis to join along")
	}
	return trace.Concat(lastAxis(first), append([]*G.Node{first}, more...)...)
}
