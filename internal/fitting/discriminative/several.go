package discriminative

import (
	"cmp"
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/losses"
)

// With several targets f has a score for each, and each has the loss, with parameters of its own. A label is taken as a quantity that is 0 or 1.

// forTargets returns the spec for the targets of a data set.
func (s Spec) forTargets(ds *data.Dataset) (_ Spec, err error) {
	if ds == nil || ds.Schema() == nil || (*table.Table)(ds).Schema().Targets == nil {
		return s, nil
	}
	s.Loss, err = s.Target.several(s.Loss)
	s.Target = Quantity{}
	return s, err
}

func (q Quantity) several(loss losses.Loss) (losses.Loss, error) {
	loss = cmp.Or(q.Several, loss)
	_, predictive := loss.(losses.Predictive)
	_, scored := loss.(losses.Scored)
	if _, dispersed := loss.(losses.Dispersed); !predictive || !scored || dispersed {
		return nil, notForSeveral(loss)
	}
	return loss, nil
}

func (c Classes) several(loss losses.Loss) (losses.Loss, error) {
	likelihood, ok := loss.(losses.Likelihood)
	if _, parametric := loss.(losses.Parametric); !ok || parametric {
		return nil, notForSeveral(loss)
	}
	if c.Positive != "" || c.Weights != nil || c.Balanced {
		return nil, advice.Errorf("%s, %s and %s are for one target", advice.Setting("Positive"), advice.Setting("ClassWeights"), advice.Setting("Balanced"))
	}
	return label{likelihood}, nil
}

func notForSeveral(loss losses.Loss) error {
	return fmt.Errorf("several targets need a likelihood with one score and no dispersion, which %T is not; fit each by itself", loss)
}

// A label is a likelihood of two classes as one of a quantity.
type label struct{ losses.Likelihood }

func (label) Support() losses.Support { return losses.Support(model.Labels) }

func (label) Scores(t losses.Target) []losses.Score {
	return []losses.Score{{Start: math.Log(t.Mean / (1 - t.Mean))}}
}

func (l label) Mean(scores *G.Node) (*G.Node, error) { return l.Probabilities(scores) }

func (label) Constant(_, weight *G.Node) (*G.Node, error) { return graph.Mul(weight, 0), nil }

// eachTarget applies a loss to each of several targets, with its score and its share of the parameters.
func eachTarget(count int, rows func(scores, target *G.Node) (*G.Node, error)) func(scores, targets *G.Node) (*G.Node, error) {
	return func(scores, targets *G.Node) (*G.Node, error) {
		own, all := trace.Shape(scores)[1]/count-1, make([]*G.Node, count)
		for j := range all {
			its := graph.Columns(scores, j, j+1)
			if own > 0 {
				its = graph.Concat(its, graph.Columns(scores, count+j*own, count+(j+1)*own))
			}
			loss, err := rows(its, graph.Columns(targets, j, j+1))
			if loss == nil || err != nil {
				return loss, err
			}
			all[j] = graph.SumColumns(trace.AsMatrix(loss))
		}
		return graph.Add(0, all[0], all[1:]...), nil
	}
}
