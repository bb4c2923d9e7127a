package ir

import (
	"fmt"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

// An Op is a kind of step. Saved models hold the names, so the numbers may change.
type Op uint8

// Matrices are row-major. The arguments of a binary op have one size, or one of them has size 1.
const (
	Input  Op = iota // the row x
	Target           // the row's class number or target; of several, number Dims[0] from 1
	Weight           // the row's weight
	Offset           // the row's offset
	Draw             // a number in [0, 1) that is spread evenly over any run of rows
	Arg              // numbers from slot Dims[0], starting at Dims[1]
	Const            // Data

	Neg
	Abs
	Sign
	Ceil
	Floor
	Square
	Sqrt
	Exp
	Expm1
	Log
	Log1p
	Sigmoid
	Softplus
	Tanh
	Sin
	Cos

	Add
	Sub
	Mul
	Div
	Max
	Min
	Pow
	Less // this and the next three give 1 or 0
	LessEq
	Equal
	NotEqual
	Mask // a where b is not 0, else exactly 0

	Spread  // one number, Size times
	PerRow  // a Shared value, for each row
	Gather  // out[i] = a[Index[i]]
	Scatter // out[Index[i]] += a[i]
	Concat  // arguments of one class, end to end; Total and Shared may mix
	SumAxis // a has shape Dims; its middle axis is summed
	MaxAxis // likewise, its maximum
	MatMul  // (n×k)·(k×m) with Dims n, k, m; Trans says which side is stored transposed. Only a may be a Row value, with n = 1.

	// Index holds the Window of these and of ConvSum.
	Conv        // the image a under the filters b, which are no Row value
	ConvBack    // Conv's gradient for its image, from that for its result, a, and the filters b
	ConvFilters // Conv's gradient for its filters, from the image a and the gradient b for its result
	MaxPool     // the largest of a in each place of the window
	PoolPick    // b where MaxPool finds the largest of a, averaged over ties
	PoolBack    // MaxPool's gradient for a, from that for its result, b

	SumRows // Σ a
	MaxRows // max a
	Outer   // Σ a·bᵀ
	Gram    // Σ b[k]·a·aᵀ for each k
	QR      // the triangle R with RᵀR = Σ a·aᵀ
	Moments // sums by group about the groups' centres; Dims are groups, columns and Seconds
	ConvSum // Σ ConvFilters
	Top     // the largest number in any row

	Drop // a with a share Data[0] of its numbers zeroed, and the rest scaled up; the seed b and Dims[0] choose them

	Custom // Func
	Mark   // a itself, kept apart from simplification until the program is built
	opCount
)

// A Kind groups ops that are checked and run alike.
type Kind uint8

// The kinds of op.
const (
	Other Kind = iota
	Leaf
	Unary
	Binary
	OverRows
)

type rule struct {
	name   string
	kind   Kind
	unary  kernel.Unary
	binary kernel.Binary
	// slope is the derivative of y = op(a), or nil where that is zero.
	slope func(b *Builder, a, y Value) Value
}

var rules [opCount]rule

func init() {
	unary := func(name string, k kernel.Unary, slope func(b *Builder, a, y Value) Value) rule {
		return rule{name: name, kind: Unary, unary: k, slope: slope}
	}
	binary := func(name string, k kernel.Binary) rule { return rule{name: name, kind: Binary, binary: k} }
	rules = [opCount]rule{
		Input:  {name: "input", kind: Leaf},
		Target: {name: "target", kind: Leaf},
		Weight: {name: "weight", kind: Leaf},
		Offset: {name: "offset", kind: Leaf},
		Draw:   {name: "draw", kind: Leaf},
		Arg:    {name: "arg", kind: Leaf},
		Const:  {name: "const", kind: Leaf},

		Neg:      unary("neg", kernel.Neg, func(b *Builder, _, _ Value) Value { return b.Const(-1) }),
		Abs:      unary("abs", kernel.Abs, func(b *Builder, a, _ Value) Value { return b.Map(Sign, a) }),
		Sign:     unary("sign", kernel.Sign, nil),
		Ceil:     unary("ceil", kernel.Ceil, nil),
		Floor:    unary("floor", kernel.Floor, nil),
		Square:   unary("square", kernel.Square, func(b *Builder, a, _ Value) Value { return b.Add(a, a) }),
		Sqrt:     unary("sqrt", kernel.Sqrt, func(b *Builder, _, y Value) Value { return b.Div(b.Const(0.5), y) }),
		Exp:      unary("exp", kernel.Exp, func(_ *Builder, _, y Value) Value { return y }),
		Expm1:    unary("expm1", kernel.Expm1, func(b *Builder, a, _ Value) Value { return b.Map(Exp, a) }),
		Log:      unary("log", kernel.Log, func(b *Builder, a, _ Value) Value { return b.Div(b.Const(1), a) }),
		Log1p:    unary("log1p", kernel.Log1p, func(b *Builder, a, _ Value) Value { return b.Div(b.Const(1), b.Add(a, b.Const(1))) }),
		Sigmoid:  unary("sigmoid", kernel.Sigmoid, func(b *Builder, a, y Value) Value { return b.Mul(y, b.Map(Sigmoid, b.Map(Neg, a))) }),
		Softplus: unary("softplus", kernel.Softplus, func(b *Builder, a, _ Value) Value { return b.Map(Sigmoid, a) }),
		Tanh:     unary("tanh", kernel.Tanh, func(b *Builder, _, y Value) Value { return b.Sub(b.Const(1), b.Map(Square, y)) }),
		Sin:      unary("sin", kernel.Sin, func(b *Builder, a, _ Value) Value { return b.Map(Cos, a) }),
		Cos:      unary("cos", kernel.Cos, func(b *Builder, a, _ Value) Value { return b.Map(Neg, b.Map(Sin, a)) }),

		Add:      binary("add", kernel.Add),
		Sub:      binary("sub", kernel.Sub),
		Mul:      binary("mul", kernel.Mul),
		Div:      binary("div", kernel.Div),
		Max:      binary("max", kernel.Max),
		Min:      binary("min", kernel.Min),
		Pow:      binary("pow", kernel.Pow),
		Less:     binary("less", kernel.Less),
		LessEq:   binary("less_eq", kernel.LessEq),
		Equal:    binary("equal", kernel.Equal),
		NotEqual: binary("not_equal", kernel.NotEqual),
		Mask:     binary("mask", kernel.Mask),

		Spread:  {name: "spread"},
		PerRow:  {name: "per_row"},
		Gather:  {name: "gather"},
		Scatter: {name: "scatter"},
		Concat:  {name: "concat"},
		SumAxis: {name: "sum_axis", binary: kernel.Add},
		MaxAxis: {name: "max_axis", binary: kernel.Max},
		MatMul:  {name: "matmul"},

		Conv:        {name: "conv"},
		ConvBack:    {name: "conv_back"},
		ConvFilters: {name: "conv_filters"},
		MaxPool:     {name: "max_pool"},
		PoolPick:    {name: "pool_pick"},
		PoolBack:    {name: "pool_back"},

		SumRows: {name: "sum_rows", kind: OverRows, binary: kernel.Add},
		MaxRows: {name: "max_rows", kind: OverRows, binary: kernel.Max},
		Outer:   {name: "outer", kind: OverRows, binary: kernel.Add},
		Gram:    {name: "gram", kind: OverRows, binary: kernel.Add},
		QR:      {name: "qr", kind: OverRows},
		Moments: {name: "moments", kind: OverRows, binary: kernel.Add},
		ConvSum: {name: "conv_sum", kind: OverRows, binary: kernel.Add},
		Top:     {name: "top", kind: OverRows, binary: kernel.Max},

		Drop:   {name: "drop"},
		Custom: {name: "custom"},
		Mark:   {name: "mark"},
	}
}

func (op Op) String() string { return rules[op].name }

// Kind returns the op's group.
func (op Op) Kind() Kind { return rules[op].kind }

// Unary returns the kernel of a unary op.
func (op Op) Unary() kernel.Unary { return rules[op].unary }

// Binary returns the kernel of a binary op, or the one that a reduction folds with.
func (op Op) Binary() kernel.Binary { return rules[op].binary }

// MarshalText returns the op's name.
func (op Op) MarshalText() ([]byte, error) { return []byte(op.String()), nil }

// UnmarshalText looks a name up.
func (op *Op) UnmarshalText(name []byte) error {
	for o := range opCount {
		if o.String() == string(name) {
			*op = o
			return nil
		}
	}
	return fmt.Errorf("unknown op %.40q", name)
}
