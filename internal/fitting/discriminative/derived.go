package discriminative

import (
	"fmt"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/objective"
)

// addDerived gives each derived quantity a line after the coefficients.
func (o *outcome) addDerived() error {
	p := o.problem
	var names []string
	for _, d := range p.Derived {
		for i := range p.B.Size(d.Value) {
			if names = append(names, d.Name); p.B.Size(d.Value) > 1 {
				names[len(names)-1] += fmt.Sprintf("[%d]", i)
			}
		}
	}
	if names == nil {
		return nil
	}
	values, err := new(objective.Pass[float64]).Vector(p.Over(nil), o.result.X, o.derived)
	o.addLines(names, o.relative(values, o.result.X))
	return err
}

// addLines adds some that are no coefficients to the end of the table.
func (o *outcome) addLines(names []string, values []float64) {
	e := o.parts.Estimates
	first, before := len(e.Values), e.Name
	e.Values, e.Derived = append(e.Values, values...), e.Derived+len(names)
	e.Name = func(i int) (term, class string) {
		if i < first {
			return before(i)
		}
		return names[i-first], ""
	}
}

func (f *fitting) derived() ir.Value {
	var all []ir.Value
	for _, d := range f.problem.Derived {
		all = append(all, d.Value)
	}
	return f.problem.B.Concat(all...)
}

// slopes returns how each line of the table changes along each direction in θ. For a derived quantity that is the delta method.
func (o *outcome) slopes(directions [][]float64) (byLine [][]float64, _ error) {
	p, b := o.problem, o.problem.B
	byLine = make([][]float64, len(o.parts.Estimates.Values))
	var tangent objective.Pass[float64]
	for _, direction := range directions {
		lines := o.terms.values(direction)
		if p.Derived != nil {
			tangent.Set(ir.Direction, direction...)
			more, err := tangent.Vector(p.Over(nil), o.result.X, func() ir.Value { return b.Tangent(b.AlongSlot(ir.Direction), o.derived())[0] })
			if err != nil {
				return nil, err
			}
			lines = append(lines, o.relative(more, direction)...)
		}
		for line, x := range lines {
			byLine[line] = append(byLine[line], x)
		}
	}
	return byLine, nil
}
