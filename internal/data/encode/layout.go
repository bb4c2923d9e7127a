package encode

import (
	"slices"
	"sync"

	"github.com/expit-go/expit/internal/data/table"
)

// A layout is what follows from an encoding's fields, in the form that writing needs.
type layout struct {
	width   int
	starts  []int       // of each input and of the gap indicators
	bases   []int       // the start of each, and then the width
	splines [][2]spline // of each basis
	numeric bool        // each input is one value of x
	text    bool
	runs    []run
	missing table.MissingCodes

	once  sync.Once
	index index
}

// A run is one category or text, or consecutive inputs that are one value of x each.
type run struct {
	lo, hi int
	kind   table.Kind
}

// An index finds things by their text. It is built at first use, which a fit
// of numbers never comes to.
type index struct {
	levels  []levelIndex
	classes classIndex
	inputs  map[int32]int32 // by position, if the encoding has Positions
}

func (e *Encoding) laid() *layout {
	if e.layout != nil {
		return e.layout
	}
	return e.lay()
}

func (e *Encoding) lay() *layout {
	l := &layout{numeric: true, missing: table.NewMissingCodes(e.Missing)}
	if e.Inputs == nil {
		l.width, l.runs = e.NumInputs()+len(e.Gaps), []run{{hi: e.NumInputs()}}
		l.bases = []int{l.width}
		return l
	}
	l.starts = make([]int, len(e.Inputs)+1)
	for k := range e.Inputs {
		in, last := &e.Inputs[k], len(l.runs)-1
		l.starts[k+1] = l.starts[k] + in.Width()
		l.numeric, l.text = l.numeric && in.numeric() && !in.GapOnly, l.text || in.Kind == table.Text
		switch {
		case in.GapOnly:
		case !in.numeric():
			l.runs = append(l.runs, run{k, k + 1, in.Kind})
		case last >= 0 && l.runs[last].kind == table.Number && l.runs[last].hi == k:
			l.runs[last].hi++
		default:
			l.runs = append(l.runs, run{k, k + 1, table.Number})
		}
	}
	l.width = l.starts[len(e.Inputs)] + len(e.Gaps)
	l.bases = []int{l.width}
	for i := range e.Bases {
		l.width += e.basisWidth(&e.Bases[i])
		l.bases = append(l.bases, l.width)
		factors := e.Bases[i].Factors
		l.splines = append(l.splines, [2]spline{e.spline(&factors[0]), e.spline(&factors[len(factors)-1])})
	}
	return l
}

// isCode reports whether a number stands for a missing cell.
func (l *layout) isCode(v float64) bool { return slices.Contains(l.missing.Numbers, v) }

func (l *layout) start(k int) int {
	if l.numeric {
		return k
	}
	return l.starts[k]
}

func (l *layout) indexed(e *Encoding) *index {
	l.once.Do(func() {
		l.index.classes = newClassIndex(e.Classes)
		l.index.inputs = make(map[int32]int32, len(e.Positions))
		for k, j := range e.Positions {
			l.index.inputs[j] = int32(k)
		}
		if l.numeric {
			return
		}
		l.index.levels = make([]levelIndex, len(e.Inputs))
		for k := range e.Inputs {
			if !e.Inputs[k].numeric() {
				l.index.levels[k] = newLevelIndex(e, k)
			}
		}
	})
	return &l.index
}
