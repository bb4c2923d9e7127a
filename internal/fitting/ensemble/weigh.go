package ensemble

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/model"
)

// heldOut has what each form says of rows that it was not fitted to.
type heldOut struct {
	forms   []model.Parts
	outputs [][]float64 // of each form, row after row
	labels  rows.Block  // the rows' targets and weights
}

// add adds a form.
func (h *heldOut) add(ctx context.Context, c *candidate, folds []fold) error {
	var outputs []float64
	h.labels = rows.Block{}
	for k, fold := range folds {
		var b ir.Builder
		member := c.byFold[k].parts()
		output, err := importOutput(&b, member, member.Encoding)
		if err != nil {
			return err
		}
		program, err := b.Program(output)
		if err != nil {
			return err
		}
		err = member.Encoding.Each(ctx, (*table.Table)(fold.test), true, func(_ int, block *rows.Block, _ []encode.Flags) error {
			out, err := engine.Map(ctx, program, block)
			if err != nil {
				return err
			}
			outputs = append(outputs, out[0]...)
			labels := rows.Block{Y: block.Y, W: block.W, Targets: block.Targets}
			for i := range block.N {
				h.labels.Append(&labels, block.Stored(i))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	form, err := c.parts()
	h.forms, h.outputs = append(h.forms, form), append(h.outputs, outputs)
	if err != nil || c.Kind != Network || form.Family == nil {
		return err
	}
	return h.fitOwn(ctx, len(h.forms)-1)
}

// fitOwn scales each parameter of a form's likelihood, such as a spread, to suit the held-out rows.
// A network stops before they have settled, and they have seen only its training rows under dropout.
func (h *heldOut) fitOwn(ctx context.Context, form int) error {
	const widest, finest, mostMoves = 4, 1.01, 3 // factors; moves at each
	own := h.forms[form].Family.Own
	least, err := h.meanLoss(ctx, h.only(form))
	for step := float64(widest); step > finest; step = math.Sqrt(step) {
		for j := range own {
			for _, factor := range []float64{step, 1 / step} {
				for move := 0; move < mostMoves && err == nil; move++ {
					var loss float64
					before := own[j]
					own[j] *= factor
					if loss, err = h.meanLoss(ctx, h.only(form)); !(loss < least) {
						own[j] = before
						break
					}
					least = loss
				}
			}
		}
	}
	return err
}

// only returns the weights that pick one form.
func (h *heldOut) only(form int) []float64 {
	weights := make([]float64, len(h.forms))
	weights[form] = 1
	return weights
}

// losses returns each row's weighted loss under an average of the forms.
func (h *heldOut) losses(ctx context.Context, weights []float64) ([]float64, error) {
	block, width := h.labels, len(h.outputs[0])/h.labels.N
	block.Cols = width * len(h.forms)
	block.Stride, block.F64 = block.Cols, make([]float64, 0, block.N*block.Cols)
	for i := range block.N {
		for _, outputs := range h.outputs {
			block.F64 = append(block.F64, outputs[i*width:][:width]...)
		}
	}
	var b ir.Builder
	var outputs []ir.Value
	for i, w := range weights {
		if w > 0 {
			outputs = append(outputs, b.Slice(b.Input(block.Cols), i*width, (i+1)*width))
		}
	}
	a := average{h.forms, weights}.weighted()
	mixed := a.mix(&b, outputs)
	var loss ir.Value
	switch family := a.family(); {
	case family != nil:
		loss = family.Import(&b, family.Loss, mixed)
	case a.members[0].HasProba():
		loss = b.Map(ir.Neg, b.Zip(ir.Mask, mixed, b.OneHot(b.Target(), width)))
	default:
		loss = b.Mul(b.Map(ir.Square, b.Sub(mixed, b.Target())), b.Const(0.5))
	}
	out, err := engine.MapValues(ctx, &b, &block, nil, b.Zip(ir.Mask, b.Mul(b.Sum(loss), b.Weight()), b.Weight()))
	if err != nil {
		return nil, err
	}
	return out[0], nil
}

// weight is that of all the rows.
func (h *heldOut) weight() float64 {
	if h.labels.W == nil {
		return float64(h.labels.N)
	}
	return floats.Sum(h.labels.W)
}

func (h *heldOut) meanLoss(ctx context.Context, weights []float64) (float64, error) {
	each, err := h.losses(ctx, weights)
	return floats.Sum(each) / h.weight(), err
}

// weigh returns the weights that have the least loss. Each form in turn takes the share that suits it best from those before it.
func (h *heldOut) weigh(ctx context.Context) ([]float64, error) {
	const steps = 10
	weights := h.only(0)
	plain, err := h.losses(ctx, weights)
	if err != nil {
		return nil, err
	}
	least := plain
	for k := 1; k < len(weights); k++ {
		before := weights
		for step := 1.0; step <= steps; step++ {
			trial := floats.ScaleTo(make([]float64, len(before)), 1-step/steps, before)
			trial[k] = step / steps
			each, err := h.losses(ctx, trial)
			if err != nil {
				return nil, err
			}
			if floats.Sum(each) < floats.Sum(least) {
				weights, least = trial, each
			}
		}
	}
	if !h.clearlyBelow(least, plain) {
		return h.only(0), nil
	}
	// Two rows may have made so small a gain. Going half way keeps most of it if it is true, and costs little if not.
	if h.forms[0].HasProba() && floats.Sum(plain)-floats.Sum(least) < 2*confidentError*min(1, h.weight()/float64(len(plain))) {
		floats.Add(weights, h.only(0))
		floats.Scale(0.5, weights)
	}
	return weights, nil
}

// confidentError is −log of the probability that such an error gives the true class.
const confidentError = 5

// clearlyBelow reports whether some rows' losses are on average below others by 1.5 standard errors. For weights that were fitted to those
// rows, that is a test at 3 of whether any weight should move. It is strict because a network has chosen on the same rows when to stop.
//
// Where classes hardly overlap, mere confidence gains a little on every row. So it must also gain what one confident error would lose.
func (h *heldOut) clearlyBelow(losses, plain []float64) bool {
	const errors = 1.5
	n := float64(len(plain))
	gain, deviation := stat.MeanStdDev(floats.SubTo(make([]float64, len(plain)), plain, losses), nil)
	least := errors * deviation / math.Sqrt(n)
	if h.forms[0].HasProba() {
		least = max(least, confidentError*h.weight()/n/n)
	}
	return math.IsInf(gain, 1) || gain > least
}
