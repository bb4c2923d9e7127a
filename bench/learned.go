package main

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/models"
)

// crossed times three crossed random intercepts by REML, with standard errors. The sides must agree on the deviations.
type crossed struct{}

func (crossed) run(in *input) (timing, request) {
	f := layers.Sum(layers.Output(), layers.Groups("x2"), layers.Groups("x3"), layers.Groups("x4"))
	m, seconds := timeFit(models.Regression{F: f, Uncertainty: models.StandardErrors}, in.ds)
	t := timing{Seconds: seconds, Note: method(m)}
	for _, prior := range m.Report().LearnedPriors {
		t.Values = append(t.Values, prior.SD)
	}
	return t, request{Solvers: "lmer", agree: 2e-3}
}

// fillLectures has a flag, a student, a lecturer and a department, as lme4's InstEval does. Students hear mostly their own department.
func fillLectures(in *input, rng *rand.Rand) {
	const students, lecturers, departments, atHome = 2972, 1128, 14, 0.9
	in.x = make([]float64, in.rows*in.cols)
	ofStudent, ofLecturer, ofDepartment := normals(rng, students, 0.3), normals(rng, lecturers, 0.5), normals(rng, departments, 0.2)
	for i := range in.y {
		student, lecturer := rng.IntN(students), rng.IntN(lecturers)
		for home := rng.Float64() < atHome; home && lecturer%departments != student%departments; {
			lecturer = rng.IntN(lecturers)
		}
		x, _ := in.row(i)
		x[0], x[1], x[2], x[3] = toss(rng, 0), float64(student), float64(lecturer), float64(lecturer%departments)
		in.y[i] = 3 - 0.1*x[0] + ofStudent[student] + ofLecturer[lecturer] + ofDepartment[lecturer%departments] + 1.2*rng.NormFloat64()
	}
}

// additive times a curve for each column, each with its smoothness learned. The sides must agree on the training loss.
type additive struct{}

func (additive) run(in *input) (timing, request) {
	m, seconds := timeFit(models.Logistic{F: layers.Additive()}, in.ds)
	loss := must(eval.Measure(context.Background(), m, in.ds)).LogLoss
	return timing{Seconds: seconds, Note: method(m), Values: []float64{loss}}, request{Solvers: "bam", agree: 1e-3}
}

// fillCurves gives each column but the last two a faster wave than the one before, up to what the peer's basis can follow.
func fillCurves(in *input, rng *rand.Rand) {
	const waves = 8
	in.x = make([]float64, in.rows*in.cols)
	for i := range in.y {
		x, _ := in.row(i)
		var logit float64
		for j := range x {
			if x[j] = rng.Float64(); j < in.cols-2 {
				logit += math.Sin(1.5*float64(j%waves+1)*x[j]+float64(j)) / 2
			}
		}
		in.y[i] = toss(rng, logit)
	}
}
