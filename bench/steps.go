package main

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// custom times one float64 loss and gradient of the named entry of functions.
type custom struct{ function, peers string }

func (c custom) run(in *input) (timing, request) {
	spec := models.Logistic{F: functions[c.function], Optimizer: optimizers.GD{Rate: 0.01}, Stop: optimizers.Stop{Steps: 20}}
	return perStep(spec, in.ds, request{Job: "custom", Kind: c.function, Solvers: c.peers, agree: 1e-9})
}

// network times one float32 epoch of ADAM.
type network struct {
	hidden []int
	batch  int
	tanh   bool // or else ReLU
	peers  string
}

func (n network) spec(epochs int) models.Logistic {
	activation := layers.ReLU
	if n.tanh {
		activation = layers.Tanh
	}
	var chain []graph.Func
	for _, units := range n.hidden {
		chain = append(chain, layers.Dense(units), activation)
	}
	return models.Logistic{
		F:         layers.Chain(append(chain, layers.Output())...),
		Optimizer: optimizers.Adam{Rate: 1e-3, Batch: n.batch},
		Stop:      optimizers.Stop{Steps: epochs},
		Precision: graph.Float32,
		Seed:      *seed,
	}
}

func (n network) run(in *input) (timing, request) {
	ask := request{Job: "network", Kind: "relu", Solvers: n.peers, Batch: n.batch, agree: 1e-3}
	if n.tanh {
		ask.Kind = "tanh"
	}
	return perStep(n.spec(10), in.inFloat32(), ask)
}

// perStep divides a whole fit by its steps. The peers get our start values, and must find
// the same mean loss and length of the gradient there.
func perStep(spec models.Logistic, ds *data.Dataset, ask request) (timing, request) {
	m, seconds := timeFit(spec, ds)
	if done := m.Report().Iterations; done != spec.Stop.Steps {
		need(fmt.Errorf("the fit took %d steps, not %d", done, spec.Stop.Steps))
	}
	o := must(spec.Objective(context.Background(), ds))
	defer o.Close()
	theta := o.Start()
	grad := make([]float64, len(theta))
	loss := must(o.Eval(grad, theta))
	ask.Params = params(must(o.Model(theta)))
	return timing{Seconds: seconds / float64(spec.Stop.Steps), Note: method(m), Values: []float64{loss, floats.Norm(grad, 2)}}, ask
}

func params(m *expit.Model) (all []expit.Param) {
	for _, name := range m.ParamNames() {
		all = append(all, must(m.Param(name)))
	}
	return all
}
