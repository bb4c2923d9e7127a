package trace

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// A nativeOp is a node's op as Gorgonia keeps it. Its types are not exported,
// and String leaves attributes out, so they are read by reflection.
type nativeOp struct {
	node   *G.Node
	kind   string // the type's name, or "" for a type from another package
	fields reflect.Value
}

var gorgoniaPath = reflect.TypeFor[G.Node]().PkgPath()

func inspect(n *G.Node) nativeOp {
	o := nativeOp{node: n, fields: reflect.Indirect(reflect.ValueOf(n.Op()))}
	if n.Op() != nil && o.fields.Type().PkgPath() == gorgoniaPath {
		o.kind = o.fields.Type().Name()
	}
	return o
}

func (o nativeOp) int(field string) int   { return int(o.fields.FieldByName(field).Int()) }
func (o nativeOp) flag(field string) bool { return o.fields.FieldByName(field).Bool() }

func (o nativeOp) ints(field string) []int {
	list := o.fields.FieldByName(field)
	out := make([]int, list.Len())
	for i := range out {
		out[i] = int(list.Index(i).Int())
	}
	return out
}

// symbol returns the operator of an elementwise op.
func (o nativeOp) symbol() string {
	if o.kind != "elemUnaryOp" && o.kind != "elemBinOp" {
		return ""
	}
	symbol, _, _ := strings.Cut(o.node.Op().String(), " ")
	return symbol
}

// callers names the functions that make an op, where its String does not.
var callers = map[string]string{
	"sumOp": "Sum or Mean", "sizeOp": "SizeOf or Mean", "linAlgBinOp": "Mul", "sliceOp": "Slice", "transposeOp": "Transpose",
	"repeatOp": "Broadcast", "softmaxOp": "SoftMax", "dropoutOp": "Dropout", "BatchNormOp": "BatchNorm", "GroupNormOp": "GroupNorm",
	"avgPoolOp": "AveragePool", "randomOp": "RandomNode", "dtConvOp": "ConvType",
}

func (o nativeOp) name() string {
	if caller, ok := callers[o.kind]; ok {
		return fmt.Sprintf("%s (%v)", caller, o.node.Op())
	}
	if symbol := o.symbol(); symbol != "" {
		return symbol
	}
	return o.node.Op().String()
}

var unaries = map[string]ir.Op{
	"abs": ir.Abs, "sign": ir.Sign, "ceil": ir.Ceil, "floor": ir.Floor, "sin": ir.Sin, "cos": ir.Cos, "exp": ir.Exp, "ln": ir.Log, "neg": ir.Neg,
	"square": ir.Square, "sqrt": ir.Sqrt, "tanh": ir.Tanh, "sigmoid": ir.Sigmoid, "log1p": ir.Log1p, "expm1": ir.Expm1, "softplus": ir.Softplus,
}

var binaries = map[string]ir.Op{
	"+": ir.Add, "-": ir.Sub, "⊙": ir.Mul, "÷": ir.Div, "^": ir.Pow,
	"<": ir.Less, ">": ir.Less, "<=": ir.LessEq, ">=": ir.LessEq, "==": ir.Equal, "!=": ir.NotEqual,
}

// sound reports whether the op needs a gradient, and Gorgonia's own is right on these arguments.
func (o nativeOp) sound(args G.Nodes) bool {
	if !slices.ContainsFunc(args, varies) {
		return false
	}
	switch o.symbol() {
	case "abs", "sin", "cos", "exp", "neg", "square", "sqrt", "inv", "cube", "tanh", "expm1", "softplus":
		return true
	case "ln", "log1p":
		return stableLog(unaries[o.symbol()], args[0]) == nil
	case "+", "-", "⊙", "÷":
		a, b := Shape(args[0]), Shape(args[1])
		return (len(a) == 0 || len(b) == 0 || slices.Equal(a, b)) && (o.symbol() != "-" || argOf(ir.Sigmoid, args[1]) == nil)
	}
	return o.kind == "transposeOp" || o.kind == "linAlgBinOp" && len(Shape(args[0])) == 2 && len(Shape(args[1])) == 2
}

// restate returns the op's elements, in their order, but perhaps under another shape.
func (o nativeOp) restate(g *G.ExprGraph, args G.Nodes) *G.Node {
	if o.kind == "constantScalar" || o.kind == "constantTensor" {
		return restateConstant(g, o.node)
	}
	if len(args) == 0 {
		Failf("op %s is not supported: a model gives the same scores each time", o.name())
	}
	x, last, shape := args[0], args[len(args)-1], Shape(o.node)
	switch o.kind {
	case "elemUnaryOp":
		return o.unary(x)
	case "elemBinOp":
		if strings.HasPrefix(o.symbol(), ">") {
			x, last = last, x
		}
		return zipAs(binaries[o.symbol()], shape, x, last)
	case "minBetween":
		return zipAs(ir.Min, shape, x, last)
	case "maxBetween":
		return zipAs(ir.Max, shape, x, last)
	case "linAlgBinOp":
		if patches := o.patches(); patches != nil {
			down, across := inspect(patches).spans()
			return transpose(Conv(x, last, down, across), []int{0, 2, 3, 1})
		}
		return o.product(x, last)
	case "tensordotOp":
		return tensordot(x, last, o.ints("aAxes"), o.ints("bAxes"))
	case "sumOp":
		return Reduce(ir.SumAxis, x, o.ints("along")...)
	case "maxOp":
		return Reduce(ir.MaxAxis, x, o.ints("along")...)
	case "softmaxOp":
		axis := (o.int("axis") + len(shape)) % len(shape)
		if o.flag("isLog") {
			return Normalize(LogSoftmax, x, axis)
		}
		return Normalize(Softmax, x, axis)
	case "dropoutOp":
		return Dropout(x, o.fields.FieldByName("probability").Float())
	case "sizeOp":
		return sizeOf(g, o.int("val"))
	case "repeatOp":
		return repeat(x, o.int("along"), shape)
	case "reshapeOp", "Iop":
		return x
	case "dtConvOp":
		if t := o.node.Dtype(); t == G.Float64 || t == G.Float32 {
			return x
		}
	case "transposeOp":
		return transpose(x, o.ints("pattern"))
	case "concatOp":
		return Concat(o.int("axis"), args...)
	case "sliceOp":
		return o.slice(x)
	case "byIndicesOp":
		return o.byIndices(x, last)
	case "im2colOp":
		return o.im2col(x)
	case "maxPoolOp":
		down, across := o.spans()
		return MaxPool(x, down, across)
	case "upsampleOp":
		return repeat(repeat(x, 2, []int{shape[0], shape[1], shape[2], Shape(x)[3]}), 3, shape)
	case "globalAveragePoolOp":
		return Zip(ir.Div, Reduce(ir.SumAxis, x, 2, 3), sizeOf(g, total(Shape(x)[2:])))
	}
	Failf("op %s is not supported; write it with other ops, or as an op of your own", o.name())
	return nil
}

func restateConstant(g *G.ExprGraph, n *G.Node) *G.Node {
	v := n.Value()
	if t, ok := v.(tensor.Tensor); ok {
		v = tensor.Materialize(t)
	}
	data, _ := Floats(v.Data())
	return Const(g, data, Shape(n)...)
}

// Floats converts the Data of a tensor or a scalar, unless it holds neither real numbers nor booleans.
func Floats(data any) (values []float64, ok bool) {
	if values, ok = data.([]float64); ok {
		return slices.Clone(values), true
	}
	list := reflect.ValueOf(data)
	if list.Kind() != reflect.Slice {
		list = reflect.Append(reflect.Zero(reflect.SliceOf(list.Type())), list)
	}
	values = make([]float64, list.Len())
	for i := range values {
		switch item := list.Index(i); {
		case item.CanConvert(reflect.TypeFor[float64]()):
			values[i] = item.Convert(reflect.TypeFor[float64]()).Float()
		case item.Kind() != reflect.Bool:
			return nil, false
		case item.Bool():
			values[i] = 1
		}
	}
	return values, true
}

func (o nativeOp) unary(x *G.Node) *G.Node {
	switch o.symbol() {
	case "log2":
		return Zip(ir.Div, Map(ir.Log, x), Number(x, math.Ln2))
	case "inv":
		return Zip(ir.Div, Number(x, 1), x)
	case "invSqrt":
		return Zip(ir.Div, Number(x, 1), Map(ir.Sqrt, x))
	case "cube":
		return Zip(ir.Pow, x, Number(x, 3))
	}
	return Map(unaries[o.symbol()], x)
}

// zipAs pairs elements in their order, as Gorgonia does for shapes (n) and (n, 1).
func zipAs(kind ir.Op, shape []int, a, b *G.Node) *G.Node {
	fit := func(x *G.Node) *G.Node {
		if len(Shape(x)) == 0 {
			return x
		}
		return Reshape(x, shape...)
	}
	return Zip(kind, fit(a), fit(b))
}

func (o nativeOp) product(a, b *G.Node) *G.Node {
	sa, sb, transA := Shape(a), Shape(b), o.flag("transA")
	switch text := o.node.Op().String(); {
	case strings.Contains(text, "⊗"):
		return MatMul(Reshape(a, total(sa), 1), Reshape(b, 1, total(sb)), false, false)
	case strings.Contains(text, "⋅"):
		return MatMul(Reshape(a, 1, total(sa)), Reshape(b, total(sb), 1), false, false)
	case strings.HasSuffix(text, "b"):
		return MatMul(a, Reshape(b, total(sb), 1), transA, false)
	}
	return MatMul(a, b, transA, o.flag("transB"))
}

func sizeOf(g *G.ExprGraph, size int) *G.Node {
	return op{name: "size", lower: func(l *lowering, o *op, _ []value) value {
		if size%l.rows == 0 {
			failRows(o.name, "uses the row count")
		}
		return value{v: l.Const(float64(size))}
	}}.in(g)
}

// repeat stretches x along an axis to the given shape, each element several times in a row.
func repeat(x *G.Node, axis int, shape []int) *G.Node {
	from, times := slices.Clone(shape), total(shape)/total(Shape(x))
	from[axis] /= times
	x = Reshape(x, from...)
	if from[axis] == 1 {
		return broadcast(x, shape)
	}
	return Take(x, axis, ir.Table(shape[axis], func(i int) int { return i / times }))
}

// span returns what a slice op picks from an axis of the given length.
func (o nativeOp) span(length int) (start, end, step int) {
	s, _ := o.fields.FieldByName("Slice").Interface().(tensor.Slice)
	if s == nil {
		return 0, length, 1
	}
	return s.Start(), min(s.End(), length), max(s.Step(), 1)
}

func (o nativeOp) slice(x *G.Node) *G.Node {
	axis, from := o.int("along"), Shape(x)
	start, end, step := o.span(from[axis])
	count := (end - start + step - 1) / step
	if count < 1 || total(from)/from[axis]*count != total(Shape(o.node)) {
		Failf("op %s has %d elements along its axis, and Gorgonia miscounts them; use graph.Columns or ByIndices", o.name(), count)
	}
	return Take(x, axis, ir.Table(count, func(i int) int { return start + i*step }))
}

func (o nativeOp) byIndices(x, indices *G.Node) *G.Node {
	list := own(indices)
	if list.data == nil {
		Failf("op %s needs constant indices", o.name())
	}
	axis := o.int("axis")
	return Take(x, axis, ir.Table(len(list.data), func(i int) int {
		if at := list.data[i]; at < 0 || at >= float64(Shape(x)[axis]) {
			Failf("op %s: index %v is outside shape %v", o.name(), at, Shape(x))
		}
		return int(list.data[i])
	}))
}
