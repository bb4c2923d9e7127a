package trace

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	G "gorgonia.org/gorgonia"
)

// audit refuses ops that cannot be mended, and nodes that may stand for others.
// Gorgonia keeps no record of what it merged, only of how often a node was asked for,
// so a node that could have a look-alike may be asked for only once.
func audit(root *G.Node) {
	var natives []nativeOp
	walk(func(n *G.Node) {
		if o := inspect(n); o.kind != "" {
			natives = append(natives, o)
		}
	}, root)
	for _, o := range natives {
		args := children(o.node)
		twice := func() bool { return requests(args[0], o.node) > 1 }
		switch o.kind {
		case "constantScalar", "constantTensor":
			if requests(o.node, nil) > 1 && !knownByValue(o.node) {
				Failf("a named or long NewConstant of shape %v is used more than once, and Gorgonia takes constants for the same "+
					"if their names are, or if they differ only in the middle; use Scope.Const", Shape(o.node))
			}
		case "softmaxOp":
			if twice() {
				Failf("op %s is taken twice of one node, and Gorgonia confuses it with LogSoftMax; use graph.Softmax and graph.LogSoftmax", o.name())
			}
			if o.flag("isLog") && rewrites() {
				panic(fault{errRewritten})
			}
		case "sliceOp":
			length := Shape(args[0])[o.int("along")]
			if start, end, _ := o.span(length); (start >= 256 || end+256 <= length) && twice() {
				Failf("op %s is taken twice, or Gorgonia has taken a slice 256 further on for the same; use graph.Columns", o.name())
			}
		case "im2colOp":
			if twice() {
				Failf("op %s is taken twice of one node, and Gorgonia takes two dilations for the same; call Im2Col once and use its result twice", o.name())
			}
		case "BatchNormOp":
			Failf("op %s mixes rows; use layers.Standardize", o.name())
		case "elemUnaryOp":
			if o.symbol() == "ln" && isLogSumExp(args[0]) {
				Failf("op LogSumExp is wrong in Gorgonia; use graph.LogSumExp")
			}
		}
	}
}

// errRewritten asks for a trace without Gorgonia's rewriting. With it, Log turns the node of a SoftMax itself
// into a LogSoftMax, for all who use that node, and leaves no sign. The switch is one for the whole process,
// so it is thrown only for a graph that has such a node, and only during its turn.
var errRewritten = errors.New("op Log may have changed a SoftMax in place; use graph.Softmax and graph.LogSoftmax")

// rewrites reports whether Gorgonia rewrites expressions as they are built, which has no getter.
func rewrites() bool {
	x := G.NewScalar(G.NewGraph(), G.Float64)
	return must(G.Neg(must(G.Neg(x)))) == x
}

// requests counts how often parent, or any node if that is nil, was made from child.
// The graph's own To would drop the repeats.
func requests(child, parent *G.Node) int {
	if child.Graph() == nil {
		return 0
	}
	edges := reflect.ValueOf(child.Graph()).Elem().FieldByName("to").MapIndex(reflect.ValueOf(child))
	count := 0
	for _, from := range edges.Seq2() {
		if parent == nil || from.Pointer() == reflect.ValueOf(parent).Pointer() {
			count++
		}
	}
	return count
}

// knownByValue reports whether the text that Gorgonia knows a constant by has all its numbers.
func knownByValue(n *G.Node) bool {
	text := fmt.Sprint(n.Value())
	return n.Name() == text && !strings.Contains(text, "...") && !strings.Contains(text, "⋮")
}

// isLogSumExp recognises Σ exp(a − max a) + max a, of which Gorgonia's LogSumExp takes the logarithm.
func isLogSumExp(n *G.Node) bool {
	if inspect(n).symbol() != "+" {
		return false
	}
	sum, top := children(n)[0], children(n)[1]
	if inspect(sum).kind != "sumOp" || inspect(top).kind != "maxOp" || inspect(children(sum)[0]).symbol() != "exp" {
		return false
	}
	rest := children(children(sum)[0])[0]
	return inspect(rest).symbol() == "-" && slices.Equal(children(rest), G.Nodes{children(top)[0], top})
}
