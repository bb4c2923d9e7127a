package models

import (
	"fmt"
	"maps"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/losses"
)

// classWeights returns the weight of each class, in order.
func (f *fitting) classWeights() ([]float64, error) {
	weights := f.baseRates()
	for c, rate := range weights {
		if weights[c] = 1; f.Balanced {
			weights[c] /= rate * float64(len(weights))
		}
	}
	for _, label := range slices.Sorted(maps.Keys(f.ClassWeights)) {
		c, ok := f.encoding.Class(label)
		if !ok {
			return nil, fmt.Errorf("class weights: %q is not one of the classes %q", label, f.encoding.Classes)
		}
		if weights[c] *= f.ClassWeights[label]; !(weights[c] > 0) || math.IsInf(weights[c], 1) {
			return nil, fmt.Errorf("class weights: that of %q is %g, and must be positive", label, f.ClassWeights[label])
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
		if shape := trace.Shape(each); len(shape) == 1 {
			each = trace.Reshape(each, shape[0], 1)
		}
		if len(weights) == 2 {
			return graph.Mul(each, graph.Add(graph.Mul(target, weights[1]-weights[0]), weights[0])), nil
		}
		return graph.Mul(each, graph.MatMul(target, trace.Const(target.Graph(), weights, len(weights), 1))), nil
	}
}
