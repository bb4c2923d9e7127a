package main

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// ordinal times a fit of proportional odds with standard errors, each side at its defaults. They must agree on the log-likelihood.
type ordinal struct{}

func (ordinal) run(in *input) (timing, request) {
	spec := models.Logistic{Loss: losses.Ordinal{}, Uncertainty: models.StandardErrors}
	m, seconds := timeFit(spec, in.ds)
	return timing{Seconds: seconds, Note: method(m), Values: []float64{m.Report().LogLikelihood}}, request{Solvers: "clm", agree: 1e-9}
}

// fillGrades has a flag and the indicators of one category. Its size is that of lme4's ratings of lectures, InstEval.
func fillGrades(in *input, rng *rand.Rand) {
	in.x = make([]float64, in.rows*in.cols)
	w := normals(rng, in.cols, 0.3)
	for i := range in.y {
		x, _ := in.row(i)
		x[rng.IntN(in.cols)] = 1
		x[0] = toss(rng, 0)
		liking := floats.Dot(x, w) - math.Log(1/rng.Float64()-1)
		in.y[i] = min(max(math.Floor(liking+float64(in.classes)/2), 0), float64(in.classes-1))
	}
}
