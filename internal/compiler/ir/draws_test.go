package ir_test

import (
	"math/rand/v2"
	"testing"

	"github.com/expit-go/expit/internal/compiler/ir"
)

func TestEachDrawIsEachByItself(t *testing.T) {
	const count, size = 3, 6
	double := &ir.Func{Name: "double", Call: func(dst []float64, args [][]float64, _ int) error {
		for i := range dst {
			dst[i] = 2 * args[0][i]
		}
		return nil
	}}
	var b ir.Builder
	x, theta, first := b.Input(size), b.Arg(ir.Theta, 0, size), b.Arg(ir.Theta, 0, 1)
	both, pair := b.Mul(x, theta), b.Slice(x, 1, 3)
	softmax, _ := b.Softmax(both)
	rng := rand.New(rand.NewPCG(1, 2))
	row, draws := between(rng, size, -1, 1), between(rng, size*count, -1, 1)
	for _, v := range []ir.Value{
		x, softmax, b.Sub(x, first), b.Div(b.Slice(x, 0, 1), theta), b.Add(first, b.Const(2)), b.Spread(first, 4), b.Concat(pair, theta, b.Const(1)),
		b.Gather(both, []int32{4, 0, 4}), b.Scatter(both, []int32{1, 0, 1, 2, 2, 2}, 4), b.Reduce(ir.MaxAxis, both, 1, 3, 2), b.Reduce(ir.SumAxis, both, 2, 3, 1),
		b.Linear(pair, theta), b.MatMul(pair, theta, 1, 2, 3, false, true), b.Linear(b.Slice(both, 0, 3), theta), b.Linear(both, b.Const(1, 2, 3, 4, 5, 6)),
		b.MatMul(theta, theta, 2, 3, 2, true, false), b.MatMul(b.Const(1, 2, 3, 4), theta, 2, 2, 3, true, false), b.Custom(double, size, both),
	} {
		program, err := b.Program(v)
		if err != nil {
			t.Fatal(err)
		}
		var all ir.Builder
		each := all.EachDraw(program, count, func(n ir.Node) (ir.Value, bool) {
			return all.Arg(ir.Theta, n.Dims[1]*count, n.Size*count), n.Op == ir.Arg
		})[0]
		for s := range count {
			its := func(n int) []int32 { return ir.Table(n, func(i int) int { return i*count + s }) }
			one := evaluate(t, &all, all.Gather(all.Arg(ir.Theta, 0, size*count), its(size)), row, draws)
			if got, want := evaluate(t, &all, all.Gather(each, its(b.Size(v))), row, draws), evaluate(t, &b, v, row, one); !near(got, want, 1e-14) {
				t.Errorf("draw %d of %s is %v, want %v", s, spell(&b, v), got, want)
			}
		}
	}
}
