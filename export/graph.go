package export

import (
	"encoding/binary"
	"errors"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

// maxBytes is the size of the largest protocol buffer, and so of the largest ONNX file, that a reader takes.
const maxBytes = 1<<31 - 1

var errTooLarge = errors.New("the graph is above ONNX's limit of 2 GB; fit a model with fewer parameters or levels, or serve it from Go")

// The fields of a GraphProto.
const (
	nodeField        = 1
	initializerField = 5
	inputField       = 11
	outputField      = 12
)

// A graph is a GraphProto in the making. Tensors go by their names.
type graph struct {
	proto message
	count int
	rows  string // the number of rows, as a vector of one
	limit int    // of the bytes in proto
	err   error  // why the graph has stopped growing
}

func (g *graph) add(field protowire.Number, m message) {
	if g.err == nil && len(m) > g.limit-len(g.proto) {
		g.err = errTooLarge
	}
	if g.err == nil {
		g.proto = g.proto.bytes(field, m)
	}
}

func (g *graph) fresh() string {
	g.count++
	return "t" + strconv.Itoa(g.count)
}

func (g *graph) input(name string, of element, dims ...int) string {
	g.add(inputField, valueInfoProto(name, of, dims...))
	if g.rows == "" {
		g.rows = g.opWith("Shape", []string{name}, intAttribute("end", 1))
	}
	return name
}

func (g *graph) output(name, tensor string, of element, dims ...int) {
	g.add(nodeField, nodeProto("Identity", []string{tensor}, name, nil))
	g.add(outputField, valueInfoProto(name, of, dims...))
}

func (g *graph) op(op string, inputs ...string) string { return g.opWith(op, inputs) }

func (g *graph) opWith(op string, inputs []string, attributes ...message) string {
	name := g.fresh()
	g.add(nodeField, nodeProto(op, inputs, name, attributes))
	return name
}

// matrix is a constant with the given number of rows.
func (g *graph) matrix(rows int, values []float64) string {
	raw := make([]byte, 0, 8*len(values))
	for _, v := range values {
		raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(v))
	}
	name := g.fresh()
	g.add(initializerField, tensorProto(name, doubleType, rows, len(values)/rows).bytes(9, raw))
	return name
}

// numbers is a constant that broadcasts over the rows.
func (g *graph) numbers(values ...float64) string {
	name := g.matrix(1, values)
	// onnxruntime drops the addition of a lone constant that is 0 in float32, and
	// a product with one that is 1 there. It cannot if the constant is expanded.
	if v, rounded := values[0], float64(float32(values[0])); len(values) == 1 && v != rounded && (rounded == 0 || rounded == 1) {
		return g.perRow(name, 1)
	}
	return name
}

func (g *graph) ints(values ...int) string {
	raw := make([]byte, 0, 8*len(values))
	for _, v := range values {
		raw = binary.LittleEndian.AppendUint64(raw, uint64(v))
	}
	name := g.fresh()
	g.add(initializerField, tensorProto(name, int64Type, len(values)).bytes(9, raw))
	return name
}

func (g *graph) texts(values []string) string {
	name := g.fresh()
	g.add(initializerField, tensorProto(name, stringType, len(values)).strings(6, values...))
	return name
}

// perRow broadcasts a tensor to size values for each row.
func (g *graph) perRow(tensor string, size int) string {
	return g.op("Expand", tensor, g.opWith("Concat", []string{g.rows, g.ints(size)}, intAttribute("axis", 0)))
}

func (g *graph) columns(tensor string, index ...int) string {
	return g.opWith("Gather", []string{tensor, g.ints(index...)}, intAttribute("axis", 1))
}

func (g *graph) concat(parts ...string) string {
	if len(parts) == 1 {
		return parts[0]
	}
	return g.opWith("Concat", parts, intAttribute("axis", 1))
}

// indicator turns true and false into 1 and 0.
func (g *graph) indicator(condition string) string {
	return g.opWith("Cast", []string{condition}, intAttribute("to", int(doubleType)))
}
