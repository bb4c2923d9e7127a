package modeltest

import (
	"math/rand/v2"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// Tangle returns a seeded random function of x with the given number of
// outputs, whose steps share and reuse each other's values. For an even seed it is affine.
func (d *Draft) Tangle(seed uint64, outputs int) ir.Value {
	rng, values := rand.New(rand.NewPCG(seed, 11)), []ir.Value{d.X}
	pick := func() ir.Value { return values[len(values)-1-rng.IntN(min(len(values), 4))] }
	index := func(size, below int) []int32 { return ir.Table(size, func(int) int { return rng.IntN(below) }) }
	// fitting returns another value that a binary op can take with v.
	fitting := func(v ir.Value) ir.Value {
		other := pick()
		return d.Gather(other, index([]int{1, d.Size(v)}[rng.IntN(2)], d.Size(other)))
	}
	for range 4 + rng.IntN(12) {
		v, size := pick(), 1+rng.IntN(6)
		switch n := d.Size(v); rng.IntN(8 + 3*int(seed%2)) {
		case 0:
			v = d.MatMul(v, d.Mul(d.Random(n*size), d.Const(0.3)), 1, n, size, false, rng.IntN(2) == 0)
		case 1:
			v = d.Zip([]ir.Op{ir.Add, ir.Sub}[rng.IntN(2)], v, fitting(v))
		case 2:
			v = d.Zip([]ir.Op{ir.Add, ir.Sub, ir.Mul}[rng.IntN(3)], d.Random([]int{1, n}[rng.IntN(2)]), v)
		case 3:
			v = d.Div(v, d.Map(ir.Exp, d.Map(ir.Tanh, d.Random(n))))
		case 4:
			v = d.Scatter(v, index(n, size), size)
		case 5:
			v = d.Concat(v, d.Random(1), pick(), d.Slice(v, n/2, n))
		case 6:
			v = d.Reduce(ir.SumAxis, d.Gather(v, index(4*size, n)), 2, 2, size)
		case 7:
			v = d.Spread(d.Map(ir.Neg, d.Slice(v, n-1, n)), size)
		case 8:
			v = d.Map([]ir.Op{ir.Tanh, ir.Sin, ir.Cos, ir.Abs, ir.Softplus}[rng.IntN(5)], v)
		case 9:
			v = d.Zip([]ir.Op{ir.Mul, ir.Max, ir.Min}[rng.IntN(3)], v, d.Map(ir.Sin, fitting(v)))
		case 10:
			v = d.Sub(v, d.Reduce(ir.MaxAxis, v, 1, n, 1))
		}
		values = append(values, v)
	}
	last := d.Concat(values[len(values)-3:]...)
	return d.Linear(last, d.Mul(d.Random(d.Size(last)*outputs), d.Const(0.2)))
}
