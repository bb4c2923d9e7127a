package discriminative

import (
	"fmt"
	"maps"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/losses"
)

// Classes are the Target of a classifier.
type Classes struct {
	Positive  string
	Reference bool
	Weights   map[string]float64
	Balanced  bool
}

func (c Classes) encoding(loss losses.Loss) encode.Options {
	o := encode.Options{Positive: c.Positive}
	if ordered, ok := loss.(losses.Ordered); ok {
		o.Ordered, o.Order = true, ordered.ClassOrder()
	}
	return o
}

func (c Classes) trace(f *fitting, loss losses.Loss, t *trace.Spec) error {
	t.Classes, t.Outputs, t.Loss = len(f.Encoding.Classes), len(f.Encoding.Classes), loss.Rows
	if f.Encoding.Trials {
		return advice.Errorf("the target counts successes out of trials, and holds no classes; use %s", advice.Setting("losses.Binomial"))
	}
	if t.Classes == 2 || c.Reference || f.layout.scores != nil {
		t.Outputs--
	} else if t.Offset {
		return advice.Errorf("an offset on every class's score would change no decision; use two classes, or set %s", advice.Setting("Reference"))
	}
	if likelihood, ok := loss.(losses.Likelihood); ok {
		t.Link = likelihood.Probabilities
		return nil
	}
	if _, ok := loss.(losses.Predictive); ok || f.layout.scores != nil {
		return advice.Errorf("the loss %T gives classes no probabilities; use it in %s", loss, advice.Setting("models.Regression"))
	}
	weights, err := c.weights(f)
	if weights != nil {
		t.Loss = weighClasses(loss, weights)
	}
	return err
}

func (c Classes) state(o *outcome) error {
	p, b := o.problem, o.problem.B
	o.parts.Link, o.parts.BaseRates = model.None, o.BaseRates()
	if !p.Likelihood {
		return nil
	}
	o.parts.Link, o.report.LogLikelihood = model.Logit, -o.loss
	weights, err := c.weights(o.fitting)
	if weights != nil {
		o.parts.Costs = model.WeightCosts(weights)
	}
	if proba := p.Link; (!p.Logit || o.layout.anchored) && err == nil {
		if b.Size(proba) == 1 {
			proba = b.Concat(b.Sub(b.Const(1), proba), proba)
		}
		o.parts.Link = model.Own
		o.parts.Proba, err = b.RowProgram(proba)
	}
	return err
}

// weights returns the weight of each class in order, or nil if none was asked for.
func (c Classes) weights(f *fitting) ([]float64, error) {
	if c.Weights == nil && !c.Balanced {
		return nil, nil
	}
	weights := f.BaseRates()
	for k, rate := range weights {
		weights[k] = 1
		if c.Balanced {
			weights[k] /= rate * float64(len(weights))
		}
	}
	for _, label := range slices.Sorted(maps.Keys(c.Weights)) {
		k, ok := f.Encoding.Class(label)
		if !ok {
			return nil, fmt.Errorf("class weights: %q is not one of the classes %q", label, f.Encoding.Classes)
		}
		weights[k] *= c.Weights[label]
		if !allPositive(weights[k : k+1]) {
			return nil, fmt.Errorf("class weights: that of %q is %g, and must be positive", label, c.Weights[label])
		}
	}
	return weights, nil
}

// weighClasses multiplies each row's loss by the weight of its class.
func weighClasses(loss losses.Loss, weights []float64) func(scores, target *G.Node) (*G.Node, error) {
	return func(scores, target *G.Node) (*G.Node, error) {
		each, err := loss.Rows(scores, target)
		if err != nil {
			return nil, err
		}
		if each = trace.AsMatrix(each); len(weights) == 2 {
			return graph.Mul(each, graph.Add(graph.Mul(target, weights[1]-weights[0]), weights[0])), nil
		}
		return graph.Mul(each, graph.MatMul(target, trace.Const(target.Graph(), weights, len(weights), 1))), nil
	}
}
