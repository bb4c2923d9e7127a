package trace_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace/tracetest"
)

var must = G.Must

// An expr is a function in Gorgonia's ops alone. Its x has 12 columns, and p declares a parameter.
type expr func(x *G.Node, p func(shape ...int) *G.Node) *G.Node

type params = func(shape ...int) *G.Node

const width = 12

func shaped(x *G.Node, shape ...int) *G.Node { return must(G.Reshape(x, shape)) }
func number(c float64) *G.Node               { return G.NewConstant(c) }
func rowsOf(x *G.Node) int                   { return x.Shape()[0] }
func above(x *G.Node) *G.Node                { return must(G.Add(must(G.Square(x)), number(0.5))) }

// hidden depends on parameters, so that a gradient must pass whatever is made of it.
func hidden(x *G.Node, p params) *G.Node { return must(G.Mul(x, p(width, width))) }

func indices(at ...int) *G.Node { return G.NewConstant(tensor.New(tensor.WithBacking(at))) }

// model builds e with a squared loss against one-hot targets, so each output gets another gradient.
func (e expr) model(t *testing.T, rows int) tracetest.Model {
	t.Helper()
	outputs := len(e.byDo(t, tracetest.Random(2*width, 0), nil))
	if outputs%2 != 0 {
		t.Fatal("the result has no row axis")
	}
	spec := tracetest.Spec(func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		count := 0
		y := e(x, func(shape ...int) *G.Node {
			count++
			return s.Weight(fmt.Sprint("p", count), graph.Normal(1), shape...)
		})
		return G.Reshape(y, []int{rowsOf(x), s.Outputs()})
	}, width, outputs/2)
	spec.Check = rows > 1
	return tracetest.Build(t, spec, tracetest.Rows(rows, width, spec.Classes))
}

// byDo evaluates e by each op's own Do, on copies. With no theta it only takes the size.
func (e expr) byDo(t *testing.T, x, theta []float64) []float64 {
	t.Helper()
	g := tracetest.NewPlain(t)
	rest := theta
	y := e(g.Input(x, len(x)/width, width), func(shape ...int) *G.Node {
		data := make([]float64, max(1, tensor.ProdInts(shape)))
		rest = rest[copy(data, rest):]
		return g.Input(data, shape...)
	})
	if theta == nil {
		return make([]float64, y.DataSize())
	}
	return g.Eval(y)
}

func (e expr) check(t *testing.T) {
	t.Helper()
	for _, rows := range []int{1, 19} {
		m := e.model(t, rows)
		m.CheckGradient()
		if theta := tracetest.Random(len(m.Start), 6); rows > 1 {
			tracetest.Near(t, "scores", m.Map(m.Scores, theta), e.byDo(t, tracetest.Rows(rows, width, 0).F64, theta), 1e-12)
		}
	}
}

type (
	unary  = func(*G.Node) (*G.Node, error)
	binary = func(a, b *G.Node) (*G.Node, error)
)

func onPositive(f unary) unary { return func(x *G.Node) (*G.Node, error) { return f(above(x)) } }

func compare(f func(a, b *G.Node, same bool) (*G.Node, error)) binary {
	return func(a, b *G.Node) (*G.Node, error) { return G.HadamardProd(a, must(f(a, b, true))) }
}

func times(f unary) unary {
	return func(x *G.Node) (*G.Node, error) { return G.HadamardProd(x, must(f(x))) }
}

var unaries = []struct {
	name string
	f    unary
}{
	{"Abs", G.Abs}, {"Sin", G.Sin}, {"Cos", G.Cos}, {"Neg", G.Neg}, {"Square", G.Square}, {"Tanh", G.Tanh}, {"Sigmoid", G.Sigmoid},
	{"Softplus", G.Softplus}, {"Rectify", G.Rectify}, {"Mish", G.Mish}, {"Log", onPositive(G.Log)}, {"Log2", onPositive(G.Log2)},
	{"Sqrt", onPositive(G.Sqrt)}, {"Inverse", onPositive(G.Inverse)}, {"InverseSqrt", onPositive(G.InverseSqrt)}, {"Log1p", onPositive(G.Log1p)},
	{"LeakyRelu", func(x *G.Node) (*G.Node, error) { return G.LeakyRelu(x, 0.1) }},
	// The rest grow or jump, and stay out of random graphs.
	{"Exp", G.Exp}, {"Expm1", G.Expm1}, {"Cube", G.Cube}, {"Sign", times(G.Sign)}, {"Ceil", times(G.Ceil)}, {"Floor", times(G.Floor)},
}

var binaries = []struct {
	name string
	f    binary
}{
	{"Add", G.Add}, {"Sub", G.Sub}, {"HadamardProd", G.HadamardProd},
	{"HadamardDiv", func(a, b *G.Node) (*G.Node, error) { return G.HadamardDiv(a, above(b)) }},
	{"Pow", func(a, b *G.Node) (*G.Node, error) { return G.Pow(above(a), must(G.Sin(b))) }},
	{"Lt", compare(G.Lt)}, {"Gt", compare(G.Gt)}, {"Lte", compare(G.Lte)}, {"Gte", compare(G.Gte)}, {"Ne", compare(G.Ne)}, {"Eq", compare(G.Eq)},
}

func TestElementwiseOps(t *testing.T) {
	for _, c := range unaries {
		t.Run(c.name, expr(func(x *G.Node, p params) *G.Node { return must(c.f(hidden(x, p))) }).check)
	}
	for _, c := range binaries {
		t.Run(c.name, expr(func(x *G.Node, p params) *G.Node {
			return must(G.Add(x, must(c.f(hidden(x, p), hidden(x, p)))))
		}).check)
		t.Run(c.name+" scalar", expr(func(x *G.Node, p params) *G.Node {
			return must(G.Add(must(c.f(p(), hidden(x, p))), must(c.f(hidden(x, p), p()))))
		}).check)
	}
}

func cube(x *G.Node, p params) *G.Node { return shaped(hidden(x, p), rowsOf(x), 3, 4) }
func image(x *G.Node, p params) *G.Node {
	return shaped(must(G.Mul(x, p(width, 40))), rowsOf(x), 2, 4, 5)
}

var shapeOps = map[string]expr{
	"MaxBetween":             func(x *G.Node, p params) *G.Node { return must(G.MaxBetween(hidden(x, p), hidden(x, p))) },
	"MinBetween":             func(x *G.Node, p params) *G.Node { return must(G.MinBetween(hidden(x, p), x)) },
	"Pow of a negative base": func(x *G.Node, p params) *G.Node { return must(G.Pow(hidden(x, p), number(3))) },
	"matrix by vector":       func(x *G.Node, p params) *G.Node { return must(G.Mul(hidden(x, p), p(width))) },
	"vector by matrix":       func(x *G.Node, p params) *G.Node { return must(G.Mul(p(width), must(G.Transpose(hidden(x, p))))) },
	"dot":                    func(x *G.Node, p params) *G.Node { return must(G.Mul(x, must(G.Mul(p(3), p(3))))) },
	"OuterProd of parameters": func(x *G.Node, p params) *G.Node {
		return must(G.Mul(x, must(G.OuterProd(p(width), p(3)))))
	},
	"OuterProd of rows": func(x *G.Node, p params) *G.Node { return must(G.OuterProd(must(G.Mul(x, p(width))), p(3))) },
	"low rank":          func(x *G.Node, p params) *G.Node { return must(G.Mul(x, must(G.Mul(p(width, 2), p(2, 3))))) },
	"rows as columns": func(x *G.Node, p params) *G.Node {
		h := must(G.BroadcastAdd(must(G.Mul(p(5, width), must(G.Transpose(hidden(x, p))))), p(5, 1), nil, []byte{1}))
		return must(G.Transpose(must(G.Mul(p(3, 5), must(G.Tanh(h))))))
	},
	"broadcast of a vector": func(x *G.Node, p params) *G.Node {
		return must(G.BroadcastHadamardProd(p(width), hidden(x, p), []byte{0}, nil))
	},
	"broadcast of a column": func(x *G.Node, p params) *G.Node {
		return must(G.BroadcastSub(hidden(x, p), must(G.Mul(x, p(width))), nil, []byte{1}))
	},
	"broadcast both ways": func(x *G.Node, p params) *G.Node {
		return must(G.BroadcastAdd(must(G.Mul(x, p(width, 1))), p(1, 3), []byte{1}, []byte{0}))
	},
	"broadcast in three axes": func(x *G.Node, p params) *G.Node {
		return must(G.BroadcastHadamardProd(cube(x, p), p(1, 3, 1), nil, []byte{0, 2}))
	},
	"Sum":             func(x *G.Node, p params) *G.Node { return must(G.Sum(cube(x, p), 1)) },
	"Sum of two axes": func(x *G.Node, p params) *G.Node { return must(G.Sum(cube(x, p), 1, 2)) },
	"Mean":            func(x *G.Node, p params) *G.Node { return must(G.Mean(cube(x, p), 2)) },
	"Max":             func(x *G.Node, p params) *G.Node { return must(G.Max(cube(x, p), 1)) },
	"Norm":            func(x *G.Node, p params) *G.Node { return must(G.Norm(above(hidden(x, p)), 1, 3)) },
	"Mean of a parameter": func(x *G.Node, p params) *G.Node {
		return must(G.Mul(x, must(G.Mean(must(G.Square(p(2, 3)))))))
	},
	"SoftMax":    func(x *G.Node, p params) *G.Node { return must(G.SoftMax(hidden(x, p))) },
	"LogSoftMax": func(x *G.Node, p params) *G.Node { return must(G.LogSoftMax(hidden(x, p), 1)) },
	"Slice":      func(x *G.Node, p params) *G.Node { return must(G.Slice(hidden(x, p), nil, G.S(2, 8, 2))) },
	"Slice of one": func(x *G.Node, p params) *G.Node {
		return must(G.Mul(must(G.Slice(hidden(x, p), nil, G.S(3))), must(G.Slice(p(4), G.S(1)))))
	},
	"Concat": func(x *G.Node, p params) *G.Node {
		return must(G.Concat(1, x, must(G.Mul(x, p(width, 1))), hidden(x, p)))
	},
	"Concat of the last axis": func(x *G.Node, p params) *G.Node { return must(G.Concat(2, cube(x, p), cube(x, p))) },
	"a column of ones": func(x *G.Node, p params) *G.Node {
		return must(G.Mul(must(G.Concat(1, x, G.NewConstant(tensor.Ones(G.Float64, rowsOf(x), 1)))), p(width+1, 2)))
	},
	"Transpose": func(x *G.Node, p params) *G.Node { return must(G.Transpose(cube(x, p), 0, 2, 1)) },
	"folded after the rows": func(x *G.Node, p params) *G.Node {
		h := must(G.Mul(shaped(hidden(x, p), 3*rowsOf(x), 4), p(4, 2)))
		return must(G.BroadcastAdd(h, p(1, 2), nil, []byte{0}))
	},
	"folded before the rows": func(x *G.Node, p params) *G.Node {
		h := must(G.Mul(shaped(must(G.Transpose(cube(x, p), 1, 0, 2)), 3*rowsOf(x), 4), p(4, 2)))
		return must(G.Transpose(shaped(h, 3, rowsOf(x), 2), 1, 0, 2))
	},
	"BatchedMatMul": func(x *G.Node, p params) *G.Node {
		return must(G.BatchedMatMul(cube(x, p), shaped(hidden(x, p), rowsOf(x), 4, 3)))
	},
	"BatchedMatMul transposed": func(x *G.Node, p params) *G.Node {
		return must(G.BatchedMatMul(cube(x, p), cube(x, p), true, false))
	},
	"BatchedMatMul by groups": func(x *G.Node, p params) *G.Node {
		return must(G.Transpose(must(G.BatchedMatMul(must(G.Transpose(cube(x, p), 1, 0, 2)), p(3, 4, 2))), 1, 0, 2))
	},
	"Tensordot": func(x *G.Node, p params) *G.Node {
		return must(G.Tensordot([]int{1}, []int{2}, cube(x, p), p(2, 5, 3)))
	},
	"ByIndices":  func(x *G.Node, p params) *G.Node { return must(G.ByIndices(hidden(x, p), indices(4, 0, 4), 1)) },
	"Upsample2D": func(x *G.Node, p params) *G.Node { return must(G.Upsample2D(image(x, p), 2)) },
	"MaxPool2D": func(x *G.Node, p params) *G.Node {
		return must(G.MaxPool2D(image(x, p), []int{2, 3}, []int{1, 1}, []int{2, 1}))
	},
	"GlobalAverage": func(x *G.Node, p params) *G.Node { return must(G.GlobalAveragePool2D(image(x, p))) },
	"Conv2d": func(x *G.Node, p params) *G.Node {
		return must(G.Conv2d(image(x, p), p(3, 2, 2, 3), []int{2, 3}, []int{0, 1}, []int{1, 2}, []int{2, 1}))
	},
}

func TestShapeOps(t *testing.T) {
	for name, e := range shapeOps {
		t.Run(name, e.check)
	}
}

func TestRandomGraphs(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), expr(func(x *G.Node, p params) *G.Node {
			rng, cols := rand.New(rand.NewPCG(seed, 0)), 2+int(seed%4)
			pool := G.Nodes{must(G.Mul(x, p(width, cols))), must(G.Slice(x, nil, G.S(1, 1+cols)))}
			for range 8 {
				a, b := pool[len(pool)-1], pool[rng.IntN(len(pool))]
				switch rng.IntN(7) {
				case 0, 1:
					a = must(unaries[rng.IntN(17)].f(a))
				case 2, 3:
					a = must(binaries[rng.IntN(5)].f(a, b))
				case 4:
					a = must(G.Mul(must(G.Concat(1, a, b)), p(2*cols, cols)))
				case 5:
					a = must(G.BroadcastAdd(a, must(G.Mean(b, 1)), nil, []byte{1}))
				default:
					a = must(G.BroadcastHadamardProd(a, must(G.Cos(p(1, cols))), nil, []byte{0}))
				}
				pool = append(pool, a)
			}
			return must(G.ReduceAdd(slices.Delete(pool, 1, len(pool)-2)))
		}).check)
	}
}
