package discriminative

import (
	"math"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/losses"
)

// A Quantity is the Target of a regression.
type Quantity struct {
	// Several, unless nil, stands in for the loss where there are several targets.
	Several losses.Loss
}

func (Quantity) encoding(losses.Loss) encode.Options {
	return encode.Options{Task: encode.Regress, Several: true}
}

func (Quantity) trace(_ *fitting, loss losses.Loss, t *trace.Spec) error {
	if _, ordered := loss.(losses.Ordered); ordered {
		return advice.Errorf("the loss %T is one of classes; use it in %s", loss, advice.Setting("models.Logistic"))
	}
	t.Outputs, t.Loss = 1, loss.Rows
	return nil
}

func (Quantity) state(o *outcome) error {
	o.parts.Link, o.parts.NoMean = model.Identity, !o.problem.Centred
	if predictive, ok := o.Loss.(losses.Predictive); ok {
		return o.stateFamily(predictive)
	} else if !o.problem.Gaussian {
		return nil
	}
	weight, unit := o.problem.Weight, o.problem.UnitWeight
	left, squares := weight/unit-float64(o.unheld()), 2*max(0, o.report.Objective)/unit
	if old := o.earlier(); o.Update != nil { // whose rows have paid for its parameters
		left = weight/unit + old.Freedom
		if old.Posterior.Strength == 0 {
			left -= float64(len(o.result.X) - len(old.Theta))
		}
		squares += old.NoiseVariance * old.Freedom
	}
	if left > 1-1e-9 {
		o.parts.Freedom = left
	} else {
		left = weight / unit
	}
	o.parts.NoiseVariance = squares / left
	o.report.LogLikelihood = -weight / 2 * (math.Log(4*math.Pi*o.loss/weight) + 1)
	o.report.Parameters++
	return nil
}

// unheld counts the parameters that no prior holds.
func (o *outcome) unheld() (count int) {
	if _, dispersed := o.Loss.(losses.Dispersed); dispersed && o.learned != nil {
		return int(math.Round(o.learned.Effective()))
	} else if o.learned != nil {
		return o.learned.Free
	}
	if !o.shrinks() {
		return o.report.Parameters
	}
	for _, param := range o.problem.Params {
		if !param.Penalised {
			count += param.Size
		}
	}
	return count
}
