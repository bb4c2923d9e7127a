package main

import (
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// convNet times one float32 epoch of ADAM on square images.
type convNet struct {
	channels, batch int
	blocks          []convBlock
	gorgonia        bool // it is written with Gorgonia's ops, not with layers
}

// convWithDropout is a small network for Fashion-MNIST.
func convWithDropout(epochs int) models.Logistic {
	spec := network{}.spec(epochs)
	spec.F = layers.Chain(
		layers.Image(1, 28, 28),
		layers.Conv(16, 3), layers.ReLU, layers.MaxPool(2),
		layers.Conv(32, 3), layers.ReLU, layers.MaxPool(2),
		layers.Dropout(0.2), layers.Dense(128), layers.ReLU, layers.Output(),
	)
	spec.Optimizer = optimizers.Adam{Rate: 2e-3, Batch: 64, Average: 0.998}
	return spec
}

// A convBlock is a convolution, a ReLU and, unless Pool is 0, a pooling.
type convBlock struct{ Filters, Size, Stride, Pad, Pool int }

func (b convBlock) inGorgonia(s *graph.Scope, x *G.Node) (*G.Node, error) {
	both := func(n int) []int { return []int{n, n} }
	channels := x.Shape()[1]
	w := s.Weight("w", graph.Normal(1/math.Sqrt(float64(channels*b.Size*b.Size))), b.Filters, channels, b.Size, b.Size)
	x = G.Must(G.Conv2d(x, w, both(b.Size), both(b.Pad), both(b.Stride), nil))
	x = G.Must(G.Rectify(G.Must(G.BroadcastAdd(x, s.Bias("b", 1, b.Filters, 1, 1), nil, []byte{0, 2, 3}))))
	if b.Pool == 0 {
		return x, nil
	}
	return G.MaxPool2D(x, both(b.Pool), both(0), both(b.Pool))
}

func (c convNet) run(in *input) (timing, request) {
	side := int(math.Sqrt(float64(in.cols / c.channels)))
	chain := []graph.Func{layers.Image(c.channels, side, side)}
	for _, b := range c.blocks {
		if c.gorgonia {
			chain = append(chain, b.inGorgonia)
		} else {
			chain = append(chain, layers.Conv(b.Filters, b.Size), layers.ReLU, layers.MaxPool(b.Pool))
		}
	}
	spec := network{batch: c.batch}.spec(2)
	spec.F = layers.Chain(append(chain, layers.Output())...)
	return perStep(spec, in.inFloat32(), request{Job: "conv", Solvers: "torch", Batch: c.batch, Blocks: c.blocks, agree: 1e-3})
}
