package model

import (
	"context"
	"sync"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
)

// A routine is a compiled program, with runners to lend to those who call it at the same time.
type routine struct {
	plan    *engine.Plan
	sizes   []int // of the outputs
	args    [ir.Slots][]float64
	runners sync.Pool
}

func newRoutine(p *Parts, b *ir.Builder, outputs ...ir.Value) (*routine, error) {
	r := &routine{}
	for i, v := range outputs {
		outputs[i], r.sizes = b.PerRow(v), append(r.sizes, b.Size(v))
	}
	program, err := b.Program(outputs...)
	if err != nil {
		return nil, err
	}
	r.args[ir.Theta] = p.Theta
	r.plan, err = engine.Compile(program, p.Encoding.Sparse)
	return r, err
}

// run writes the outputs for a block, which are each out[i] from row at on. The scales are slot ir.Scales.
func (r *routine) run(ctx context.Context, b *rows.Block, out [][]float64, at int, scales ...float64) error {
	runner, ok := r.runners.Get().(*engine.Runner[float64])
	if !ok {
		runner = engine.NewRunner[float64](r.plan)
	}
	defer r.runners.Put(runner)
	dst, args := make([][]float64, len(out)), r.args
	for i, size := range r.sizes {
		dst[i] = out[i][at*size:][:b.N*size]
	}
	args[ir.Scales] = scales
	return runner.Map(ctx, b, dst, args[:]...)
}

// A predictor is what every prediction needs.
type predictor struct {
	parts   *Parts
	classes []string
	scores  int
	offset  bool // each row needs one

	// affine is nil unless f is.
	affine *affine
	// direct is the length of a row that affine can take as it stands, or -1.
	direct int

	// batch gives the scores, then any probabilities, then their logarithms if those do not follow from the scores.
	batch *routine
	// single gives the scores, then the probabilities if they do not follow from those.
	// It is nil where affine does all that.
	single     *engine.Scorer
	workspaces sync.Pool
}

func newPredictor(p *Parts) (*predictor, error) {
	r := &predictor{parts: p, classes: p.ClassNames(), scores: p.NumScores(), offset: p.NeedsOffset(), direct: -1, affine: fold(p)}
	var b ir.Builder
	outputs := []ir.Value{p.ImportScores(&b)}
	if p.HasProba() {
		proba, logProba := p.ImportProba(&b, outputs[0])
		outputs = append(outputs, proba)
		if p.Link == Own {
			outputs = append(outputs, logProba)
		}
	}
	var folded []float64
	if r.affine != nil {
		outputs = b.Replace(map[ir.Value]ir.Value{outputs[0]: r.affine.build(&b)}, outputs...)
		folded = r.affine.weights
		if !r.offset && p.Link != Own && takesAnyNumbers(p.Encoding) {
			r.direct = p.Encoding.Width()
		}
	}
	var err error
	if r.batch, err = newRoutine(p, &b, outputs...); err != nil {
		return nil, err
	}
	r.batch.args[ir.Extra] = folded
	single := r.batch
	switch {
	case p.Link != Own && r.affine != nil:
		return r, nil
	case p.Link == Own:
		single, err = newRoutine(p, &b, outputs[:2]...)
	case p.Link == Logit:
		single, err = newRoutine(p, &b, outputs[:1]...)
	}
	if err != nil {
		return nil, err
	}
	r.single, err = engine.NewScorer(single.plan, r.batch.args[:]...)
	return r, err
}
