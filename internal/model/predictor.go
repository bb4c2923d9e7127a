package model

import (
	"sync"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// A predictor is what every prediction needs.
type predictor struct {
	parts   *Parts
	classes []string
	scores  int
	offset  bool // each row needs one
	numeric bool // every dense row of finite numbers is its own encoding

	// affine is nil unless f is.
	affine *affine
	// direct is the length of a row that affine can take as it stands, or -1.
	direct int

	// single gives the scores, then a family's mean, or the probabilities if they do not follow from the scores.
	// It is nil where affine does all that.
	single     *engine.Scorer
	workspaces sync.Pool
}

func newPredictor(p *Parts) (*predictor, error) {
	r := &predictor{parts: p, classes: p.ClassNames(), scores: p.NumScores(), offset: p.NeedsOffset(), direct: -1, affine: fold(p)}
	r.numeric = takesAnyNumbers(p.Encoding) && !p.Encoding.Sparse
	if r.affine != nil && p.Link != Own {
		if !r.offset && takesAnyNumbers(p.Encoding) {
			r.direct = p.Encoding.Width()
		}
		if p.Family == nil {
			return r, nil
		}
	}
	outputs := 1
	if p.Link == Own || p.Family != nil {
		outputs = 2
	}
	single, err := newOutputs[float64](p, r.affine, outputs)
	if err != nil {
		return nil, err
	}
	r.single, err = engine.NewScorer(single.plan, single.args[:]...)
	return r, err
}

// sizes are those of a batch's outputs: the scores, then a family's mean or any probabilities, then their logarithms if those do not follow from the scores.
func (r *predictor) sizes() []int {
	switch r.parts.Link {
	case Logit:
		return []int{r.scores, len(r.classes)}
	case Own:
		return []int{r.scores, len(r.classes), len(r.classes)}
	}
	if r.parts.Family != nil {
		return []int{r.scores, r.parts.Family.values()}
	}
	return []int{r.scores}
}

func newBatch[F kernel.Float](r *predictor, mostMagnitude float64) (*routine[F], error) {
	folded := r.affine
	if folded != nil && folded.magnitude > mostMagnitude {
		folded = nil
	}
	return newOutputs[F](r.parts, folded, len(r.sizes()))
}

// newOutputs compiles so many of the scores, the probabilities and their logarithms. Unless it is nil, folded stands for f.
func newOutputs[F kernel.Float](p *Parts, folded *affine, count int) (*routine[F], error) {
	var b ir.Builder
	outputs := []ir.Value{p.ImportScores(&b)}
	if p.Family != nil {
		outputs = append(outputs, p.ImportMean(&b, outputs[0]))
	} else if count > 1 {
		proba, logProba := p.ImportProba(&b, outputs[0])
		outputs = append(outputs, proba, logProba)[:count]
	}
	if folded == nil {
		return newRoutine[F](p, &b, nil, outputs...)
	}
	return newRoutine[F](p, &b, folded.weights, b.Replace(map[ir.Value]ir.Value{outputs[0]: folded.build(&b)}, outputs...)...)
}
