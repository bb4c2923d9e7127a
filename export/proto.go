package export

import "google.golang.org/protobuf/encoding/protowire"

// A message is an encoded protocol buffer. Field numbers are those of onnx.proto.
type message []byte

func (m message) int(field protowire.Number, v int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

func (m message) bytes(field protowire.Number, v []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
}

func (m message) strings(field protowire.Number, values ...string) message {
	for _, v := range values {
		m = protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), v)
	}
	return m
}

// An element is a TensorProto.DataType.
type element int

const (
	int64Type  element = 7
	stringType element = 8
	doubleType element = 11
)

// tensorProto lacks its data, which goes in field 9, or for strings in field 6.
func tensorProto(name string, of element, dims ...int) (m message) {
	for _, d := range dims {
		m = m.int(1, d)
	}
	return m.int(2, int(of)).strings(8, name)
}

// valueInfoProto describes a tensor whose first dimension is the number of rows.
func valueInfoProto(name string, of element, dims ...int) message {
	shape := message{}.bytes(1, message{}.strings(2, "rows"))
	for _, d := range dims {
		shape = shape.bytes(1, message{}.int(1, d))
	}
	tensor := message{}.int(1, int(of)).bytes(2, shape)
	return message{}.strings(1, name).bytes(2, message{}.bytes(1, tensor))
}

func intAttribute(name string, v int) message {
	return message{}.strings(1, name).int(3, v).int(20, 2)
}

func stringAttribute(name, v string) message {
	return message{}.strings(1, name).strings(4, v).int(20, 3)
}

func nodeProto(op string, inputs []string, output string, attributes []message) message {
	m := message{}.strings(1, inputs...).strings(2, output).strings(4, op)
	for _, a := range attributes {
		m = m.bytes(5, a)
	}
	return m
}

// modelProto takes its metadata as pairs of key and value.
func modelProto(graph message, opset int, metadata [][2]string) message {
	irVersion := 8
	if opset > 18 {
		irVersion = 9
	}
	m := message{}.int(1, irVersion).strings(2, "expit").bytes(7, graph).bytes(8, message{}.strings(1, "").int(2, opset))
	for _, entry := range metadata {
		m = m.bytes(14, message{}.strings(1, entry[0]).strings(2, entry[1]))
	}
	return m
}
