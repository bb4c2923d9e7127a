package minimize

import (
	"cmp"
	"fmt"
	"math"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/optimizers"
)

// facts are the form of f and the shape of the data, and all that a method is chosen from.
type facts struct {
	curvature.Size
	linear, network, kinked bool
	gaussian                bool
	limited, penalised      bool
	// onColumns is set if f is linear in x itself, and the loss has no parameters.
	onColumns bool
	// lasso is set under L1 with no bounds.
	lasso            bool
	float32, dropout bool
	stopsEarly       bool
	// variance is that of a regression's target, and otherwise 1.
	variance float64
}

func factsOf(p curvature.Problem) facts {
	return facts{
		Size: p.Size(), linear: p.Linear, network: p.Network(), kinked: p.Kinked(), gaussian: p.Gaussian,
		onColumns: p.OnColumns() && p.Own == 0, lasso: p.L1 != nil && p.Lower == nil && p.Upper == nil,
		limited: p.Limited(), penalised: p.Penalised(), float32: p.Float32, dropout: p.Dropped != nil, variance: cmp.Or(p.TargetVariance, 1),
		stopsEarly: p.StopsEarly,
	}
}

// Coordinates are what an optimiser steps in.
type coordinates int

const (
	asWritten      coordinates = iota // θ itself, so that a named method takes its textbook steps
	standardised                      // the θ of a model of standardised columns
	preconditioned                    // θ, with the model's curvature to scale the steps
)

// A method is a way to minimise.
type method struct {
	optimizer   optimizers.Optimizer
	coordinates coordinates
	plan        curvature.Plan
	// direct is set if QR may solve the problem at once.
	direct bool
	// viaFloat32 is set if the first steps are taken on a copy of the rows in float32.
	viaFloat32 bool
	// handOver, unless 0, is the step at which Newton's method takes over.
	handOver int
}

// Bounds on costs, which are counts of operations or of passes over the data.
const (
	negligibleHessian = 2e7     // for which a sample would save nothing
	cheapHessian      = 5e7     // worth having however many passes it equals
	densePasses       = 30      // about the steps that a dense Hessian saves
	blockPasses       = 50      // and those that a block for each class saves
	maxBlocks         = 1 << 25 // numbers in the blocks of all classes
	rowsPerParameter  = 32      // in a sample that gives a good Hessian
	sampleShare       = 16      // a sample has at least this fraction of the rows
	fullBatchRows     = 4000    // up to which L-BFGS trains a network faster than Adam
	longestMemory     = 20      // steps of L-BFGS
	cachedCells       = 1 << 22 // of dense rows, from which a pass waits on memory
	copiedCells       = 1 << 28 // up to which a copy of them is made
	latestHandOver    = 500     // steps
)

// choose returns the method for a problem. An optimiser that the user named is kept.
func choose(f facts, named optimizers.Optimizer) (method, error) {
	need := needOf(named)
	switch {
	case need == optimizers.Gradient:
		return method{optimizer: named}, nil
	case f.dropout && named != nil:
		return method{}, advice.Errorf("dropout changes the objective at each step, and this optimiser needs a fixed one; name Adam or SGD, or leave %s out", advice.Setting("Optimizer"))
	case f.dropout, f.network && need == optimizers.Preconditioner:
		return method{optimizer: cmp.Or(named, forNetwork(f)), coordinates: standardised}, nil
	}
	m := method{optimizer: named, coordinates: preconditioned, plan: planCurvature(f)}
	small := named == nil && !f.linear && f.Parameters <= objective.MaxSmall
	if small || need >= optimizers.Hessian {
		if f.Parameters > linalg.MaxDense {
			return m, advice.Errorf("%w; leave %s out, or name L-BFGS or Newton-CG", tooDense(f.Parameters), advice.Setting("Optimizer"))
		}
		m.plan.Structure, m.plan.Rows, m.plan.Exact = curvature.Dense, f.Rows, true
	}
	if small && f.KinkWidth > 0 && f.KinkWidth < 1 { // the curvature jumps as rows cross a sharp corner, which only a line search follows
		m.optimizer = optimizers.Newton{}
	} else if small {
		m.optimizer = optimizers.GaussNewton{}
	} else if named == nil {
		m.optimizer, m.handOver = forCurvature(f, m.plan)
		m.direct = f.gaussian && f.linear && !f.limited && !f.float32 && m.plan.Structure == curvature.Dense && m.plan.Rows == f.Rows
	}
	cells := f.Rows * f.Features
	m.viaFloat32 = named == nil && f.onColumns && f.penalised && !f.limited && !f.float32 && f.Nonzeros == 0 && f.KinkWidth == 0 &&
		m.plan.Structure == curvature.Diagonal && cells >= cachedCells && cells <= copiedCells
	m.plan.Raw = m.plan.Raw || needOf(m.optimizer) == optimizers.HessianMatrix
	return m, nil
}

// suitsScreening reports whether a model is under L1 and so wide that most of its columns may stay at zero.
func suitsScreening(f facts) bool {
	const fewestColumns = 500
	return f.onColumns && f.lasso && f.Features > fewestColumns
}

// worthNarrowing reports whether a copy of so many of the columns pays.
func worthNarrowing(columns, all int) bool { return 3*columns <= all }

// suitsDual reports whether a hinge is better left as it is than smoothed, which pays only with a dense Hessian or on many dense rows.
func suitsDual(f facts) bool {
	const rowsPerFeature = 4
	f.KinkWidth = 1
	return f.linear && planCurvature(f).Structure != curvature.Dense && (f.Nonzeros > 0 || f.Rows <= rowsPerFeature*f.Features)
}

// dualPatience is the steps that the dual gets to halve its gap. Then Newton's method takes over: in the
// rows' space, by their Gram matrix, or else on the smoothed hinge, which needs a dense Hessian to do better.
func dualPatience(s curvature.Size, hasGram bool) (steps int, byGram bool) {
	const brief, long = 30, 1000
	byGram = !hasGram && s.Rows <= min(linalg.MaxDense, 2*s.Features)
	if byGram || hasGram || s.Parameters <= linalg.MaxDense {
		return brief, byGram
	}
	return long, false
}

func tooDense(parameters int) error {
	return fmt.Errorf("%d parameters are too many for a dense Hessian (the limit is %d)", parameters, linalg.MaxDense)
}

// needOf asks an optimiser what it needs. Those that a fit chooses itself take at least a preconditioner.
func needOf(o optimizers.Optimizer) optimizers.Need {
	if second, ok := o.(optimizers.SecondOrder); ok {
		return second.Needs()
	}
	if o == nil {
		return optimizers.Preconditioner
	}
	return optimizers.Gradient
}

// forNetwork takes batches where there are many rows, unless each batch would pay the latency of a pass.
func forNetwork(f facts) optimizers.Optimizer {
	const rate, decay, batches, smallest, largest, lanes = 4e-3, 0.02, 128, 64, 1024, 32
	const fullBatchRate = 0.02 // for steps that are few, and have little noise
	if f.stopsEarly {
		return averagedAdam(f)
	}
	if (f.Rows <= fullBatchRows || f.Latency > 0) && !f.dropout {
		return optimizers.LBFGS{Memory: longestMemory}
	}
	batch := min(max(f.Rows/batches/lanes*lanes, smallest), largest)
	adam := optimizers.Adam{Rate: rate, Batch: batch, Schedule: optimizers.InverseTime(decay), Epsilon: 1e-8 * f.variance}
	if f.Latency > 0 {
		adam.Batch, adam.Rate = 0, fullBatchRate
	}
	return adam
}

// averagedAdam suits a network that is stopped early. The running average of long, noisy steps
// does better on new rows than any point that L-BFGS or short steps come by.
func averagedAdam(f facts) optimizers.Adam {
	const rate, beta2, batchPerRoot, largest, lanes = 0.01, 0.99, 1.8, 1024, 32
	const epochs, fewest, most = 4, 20, 2000 // what the average spans, and its limits in updates
	batch := min(max(int(batchPerRoot*math.Sqrt(float64(f.Rows)))/lanes, 1)*lanes, largest)
	span := min(max(epochs*float64(f.Rows)/float64(batch), fewest), most)
	return optimizers.Adam{Rate: rate, Batch: batch, Beta2: beta2, Average: 1 - 1/span, Epsilon: 1e-8 * f.variance}
}

// Regularises reports whether dropout or weight decay keeps a fit away from the objective's minimum, on purpose.
func Regularises(p *objective.Problem, o optimizers.Optimizer) bool {
	decaying, ok := o.(optimizers.Decaying)
	return p.Dropped != nil || ok && decaying.Decays()
}

// planCurvature picks the fullest structure that pays for itself, and the rows to measure it on.
func planCurvature(f facts) curvature.Plan {
	plan := curvature.Plan{Raw: f.limited || !f.linear}
	// While a pass waits on its latency, the Hessian of a larger sample could be measured.
	duringLatency := int(min(f.Latency/f.Row(curvature.Dense), 2*float64(f.Rows)/sampleShare))
	curvedShare := cmp.Or(f.KinkWidth/4, 1)
	plan.Rows = max(f.Rows/sampleShare, duringLatency, int(min(rowsPerParameter*float64(f.Parameters)/curvedShare, float64(f.Rows))))
	if 2*plan.Rows > f.Rows || float64(f.Rows)*f.Row(curvature.Dense) < negligibleHessian {
		plan.Rows = f.Rows
	}
	passes := f.Passes(curvature.Dense, plan.Rows)
	// Without a prior only a fuller matrix shows which columns are aliased.
	dense := passes <= densePasses || passes*f.Pass() < cheapHessian || f.Features == 0 || !f.penalised && f.Scores == 1
	blocks := f.Passes(curvature.Blocks, f.BlockRows(0)) <= blockPasses || !f.penalised
	switch {
	case dense && f.Parameters <= linalg.MaxDense:
		plan.Structure = curvature.Dense
	case blocks && f.Scores > 1 && !plan.Raw && f.Features > 0 && f.Features <= linalg.MaxDense && f.Parameters <= maxBlocks/f.Features:
		plan.Structure = curvature.Blocks
	}
	return plan
}

// forCurvature picks the optimiser that suits a plan.
func forCurvature(f facts, plan curvature.Plan) (_ optimizers.Optimizer, handOver int) {
	passes := f.Passes(curvature.Dense, plan.Rows)
	exact := plan.Rows == f.Rows && (f.KinkWidth > 0 || passes < curvature.NewtonPasses)
	if plan.Structure == curvature.Dense && (f.limited || exact) {
		return optimizers.Newton{}, 0
	}
	if f.limited && f.linear && f.Parameters <= linalg.MaxDense {
		handOver = max(1, int(min(2*passes, latestHandOver)))
	}
	// Each remembered step costs four sweeps over θ, which must stay small beside a pass over the data.
	const shortestMemory, stepCost = 3, 100
	memory := min(longestMemory, shortestMemory+f.Pass()/(stepCost*float64(f.Parameters)))
	return optimizers.LBFGS{Memory: int(memory)}, handOver
}
