package trace

import (
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// A Function takes a row's scores, its target and its weight, each as a matrix.
type Function func(scores, target, weight *G.Node) (*G.Node, error)

// Lower returns the program of a function that gives one number for each row. The program's input is
// the scores. The function sees them followed by so many more columns, which are all of slot ir.Theta.
func (f Function) Lower(name string, scores, more int) (*ir.Program, error) {
	j := &job{run: func(t *tracer) {
		t.stage = name
		all := t.leaf("scores", scores+more, func() ir.Value {
			if more == 0 {
				return t.Input(scores)
			}
			return t.Concat(t.Input(scores), t.Arg(ir.Theta, 0, more))
		})
		out := t.matrix(t.result(f(all, t.leaf("target", 1, t.Target), t.leaf("weight", 1, t.Weight))))
		if shape := Shape(out); len(shape) != 2 || shape[0] != t.rows {
			t.wrongShape(out, "one value for each row")
		}
		t.out.B, t.out.Scores = t.Builder, t.PerRow(t.value(sumTo(out, []int{t.rows, 1})).v)
	}}
	g, _, err := j.traceAny(rowCounts[:3])
	if err != nil {
		return nil, err
	}
	return g.B.Program(g.Scores)
}
