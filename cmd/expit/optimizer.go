package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/expit-go/expit/optimizers"
)

// optimizing holds the flags that describe an optimiser.
type optimizing struct {
	optimizer                             string
	rate, momentum, beta1, beta2, epsilon float64
	weightDecay, average                  float64
	batch                                 int
	nesterov                              bool
	schedule                              func(steps int) optimizers.Schedule
}

func (o *optimizing) flags() group {
	o.batch, o.momentum = 32, 0.9
	g := newGroup("The optimiser, chosen from the model and the data by default", functions...)
	choice(g, &o.optimizer, "optimizer", words("gd", "sgd", "momentum", "adam", "lbfgs", "newton", "newton-cg", "gauss-newton"),
		"the `NAME` of the method: gd, sgd, momentum, adam, lbfgs, newton, newton-cg or gauss-newton")
	value(g, &o.rate, "rate", positive, "the step size `R` on the mean loss (default: 0.1 for gd, 0.01 for sgd and momentum, 0.001 for adam)")
	value(g, &o.batch, "batch", atLeast(0), "`N` rows in a batch of sgd, momentum or adam; 0 is all (default 32)")
	value(g, &o.schedule, "schedule", parseSchedule, "the `RULE` that lowers the rate: cosine, inverse-time:DECAY or step-decay:EVERY,FACTOR")
	value(g, &o.momentum, "momentum", fraction, "the `SHARE` of its velocity that momentum keeps (default 0.9)")
	g.BoolVar(&o.nesterov, "nesterov", false, "use Nesterov's momentum")
	value(g, &o.beta1, "beta1", fraction, "the `SHARE` of its mean gradient that adam keeps (default 0.9)")
	value(g, &o.beta2, "beta2", fraction, "the `SHARE` of its mean square that adam keeps (default 0.999)")
	value(g, &o.epsilon, "epsilon", positive, "the `X` that adam adds to its divisor (default 1e-8)")
	value(g, &o.weightDecay, "weight-decay", positive, "shrink the weights by the rate times `D` in each update, apart from the gradient")
	value(g, &o.average, "average", fraction, "keep a running average of the weights, which keeps this `SHARE` of itself in each update")
	return g
}

// parseSchedule gives the schedule for a number of steps, which is nil if it needs one and that is 0.
func parseSchedule(text string) (func(steps int) optimizers.Schedule, error) {
	switch kind, rest, _ := strings.Cut(text, ":"); {
	case text == "cosine":
		return func(steps int) optimizers.Schedule {
			if steps == 0 {
				return nil
			}
			return optimizers.Cosine(steps)
		}, nil
	case kind == "inverse-time":
		decay, err := positive(rest)
		return func(int) optimizers.Schedule { return optimizers.InverseTime(decay) }, err
	case kind == "step-decay":
		first, second, _ := strings.Cut(rest, ",")
		every, err := atLeast(1)(first)
		factor, bad := fraction(second)
		return func(int) optimizers.Schedule { return optimizers.StepDecay(every, factor) }, cmp.Or(err, bad)
	}
	return nil, errors.New("it must be like cosine, inverse-time:0.01 or step-decay:10,0.5")
}

// method returns the optimiser, which is nil if the fit is to choose.
func (o *optimizing) method(c *call, steps int) optimizers.Optimizer {
	batches := slices.Contains([]string{"sgd", "momentum", "adam"}, o.optimizer)
	c.needs(batches || o.optimizer == "gd", "--optimizer gd, sgd, momentum or adam", "rate", "schedule")
	c.needs(batches, "--optimizer sgd, momentum or adam", "batch", "weight-decay", "average")
	c.needs(o.optimizer == "momentum", "--optimizer momentum", "momentum", "nesterov")
	c.needs(o.optimizer == "adam", "--optimizer adam", "beta1", "beta2", "epsilon")
	var schedule optimizers.Schedule
	if o.schedule != nil {
		schedule = o.schedule(steps)
		c.needs(schedule != nil, "--steps to be cosine", "schedule")
	}
	return map[string]optimizers.Optimizer{
		"gd":           optimizers.GD{Rate: o.rate, Schedule: schedule},
		"sgd":          optimizers.SGD{Rate: o.rate, Batch: o.batch, Schedule: schedule, WeightDecay: o.weightDecay, Average: o.average},
		"momentum":     optimizers.SGD{Rate: o.rate, Batch: o.batch, Schedule: schedule, Momentum: o.momentum, Nesterov: o.nesterov, WeightDecay: o.weightDecay, Average: o.average},
		"adam":         optimizers.Adam{Rate: o.rate, Batch: o.batch, Schedule: schedule, Beta1: o.beta1, Beta2: o.beta2, Epsilon: o.epsilon, WeightDecay: o.weightDecay, Average: o.average},
		"lbfgs":        optimizers.LBFGS{},
		"newton":       optimizers.Newton{},
		"newton-cg":    optimizers.NewtonCG{},
		"gauss-newton": optimizers.GaussNewton{},
	}[o.optimizer]
}
