package engine

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// stagesOf spells a plan's stages, and stars the values that take only a band of memory.
func stagesOf(p *Plan) string {
	var stages []string
	for _, s := range p.stages {
		var names []string
		for _, v := range s.steps {
			name := p.nodes[v].Op.String()
			if p.values[v].local && len(s.steps) > 1 {
				name += "*"
			}
			names = append(names, name)
		}
		stages = append(stages, strings.Join(names, " "))
	}
	return strings.Join(stages, " | ")
}

func TestScheduleFusesLayersAndChains(t *testing.T) {
	var b ir.Builder
	x := b.Input(3)
	h := b.Zip(ir.Max, b.Add(b.Linear(x, b.Arg(ir.Theta, 0, 24)), b.Arg(ir.Theta, 24, 8)), b.Const(0))
	d := b.Mul(b.Map(ir.Tanh, h), b.Sub(b.Const(1), b.Map(ir.Square, h)))
	plan := must(Compile(must(b.Program(b.Outer(x, d), b.SumRows(d))), false))
	if got, want := stagesOf(plan), "input | matmul | tanh square sub mul sum_rows | outer"; got != want {
		t.Errorf("stages are %q, want %q", got, want)
	}
	plan = must(Compile(must(b.Program(b.Outer(h, d))), false))
	if got, want := stagesOf(plan), "input | matmul | tanh square* sub* mul | outer"; got != want {
		t.Errorf("stages are %q, want %q", got, want)
	}
}

// A stage works on the first lines of a value before the last, so it must not overwrite a line that a later band reads.
func TestStageKeepsALineThatItBroadcasts(t *testing.T) {
	const n, cols = 500, 30
	var b ir.Builder
	x := b.Input(cols)
	scaled := b.Mul(x, b.Slice(x, 0, 1))
	block := layouts(rand.New(rand.NewPCG(1, 4)), n, cols)[0]
	want := slices.Clone(block.F64)
	for i, x := range block.F64 {
		want[i] = x*block.F64[i-i%cols] + math.Exp(x)
	}
	near(t, "rows", must(Map(t.Context(), must(b.Program(b.Add(scaled, b.Map(ir.Exp, x)))), block))[0], want, 1e-14)
}
