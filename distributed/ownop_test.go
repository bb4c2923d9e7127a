package distributed

import (
	"hash"

	"github.com/chewxy/hm"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
)

// twice is a user's own Gorgonia op.
type twice struct{}

func (twice) Arity() int            { return 1 }
func (twice) Type() hm.Type         { return hm.NewFnType(hm.TypeVariable('a'), hm.TypeVariable('a')) }
func (twice) ReturnsPtr() bool      { return false }
func (twice) CallsExtern() bool     { return false }
func (twice) OverwritesInput() int  { return -1 }
func (twice) WriteHash(h hash.Hash) { h.Write([]byte("twice")) }
func (twice) Hashcode() uint32      { return 2 }
func (twice) String() string        { return "twice" }
func (twice) DiffWRT(int) []bool    { return []bool{true} }

func (twice) InferShape(in ...G.DimSizer) (tensor.Shape, error) {
	return in[0].(tensor.Shape).Clone(), nil
}

func (twice) Do(in ...G.Value) (G.Value, error) { return tensor.Add(in[0], in[0]) }

func (twice) SymDiff(_ G.Nodes, _, grad *G.Node) (G.Nodes, error) {
	n, err := G.Add(grad, grad)
	return G.Nodes{n}, err
}

func withOwnOp(s *graph.Scope, x *G.Node) (*G.Node, error) {
	return G.ApplyOp(twice{}, G.Must(layers.Output()(s, x)))
}
