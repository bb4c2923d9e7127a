package objective

import (
	"slices"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// A Pass is a sum over rows that is compiled when it is first run, and can then run on any problem of the same Form.
type Pass[F kernel.Float] struct {
	runner  *engine.Runner[F]
	args    [ir.Slots][]F
	outputs int
}

// compile compiles the outputs, unless that was done.
func (s *Pass[F]) compile(p *Problem, outputs func() []ir.Value) error {
	if s.runner != nil {
		return nil
	}
	values := outputs()
	plan, err := engine.CompileValues(p.B, p.Shape.Sparse, values...)
	if err == nil {
		s.runner, s.outputs = engine.NewRunner[F](plan), len(values)
	}
	return err
}

// Set copies an argument in.
func (s *Pass[F]) Set(slot int, values ...float64) {
	s.args[slot] = slices.Grow(s.args[slot][:0], len(values))[:len(values)]
	kernel.Convert(s.args[slot], values)
}

// run sums over p's rows at theta, and leaves the outputs in the runner.
func (s *Pass[F]) run(p *Problem, theta []float64, outputs func() []ir.Value) error {
	if err := s.compile(p, outputs); err != nil {
		return err
	}
	s.Set(ir.Theta, theta...)
	s.Set(ir.Scales, 1/p.Weight, p.prior)
	return s.runner.Sum(p.Ctx, p.Source, s.args[:]...)
}

// Sum runs the pass over p's rows and returns copies of its outputs.
func (s *Pass[F]) Sum(p *Problem, theta []float64, outputs func() []ir.Value) ([][]float64, error) {
	if err := s.run(p, theta, outputs); err != nil {
		return nil, err
	}
	out := make([][]float64, s.outputs)
	for i := range out {
		out[i] = make([]float64, len(s.runner.Output(i)))
		kernel.Convert(out[i], s.runner.Output(i))
	}
	return out, nil
}

// Vector is Sum for a pass with one output.
func (s *Pass[F]) Vector(p *Problem, theta []float64, output func() ir.Value) ([]float64, error) {
	out, err := s.Sum(p, theta, func() []ir.Value { return []ir.Value{output()} })
	if err != nil {
		return nil, err
	}
	return out[0], nil
}

// Precisions is a pass that can run in float64 or float32.
type Precisions struct {
	float64 Pass[float64]
	float32 Pass[float32]
}

// Set copies an argument in.
func (s *Precisions) Set(slot int, values ...float64) {
	s.float64.Set(slot, values...)
	s.float32.Set(slot, values...)
}

// Vector is [Pass.Vector] in the precision asked for.
func (s *Precisions) Vector(p *Problem, inFloat32 bool, theta []float64, output func() ir.Value) ([]float64, error) {
	if inFloat32 {
		return s.float32.Vector(p, theta, output)
	}
	return s.float64.Vector(p, theta, output)
}

// scalar returns the one number of a vector.
func scalar(v []float64, err error) (float64, error) {
	if err != nil {
		return 0, err
	}
	return v[0], nil
}
