package marginal

import (
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/objective"
)

// A piece is one parameter's part of a row's Jacobian: some columns of x, times a seed for each score. So it is
// as sparse as x. Where a parameter does not multiply columns of x, there are none, and the seed is the whole part.
type piece struct {
	trace.Param
	columns []int32
	seeds   []seed
}

// A seed is the same in every row, or else is an output of the program that is run over them.
type seed struct {
	value  ir.Value
	output int           // −1 if it is constant
	cells  linalg.Vector // that are not zero; without values unless it is constant
}

// width is the size of the seeds.
func (p *piece) width() int { return p.Size / max(1, len(p.columns)) }

// A jacobian yields each row's derivatives of the scores, and of the loss's own parameters, by θ.
type jacobian struct {
	p       *objective.Problem
	pieces  []piece
	varying []ir.Value // the seeds that are not constant
	whole   []int      // the pieces without columns
	// The uses of column j of x are uses[starts[j]:starts[j+1]].
	starts []int32
	uses   []use
	// direct has, for a column whose one use is a weight for each score, where in θ those start. It is −1 for any other.
	direct []int32
}

// A use is a row of a piece's parameter, and where in θ that starts.
type use struct{ piece, at int32 }

func newJacobian(p *objective.Problem) *jacobian {
	j, b := &jacobian{p: p}, p.B
	var grads [][]ir.Value
	for c := range p.Outputs() {
		grads = append(grads, p.PullBack(p.Unit(c)))
	}
	byColumn, byScore := make([][]use, p.Shape.Cols), make([]bool, len(p.Params))
	for i, grad := range p.PullBack(p.Seed) {
		_, seed := p.ColumnsOf(grad)
		byScore[i] = seed == p.Seed
	}
	for i, param := range p.ParamsOfF() {
		next, onColumns := piece{Param: param}, true
		for c := range grads {
			columns, _ := p.ColumnsOf(grads[c][i])
			onColumns = onColumns && (b.Is(grads[c][i], 0) || columns != nil && (next.columns == nil || slices.Equal(columns, next.columns)))
			if columns != nil {
				next.columns = columns
			}
		}
		if !onColumns || next.columns == nil {
			next.columns, j.whole = nil, append(j.whole, i)
		}
		for c := range grads {
			value := b.Zero(next.width())
			if next.columns == nil {
				value = b.Unsum(grads[c][i])
			} else if columns, factor := p.ColumnsOf(grads[c][i]); columns != nil {
				value = factor
			}
			next.seeds = append(next.seeds, j.newSeed(value))
		}
		for row, column := range next.columns {
			byColumn[column] = append(byColumn[column], use{int32(i), int32(param.At + row*next.width())})
		}
		j.pieces = append(j.pieces, next)
	}
	for _, uses := range byColumn {
		j.starts, j.uses = append(j.starts, int32(len(j.uses))), append(j.uses, uses...)
		if j.direct = append(j.direct, -1); len(uses) == 1 && byScore[uses[0].piece] {
			j.direct[len(j.direct)-1] = uses[0].at
		}
	}
	j.starts = append(j.starts, int32(len(j.uses)))
	return j
}

func (j *jacobian) newSeed(value ir.Value) seed {
	b, s := j.p.B, seed{value: value, output: -1}
	n := b.Node(value)
	if n.Op == ir.PerRow {
		n = b.Node(n.Args[0])
	}
	if x, ok := b.Scalar(value); ok {
		n.Op, n.Data = ir.Const, slices.Repeat([]float64{x}, n.Size)
	}
	if n.Op != ir.Const {
		if !slices.Contains(j.varying, value) {
			j.varying = append(j.varying, value)
		}
		s.output, s.cells.Index = slices.Index(j.varying, value), ir.Table(n.Size, func(i int) int { return i })
		return s
	}
	for i, x := range n.Data {
		if x != 0 {
			s.cells.Index, s.cells.Values = append(s.cells.Index, int32(i)), append(s.cells.Values, x)
		}
	}
	return s
}

// A row is what a visitor sees, until it returns.
type row struct {
	// slopes has a vector for each score and each of the loss's parameters.
	slopes []linalg.Vector
	// values holds what was asked for beside them.
	values []float64
	weight float64
}

// A pass goes over rows. They are cut into parts by their number alone, and each part is visited in order by one thread at a time.
type pass struct {
	theta []float64
	also  ir.Value
	// places gives each parameter its place in the vectors.
	places []int32
	// alike is set if those make every score's vector the same, and then a row has only the first.
	alike bool
	// keep, unless nil, may leave a row out before its slopes are made. It is given the row's number and x.
	keep  func(number int, x linalg.Vector, r *row) bool
	parts int
	visit func(part int, r *row)
}

func (j *jacobian) run(src rows.Source, job pass) error {
	const numbersAtOnce = 1 << 20
	p, outputs := j.p, append(slices.Clone(j.varying), job.also)
	mapper, err := p.Mapper(outputs...)
	if err != nil {
		return err
	}
	size, done := p.B.Size(job.also), 0
	most := 1 + numbersAtOnce/(8+p.B.Size(p.B.Concat(outputs...)))
	return src.Each(p.Ctx, func(whole *rows.Block) error {
		for lo := 0; lo < whole.N; lo += most {
			b := whole.View(ir.Table(min(most, whole.N-lo), func(i int) int { return whole.Stored(lo + i) }))
			out, err := mapper(b, job.theta)
			if err != nil {
				return err
			}
			team.Run(team.Func(func(_, part int) {
				r := row{slopes: make([]linalg.Vector, p.Width())}
				if job.alike {
					r.slopes = r.slopes[:1]
				}
				var x linalg.Vector
				for i, end := team.Boundary(b.N, part, job.parts), team.Boundary(b.N, part+1, job.parts); i < end; i++ {
					if r.weight = b.Weight(b.Stored(i)); r.weight > 0 {
						x.Index, x.Values = b.Nonzeros(x.Index[:0], x.Values[:0], b.Stored(i))
						r.values = out[len(out)-1][i*size:][:size]
						if job.keep == nil || job.keep(done+i, x, &r) {
							j.fill(r.slopes, x, out, i, job.places)
							job.visit(part, &r)
						}
					}
				}
			}), job.parts, team.Size())
			done += b.N
		}
		return p.Ctx.Err()
	})
}

// fill sets the slopes of row i, given its x and the program's outputs.
func (j *jacobian) fill(slopes []linalg.Vector, x linalg.Vector, out [][]float64, i int, places []int32) {
	scores := j.p.Outputs()
	for c := range slopes {
		index, values := slopes[c].Index[:0], slopes[c].Values[:0]
		add := func(u use, factor float64) {
			s := &j.pieces[u.piece].seeds[c]
			cells := s.cells.Values
			if s.output >= 0 {
				cells = out[s.output][i*len(s.cells.Index):]
			}
			for k, offset := range s.cells.Index {
				index, values = append(index, places[u.at+offset]), append(values, factor*cells[k])
			}
		}
		if c >= scores {
			slopes[c] = linalg.Vector{Index: append(index, places[len(places)-len(slopes)+c]), Values: append(values, 1)}
			continue
		}
		for _, k := range j.whole {
			add(use{int32(k), int32(j.pieces[k].At)}, 1)
		}
		for n, column := range x.Index {
			if at := j.direct[column]; at >= 0 {
				index, values = append(index, places[int(at)+c]), append(values, x.Values[n])
				continue
			}
			for _, u := range j.uses[j.starts[column]:j.starts[column+1]] {
				add(u, x.Values[n])
			}
		}
		for n := 1; n < len(index); n++ { // an insertion sort, since they are nearly in order
			for m := n; m > 0 && index[m] < index[m-1]; m-- {
				index[m], index[m-1], values[m], values[m-1] = index[m-1], index[m], values[m-1], values[m]
			}
		}
		slopes[c] = linalg.Vector{Index: index, Values: values}
	}
}
