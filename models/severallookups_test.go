package models_test

import (
	"math"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/model/modeltest"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

func TestBatchesOfLookupsKeepSeveralTargetsApart(t *testing.T) {
	const rows, levels = 6000, 300
	ids, up, down := make([]float64, rows), make([]float64, rows), make([]float64, rows)
	for i := range ids {
		ids[i] = float64(i % levels)
		up[i], down[i] = float64(i%2), float64(1-i%2)
	}
	ds := modeltest.Must(data.FromColumns([]data.Column{data.NumberColumn("id", ids)}, nil))
	ds = modeltest.Must(ds.WithTargets([]string{"up", "down"}, up, down))
	spec := models.Logistic{
		F: func(s *graph.Scope, _ *G.Node) (*G.Node, error) {
			return s.Lookup("effect", "id", graph.Init{}, s.Outputs()), nil
		},
		Optimizer: optimizers.Adam{Rate: 0.1, Batch: 16}, Stop: optimizers.Stop{Steps: 5},
	}
	p := modeltest.Must(modeltest.Must(spec.Fit(t.Context(), ds)).Predict(ds))
	for i := range levels {
		if got := p.Values(i); math.Abs(got[0]-up[i]) > 0.2 || math.Abs(got[1]-down[i]) > 0.2 {
			t.Fatalf("row %d has probabilities %v for the labels %v and %v", i, got, up[i], down[i])
		}
	}
}
