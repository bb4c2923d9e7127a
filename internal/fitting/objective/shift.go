package objective

import (
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// Shifted is a linear model on x less a centre. Only its intercept differs from the model's
// own θ, but a column that lies far from zero no longer cancels against that in each row.
type Shifted struct {
	Problem *Problem
	// Centre is nil if nothing is shifted.
	Centre []float64
}

// Shift shifts the columns if one lies further from zero than so many times its spread, and a free intercept makes up for it.
func (p *Problem) Shift(spreads float64) (*Shifted, error) {
	if !p.OnColumns() || p.Shape.Sparse || !p.FreeIntercept() {
		return &Shifted{Problem: p}, nil
	}
	low, high, err := p.Bulk(nil)
	far := false
	for k, x := range low {
		indicator := x == 1 && high[k] == 1
		far = far || !indicator && math.Abs(x) > spreads*(high[k]-x)
	}
	if !far {
		return &Shifted{Problem: p}, err
	}
	if p.shifted == nil {
		p.shifted = p.onShifted(low)
		p.shifted.Start = (&Shifted{p, low}).FromTheta(p.Start)
	}
	q := *p
	q.Form = p.shifted
	return &Shifted{&q, low}, nil
}

// FreeIntercept reports whether the design has an intercept that no prior or bound holds.
func (f *Form) FreeIntercept() bool {
	if f.Design == nil || !f.Design.Intercept {
		return false
	}
	at := f.Design.At[0]
	return f.Unlimited(at, f.Outputs()) && !f.B.Uses(f.Penalty, func(n ir.Node) bool {
		return n.Op == ir.Arg && n.Dims[0] == ir.Theta && n.Dims[1] < at+f.Outputs() && at < n.Dims[1]+n.Size
	})
}

func (f *Form) onShifted(centre []float64) *Form {
	b, g, x := f.B, *f.Graph, f.Design.Parts[0]
	swaps := map[ir.Value]ir.Value{x: b.Sub(x, b.Const(centre...))}
	for _, mark := range []*ir.Value{&g.Scores, &g.Seed} {
		swaps[*mark] = b.Mark(b.Replace(swaps, *mark)[0])
		*mark = swaps[*mark]
	}
	out := b.Replace(swaps, append([]ir.Value{g.Loss, g.Link, g.Cost}, g.Grads...)...)
	g.Loss, g.Link, g.Cost, g.Grads = out[0], out[1], out[2], out[3:]
	return f.withGraph(&g)
}

// ToTheta returns the model's own θ for one of the shifted model. It maps directions too.
func (s *Shifted) ToTheta(x []float64) []float64 { return s.move(x, -1) }

// FromTheta is the inverse of ToTheta.
func (s *Shifted) FromTheta(theta []float64) []float64 { return s.move(theta, 1) }

func (s *Shifted) move(x []float64, sign float64) []float64 {
	x = slices.Clone(x)
	for j := 0; j < len(s.Centre) && x != nil; j++ {
		at, k := s.Problem.Design.At, s.Problem.Outputs()
		kernel.Axpy(x[at[0]:][:k], sign*s.Centre[j], x[at[j+1]:][:k])
	}
	return x
}

// Bulk returns, for each feature of the design but the intercept, the range of the middle ones of a few rows.
func (p *Problem) Bulk(theta []float64) (low, high []float64, _ error) {
	const few, trimmed = 15, 4 // a quarter at each end
	if p.low != nil && p.Linear {
		return p.low, p.high, nil
	}
	b, err := p.Source.Sample(p.Ctx, few, p.Shuffle)
	if err != nil {
		return nil, nil, err
	}
	out := [][]float64{nil}
	if p.OnColumns() && b.F64 != nil { // compiling a pass would be a good part of a small fit
		for i := range b.N {
			out[0] = append(out[0], b.F64[b.Stored(i)*b.Stride:][:b.Cols]...)
		}
	} else if out, err = p.Map(b, theta, p.B.Concat(p.Design.Parts...)); err != nil {
		return nil, nil, err
	}
	width, column := len(out[0])/b.N, make([]float64, b.N)
	low, high = make([]float64, width), make([]float64, width)
	for k := range width {
		for i := range column {
			column[i] = out[0][i*width+k]
		}
		slices.Sort(column)
		low[k], high[k] = column[b.N/trimmed], column[b.N-1-b.N/trimmed]
	}
	p.low, p.high = low, high
	return low, high, nil
}
