package ir_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
)

// spell writes a value as a formula, in which the input is x and the parameters are θ.
func spell(b *ir.Builder, v ir.Value) string {
	n := b.Node(v)
	switch n.Op {
	case ir.Input:
		return "x"
	case ir.Arg:
		return fmt.Sprintf("θ[%d:%d]", n.Dims[1], n.Dims[1]+n.Size)
	case ir.Const:
		return strings.Trim(fmt.Sprint(n.Data), "[]")
	}
	var args []string
	for _, a := range n.Args {
		args = append(args, spell(b, a))
	}
	return fmt.Sprintf("%v(%s)", n.Op, strings.Join(args, ", "))
}

// evaluate returns v for the one row x.
func evaluate(t *testing.T, b *ir.Builder, v ir.Value, x []float64, args ...[]float64) []float64 {
	t.Helper()
	program, err := b.Program(b.PerRow(v))
	if err != nil {
		t.Fatal(err)
	}
	out, err := engine.Map(t.Context(), program, &rows.Block{N: 1, Cols: len(x), Stride: len(x), F64: x}, args...)
	if err != nil {
		t.Fatal(err)
	}
	return out[0]
}

func near(got, want []float64, tolerance float64) bool {
	return slices.EqualFunc(got, want, func(g, w float64) bool { return math.Abs(g-w) <= tolerance*(1+math.Abs(w)) })
}

func between(rng *rand.Rand, n int, lo, hi float64) []float64 {
	out := make([]float64, n)
	for i := range out {
		out[i] = lo + (hi-lo)*rng.Float64()
	}
	return out
}

func TestBuilderSimplifies(t *testing.T) {
	var b ir.Builder
	x, w, c := b.Input(3), b.Arg(ir.Theta, 0, 3), b.Const
	neg := func(v ir.Value) ir.Value { return b.Map(ir.Neg, v) }
	for _, test := range []struct {
		v    ir.Value
		want string
	}{
		{b.Add(c(0), b.Mul(c(1), x)), "x"},
		{b.Mul(x, c(0)), "per_row(spread(0))"},
		{neg(b.Div(x, c(-1))), "x"},
		{b.Sub(w, neg(x)), "add(x, θ[0:3])"},
		{b.Add(neg(w), x), "sub(x, θ[0:3])"},
		{b.Map(ir.Abs, neg(x)), "abs(x)"},
		{b.Mul(x, x), "square(x)"},
		{b.Zip(ir.Pow, x, c(0.5)), "sqrt(x)"},
		{b.Zip(ir.Pow, x, c(-4)), "div(1, square(square(x)))"},
		{b.Mul(x, b.Add(c(1, 2, 3), b.Map(ir.Sqrt, c(4)))), "mul(x, 3 4 5)"},
		{b.Map(ir.Exp, b.PerRow(b.Spread(b.Slice(w, 1, 2), 5))), "per_row(spread(exp(θ[1:2])))"},
		{b.Transpose(b.Transpose(b.Concat(x, w), 2, 3), 3, 2), "concat(x, per_row(θ[0:3]))"},
		{b.Slice(b.Concat(w, x, w), 3, 6), "x"},
		{b.Sum(b.Spread(b.Sum(x), 4)), "mul(sum_axis(x), 4)"},
		{b.Linear(x, b.Zero(6)), "spread(0)"},
		{b.Outer(x, b.Zero(2)), "spread(0)"},
	} {
		if got := spell(&b, test.v); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
	if b.Mul(x, w) != b.Mul(w, x) {
		t.Error("equal products were not merged")
	}
	program, err := b.Program(b.Mul(b.Mark(c(1)), b.Map(ir.Exp, x)))
	if err != nil || len(program.Nodes) != 2 {
		t.Errorf("got %v, %v; want only the input and its exp", program, err)
	}
}

// A term is a value along with the numbers that it should have.
type term struct {
	v    ir.Value
	want []float64
}

func tabulate(v ir.Value, size int, at func(i int) float64) term {
	want := make([]float64, size)
	for i := range want {
		want[i] = at(i)
	}
	return term{v, want}
}

// grow applies one op to terms of size 1 or 4, choosing among those that the builder rewrites.
func grow(rng *rand.Rand, b *ir.Builder, f, g term) term {
	size, x, y := max(len(f.want), len(g.want)), func(i int) float64 { return f.want[i%len(f.want)] }, func(i int) float64 { return g.want[i%len(g.want)] }
	switch rng.IntN(11) {
	case 0:
		return tabulate(b.Add(f.v, g.v), size, func(i int) float64 { return x(i) + y(i) })
	case 1:
		return tabulate(b.Sub(f.v, g.v), size, func(i int) float64 { return x(i) - y(i) })
	case 2:
		return tabulate(b.Mul(f.v, g.v), size, func(i int) float64 { return x(i) * y(i) })
	case 3:
		return tabulate(b.Div(f.v, g.v), size, func(i int) float64 { return x(i) / y(i) })
	case 4:
		power := []float64{-2, 0, 0.5, 1, 3}[rng.IntN(5)]
		return tabulate(b.Zip(ir.Pow, f.v, b.Const(power)), len(f.want), func(i int) float64 { return math.Pow(x(i), power) })
	case 5:
		return tabulate(b.Map(ir.Neg, f.v), len(f.want), func(i int) float64 { return -x(i) })
	case 6:
		return tabulate(b.Map(ir.Abs, f.v), len(f.want), func(i int) float64 { return math.Abs(x(i)) })
	case 7:
		return tabulate(b.PerRow(b.Spread(f.v, 4)), 4, x)
	case 8:
		both, from, step := slices.Concat(f.want, g.want), rng.IntN(8), rng.IntN(3)
		index := ir.Table(4, func(i int) int { return (from + i*step) % len(both) })
		return tabulate(b.Gather(b.Concat(f.v, g.v), index), 4, func(i int) float64 { return both[index[i]] })
	case 9:
		return term{b.Sum(b.Spread(f.v, 4)), []float64{x(0) + x(1) + x(2) + x(3)}}
	}
	// A product of 2×2 matrices, either of which may be stored transposed.
	flipX, flipY := rng.IntN(2), rng.IntN(2)
	cell := func(at func(int) float64, flip, i, j int) float64 { return at(i*(2-flip) + j*(1+flip)) }
	return tabulate(b.MatMul(b.Spread(f.v, 4), b.Spread(g.v, 4), 2, 2, 2, flipX == 1, flipY == 1), 4, func(i int) float64 {
		return cell(x, flipX, i/2, 0)*cell(y, flipY, 0, i%2) + cell(x, flipX, i/2, 1)*cell(y, flipY, 1, i%2)
	})
}

func TestSimplifyingKeepsTheValue(t *testing.T) {
	// Near zero, rounding in an earlier step would grow without bound.
	unruly := func(x float64) bool { return x != 0 && !(math.Abs(x) > 1e-3 && math.Abs(x) < 1e3) }
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var b ir.Builder
		x, theta := between(rng, 4, -2, 2), between(rng, 5, -2, 2)
		terms := []term{{b.Input(4), x}, {b.Arg(ir.Theta, 0, 4), theta[:4]}, {b.Arg(ir.Theta, 4, 1), theta[4:]}}
		for _, data := range [][]float64{{0}, {1}, {-1}, {2, 2, 2, 2}, {0, 1, -1, 3}} {
			terms = append(terms, term{b.Const(data...), data})
		}
		for range 20 {
			next := grow(rng, &b, terms[rng.IntN(len(terms))], terms[rng.IntN(len(terms))])
			if slices.ContainsFunc(next.want, unruly) {
				continue
			}
			if got := evaluate(t, &b, next.v, x, theta); !near(got, next.want, 1e-9) {
				t.Fatalf("seed %d: %s is %v, want %v", seed, spell(&b, next.v), got, next.want)
			}
			terms = append(terms, next)
		}
	}
}

func TestTangentsMatchDifferences(t *testing.T) {
	var b ir.Builder
	x, u, w := b.Input(6), b.Arg(ir.Theta, 0, 6), b.Arg(ir.Theta, 6, 6)
	h, index := b.Mul(x, u), []int32{2, 0, 2, 1, 5, 0}
	softmax, logSum := b.Softmax(h)
	cube := &ir.Func{Name: "cube", Call: func(dst []float64, args [][]float64, _ int) error {
		for i, x := range args[0] {
			dst[i] = x * x * x
		}
		return nil
	}}
	values := []ir.Value{
		b.Gather(h, index), b.Scatter(h, index, 7), b.Concat(w, h), b.Spread(b.Sum(h), 3), softmax, logSum,
		b.Reduce(ir.SumAxis, h, 1, 2, 3), b.Reduce(ir.MaxAxis, h, 2, 3, 1), b.Linear(h, w),
		b.MatMul(u, w, 2, 3, 2, true, false), b.MatMul(h, b.Mul(x, w), 3, 2, 3, false, true), b.Custom(cube, 6, h),
	}
	for op := ir.Input; op <= ir.Mark; op++ {
		switch op.Kind() {
		case ir.Unary:
			values = append(values, b.Map(op, h))
		case ir.Binary:
			values = append(values, b.Zip(op, h, w), b.Zip(op, b.Slice(w, 0, 1), h))
		}
	}
	// The tangents themselves are differentiated too, as curvature needs.
	values = append(values, b.Tangent(b.AlongSlot(ir.Extra), values[12:]...)...)
	rng := rand.New(rand.NewPCG(1, 2))
	for _, v := range values {
		const step = 1e-6
		row, theta, along, extra := between(rng, 6, 0.5, 2), between(rng, 12, 0.5, 2), between(rng, 12, -1, 1), between(rng, 12, -1, 1)
		at := func(h float64) []float64 {
			moved := tabulate(v, len(theta), func(i int) float64 { return theta[i] + h*along[i] }).want
			return evaluate(t, &b, v, row, moved, nil, nil, extra)
		}
		above, below := at(step), at(-step)
		want := tabulate(v, len(above), func(i int) float64 { return (above[i] - below[i]) / (2 * step) }).want
		if got := evaluate(t, &b, b.Tangent(b.AlongSlot(ir.Direction), v)[0], row, theta, nil, along, extra); !near(got, want, 1e-7) {
			t.Errorf("the tangent of %s is %v, want %v", spell(&b, v), got, want)
		}
	}
}

func TestUnsumGivesARowsShare(t *testing.T) {
	var b ir.Builder
	x := b.Input(2)
	total := b.Concat(b.Mul(b.SumRows(x), b.Const(10)), b.Outer(x, b.Map(ir.Square, x)))
	if got, want := evaluate(t, &b, b.Unsum(total), []float64{2, 3}), []float64{20, 30, 8, 18, 12, 27}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestARowCannotDependOnOtherRows(t *testing.T) {
	var b ir.Builder
	x := b.Input(2)
	if _, err := b.Program(b.Sub(x, b.SumRows(x))); !errors.Is(err, ir.ErrMixesRows) {
		t.Errorf("got %v, want %v", err, ir.ErrMixesRows)
	}
}

func TestDecodingRefusesAFaultyProgram(t *testing.T) {
	for node, want := range map[string]string{
		`{"op":"erf","args":[0],"size":2}`:                     "unknown op",
		`{"op":"exp","args":[1],"size":2}`:                     "before it is computed",
		`{"op":"exp","args":[0],"size":3}`:                     "does not fit",
		`{"op":"add","args":[0],"size":2}`:                     "1 arguments, not 2",
		`{"op":"sum_axis","args":[0],"size":1,"dims":[1,3,1]}`: "does not fit",
		`{"op":"input","size":2}`:                              "unexpected input",
	} {
		err := json.Unmarshal([]byte(`{"nodes":[{"op":"input","size":2},`+node+`],"outputs":[1]}`), new(ir.Program))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", node, err, want)
		}
	}
}
