package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// ClassNames lists the classes, and is nil for a regression.
func (p *Parts) ClassNames() []string {
	switch {
	case len(p.Classes) > 0:
		return p.Classes
	case p.Encoding != nil && len(p.Encoding.Classes) > 0:
		return p.Encoding.Classes
	}
	return nil
}

// NumScores is the size of f.
func (p *Parts) NumScores() int {
	if p.Scores == nil {
		return 0
	}
	return p.Scores.Nodes[p.Scores.Outputs[0]].Size
}

// Programs lists the programs that the model has.
func (p *Parts) Programs() []*ir.Program {
	return slices.DeleteFunc(append(append(p.Family.programs(), p.Draws.programs()...), p.Scores, p.Proba, p.LogDensity, p.Variance), func(q *ir.Program) bool { return q == nil })
}

// NeedsOffset reports whether a row cannot be scored without an offset.
func (p *Parts) NeedsOffset() bool {
	return slices.ContainsFunc(p.Programs(), func(q *ir.Program) bool { return q.Find(ir.Offset) != nil })
}

// Check makes sure that the parts fit each other. The encoding and each program must be valid in themselves.
func (p *Parts) Check() error {
	if p.Encoding == nil || p.Scores == nil || len(p.Scores.Outputs) != 1 {
		return errors.New("a model needs an encoding and one program for its scores")
	}
	k, scores := len(p.ClassNames()), p.NumScores()
	switch {
	case !slices.Contains([]Link{None, Identity, Logit, Own}, p.Link):
		return fmt.Errorf("unknown link %.40q", p.Link)
	case (p.Link == Identity) != (k == 0), scores != len(p.ScoreNames) && (p.ScoreNames != nil || scores != max(k, 1) && (k != 2 || scores != 1)),
		p.ScoreNames != nil && k > 0 && p.Link != Own && (k != 2 || scores != 1), p.Family != nil && k > 0:
		return fmt.Errorf("%d scores and the %s link do not suit %d classes", scores, p.Link, k)
	case (p.Link == Own) != (p.Proba != nil):
		return fmt.Errorf("a program for probabilities goes with the %s link, and with no other", Own)
	case p.Costs != nil && (!p.HasProba() || len(p.Costs) != k*k || !finite(p.Costs)):
		return fmt.Errorf("costs need a model with probabilities, and a finite number for each pair of its %d classes", k)
	case p.BaseRates != nil && (len(p.BaseRates) != k || !finite(p.BaseRates) || slices.ContainsFunc(p.BaseRates, func(r float64) bool { return r < 0 })):
		return fmt.Errorf("base rates need a share for each of %d classes", k)
	case !(p.NoiseVariance >= 0 && p.Freedom >= 0) || math.IsInf(p.NoiseVariance+p.Freedom, 0):
		return errors.New("the noise variance and the degrees of freedom must be finite and not negative")
	case p.Covariance != nil && 2*float64(len(p.Covariance)) != float64(p.NumParameters())*float64(p.NumParameters()+1):
		return errors.New("the covariance does not fit the number of parameters")
	case p.Posterior != nil && (len(p.Theta) == 0 || len(p.Posterior.Root) == 0 || len(p.Posterior.Root)%len(p.Theta) != 0):
		return errors.New("the posterior does not fit the number of parameters")
	case p.Estimates != nil && !p.Estimates.valid():
		return errors.New("the coefficients, their names and their standard errors differ in number")
	case slices.ContainsFunc(p.Effects, func(e Effect) bool { return !e.valid() }):
		return errors.New("an effect does not fit its axes")
	}
	return errors.Join(
		p.checkParams(),
		p.checkDraws(),
		p.Family.check(scores, len(p.Encoding.Targets)),
		p.checkProgram("scores", p.Scores, 1, scores),
		p.checkProgram("probabilities", p.Proba, 2, k),
		p.checkProgram("log density", p.LogDensity, 1, 1),
		p.checkProgram("variance", p.Variance, 1, scores),
	)
}

func (p *Parts) checkParams() error {
	for _, param := range p.Params {
		size := 1
		for _, d := range param.Shape {
			if d < 0 || d > 0 && size > len(p.Theta)/d {
				return fmt.Errorf("parameter %.60q is larger than all %d together", param.Name, len(p.Theta))
			}
			size *= d
		}
		if size != param.Size || param.At < 0 || param.At > len(p.Theta)-size {
			return fmt.Errorf("parameter %.60q does not fit its shape and place", param.Name)
		}
	}
	return nil
}

func (p *Parts) checkProgram(name string, q *ir.Program, mostOutputs, size int) error {
	return checkProgram(name, q, mostOutputs, size, p.Encoding.Width(), len(p.Theta))
}

// checkProgram takes the sizes of an output, of the input and of θ, and any leaves that are allowed beyond a prediction's.
func checkProgram(name string, q *ir.Program, mostOutputs, size, width, parameters int, allowed ...ir.Op) error {
	if q == nil {
		return nil
	}
	if len(q.Outputs) < 1 || len(q.Outputs) > mostOutputs {
		return fmt.Errorf("the program for the %s has %d outputs", name, len(q.Outputs))
	}
	for _, v := range q.Outputs {
		if n := &q.Nodes[v]; n.Size != size {
			return fmt.Errorf("the program for the %s gives %d numbers, not %d", name, n.Size, size)
		}
	}
	for i := range q.Nodes {
		switch n := &q.Nodes[i]; {
		case slices.Contains(allowed, n.Op):
		case n.Op == ir.Target, n.Op == ir.Weight, n.Op == ir.Draw, n.Op.Kind() == ir.OverRows, n.Op == ir.Arg && n.Dims[0] != ir.Theta:
			return fmt.Errorf("the program for the %s uses %v, which a prediction does not have", name, n.Op)
		case n.Op == ir.Input && n.Size != width:
			return fmt.Errorf("the program for the %s takes %d values, but the encoding gives %d", name, n.Size, width)
		case n.Op == ir.Arg && n.Dims[1]+n.Size > parameters:
			return fmt.Errorf("the program for the %s reads past the %d parameters", name, parameters)
		}
	}
	return nil
}

func finite(values []float64) bool { return firstBad(values, true) < 0 }

// What a saved model may ask for: an allowance, and more for each byte of its file.
const (
	MaxSteps = 1 << 16 // in all its programs

	baseNumbers, numbersPerByte = 1 << 22, 4  // held at once to score a row
	baseWork, workPerByte       = 1 << 28, 64 // arithmetic operations to ready the model and score a row
)

// CheckLimits makes sure that parts which have passed Check cost no more to use than a file of that size may.
func (p *Parts) CheckLimits(fileBytes int) error {
	// Sizes are at most 2²⁸, but their products would overflow an int.
	steps, numbers, work := 0, float64(p.Encoding.Width()), 0.0
	for _, q := range p.Programs() {
		steps += len(q.Nodes)
		for i := range q.Nodes {
			n := &q.Nodes[i]
			numbers += float64(n.Size)
			for _, a := range n.Args {
				work += float64(q.Nodes[a].Size)
			}
			if n.Op.Convolves() || n.Op.Pools() {
				slid, held := n.WindowCost()
				work, numbers = work+slid, numbers+held
			}
			if n.Op == ir.MatMul {
				work += float64(n.Size) * float64(n.Dims[1])
			}
		}
	}
	size := float64(fileBytes)
	switch {
	case steps > MaxSteps:
		return fmt.Errorf("its programs have %d steps, and the limit is %d", steps, MaxSteps)
	case numbers > baseNumbers+numbersPerByte*size:
		return fmt.Errorf("scoring a row would hold %.0f numbers, and the limit for a file of this size is %.0f", numbers, baseNumbers+numbersPerByte*size)
	case work > baseWork+workPerByte*size:
		return fmt.Errorf("scoring a row would take %.0f operations, and the limit for a file of this size is %.0f", work, baseWork+workPerByte*size)
	}
	return nil
}
