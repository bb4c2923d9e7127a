package marginal

import (
	"cmp"
	"slices"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// A layout says how the Hessian is kept. Large tables come first, as sparse rows, since their levels seldom meet.
//
// Where that still costs too much, some of it is left out. Each score gets a matrix
// to itself, or a table's levels are taken as independent of all else. The mode is exact even so.
type layout struct {
	*linalg.Pattern
	// matrices is 1, or the number of the scores. Parameter j then is in matrix j % matrices.
	matrices int
	places   []int32 // of each parameter, in its matrix
}

const (
	// MostDenseLevels is the most rows of a table whose covariance is always kept whole.
	MostDenseLevels = 64
	mostJoint       = 1500 // dense parameters of several scores in one matrix
)

// table reports whether a parameter's prior and rows are those of many levels.
func (f *Fit) table(p *piece) bool {
	prior := f.priorOf(p.Param)
	return prior != nil && len(p.columns) > MostDenseLevels && len(p.columns) > prior.Order
}

func (f *Fit) priorOf(param trace.Param) *Prior {
	if i := slices.IndexFunc(f.Priors, func(p *Prior) bool { return p.At == param.At }); i >= 0 {
		return f.Priors[i]
	}
	return nil
}

func (f *Fit) layOut() error {
	p, l := f.p, &f.layout
	var tables, others []piece
	dense := p.Own
	for _, piece := range f.jacobian.pieces {
		if f.table(&piece) {
			tables = append(tables, piece)
		} else {
			others, dense = append(others, piece), dense+piece.Size
		}
	}
	if l.matrices = 1; p.Design != nil && p.Own == 0 && dense > mostJoint {
		l.matrices = p.Outputs()
	}
	if dense/l.matrices > linalg.MaxDense {
		return advice.Errorf("beside the levels of its groups, a model with learned priors has at most %d parameters, and this has %d; give a category of many levels to %s",
			linalg.MaxDense, dense/l.matrices, advice.Setting("layers.Groups"))
	}
	slices.SortStableFunc(tables, func(a, b piece) int { return cmp.Compare(b.Size, a.Size) })
	slices.SortStableFunc(others, func(a, b piece) int { // as a row gives them
		return slices.Compare(a.columns[:min(1, len(a.columns))], b.columns[:min(1, len(b.columns))])
	})
	l.places = make([]int32, len(p.Start))
	n, ends := 0, []int{0}
	for i, piece := range append(tables, others...) {
		for k := range piece.Size {
			l.places[piece.At+k] = int32(n + k/l.matrices)
		}
		if n += piece.Size / l.matrices; i < len(tables) {
			ends = append(ends, n)
		}
	}
	for j := len(p.Start) - p.Own; j < len(p.Start); j++ {
		l.places[j], n = int32(n), n+1
	}
	for _, loose := range ends {
		planner := linalg.NewPlanner(n, loose, ends[len(ends)-1])
		if loose < ends[len(ends)-1] {
			if err := f.meetings(planner); err != nil {
				return err
			}
		}
		if l.Pattern = planner.Plan(ends); l.Corner() <= linalg.MaxDense {
			break
		}
	}
	return nil
}

// meetings tells a planner which parameters share a row or a penalty.
func (f *Fit) meetings(planner *linalg.Planner) error {
	var all []int32
	for _, prior := range f.Priors {
		for r := 0; r < prior.Runs() && prior.Order > 1; r++ {
			_, all = f.run(prior, r, all)
			planner.Meet(all)
		}
	}
	return f.jacobian.run(f.p.Source, pass{theta: f.Theta, also: f.p.B.Const(0), places: f.layout.places, alike: f.layout.matrices > 1, parts: 1, visit: func(_ int, r *row) {
		all = all[:0]
		for _, slope := range r.slopes {
			all = append(all, slope.Index...)
		}
		slices.Sort(all)
		planner.Meet(slices.Compact(all))
	}})
}

// run returns the matrix that run r of a prior's weights is in, and their places there.
func (f *Fit) run(prior *Prior, r int, places []int32) (matrix int, _ []int32) {
	first, _ := prior.Run(r)
	places = places[:0]
	for k := range prior.Order {
		places = append(places, f.layout.places[first+k*prior.Width()])
	}
	return first % f.layout.matrices, places
}

// spread returns a vector of θ's size as one for each matrix, and gather takes those back.
func (l *layout) spread(v []float64) [][]float64 {
	parts := slices.Collect(slices.Chunk(make([]float64, len(v)), l.N))
	for j, x := range v {
		parts[j%l.matrices][l.places[j]] = x
	}
	return parts
}

func (l *layout) gather(v []float64, parts [][]float64) {
	for j := range v {
		v[j] = parts[j%l.matrices][l.places[j]]
	}
}
