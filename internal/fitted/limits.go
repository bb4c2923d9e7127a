package fitted

import (
	"fmt"

	"github.com/expit-go/expit/internal/compiler/ir"
)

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
