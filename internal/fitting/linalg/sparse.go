package linalg

import (
	"context"
	"math"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

// A Vector is zero but at the places of Index, which ascend.
type Vector struct {
	Index  []int32
	Values []float64
}

// A Symmetric matrix holds the cells of its pattern: those of the sparse rows, and then the corner, row-major.
type Symmetric struct {
	*Pattern
	Cells []float64
}

// NewSymmetric returns zeros.
func NewSymmetric(p *Pattern) Symmetric {
	return Symmetric{p, make([]float64, p.starts[p.Head]+p.Corner()*p.Corner())}
}

func (m Symmetric) corner() []float64 { return m.Cells[m.starts[m.Head]:] }

// cornerRow is the place of row i's cell in column 0, if the corner reached that far.
func (m Symmetric) cornerRow(i int) int { return m.starts[m.Head] + (i-m.Head)*m.Corner() - m.Head }

// Diagonal returns the cell in row and column i.
func (m Symmetric) Diagonal(i int) *float64 {
	if i < m.Head {
		return &m.Cells[m.starts[i]]
	}
	return &m.Cells[m.cornerRow(i)+i]
}

// Places sets dst to where in Cells row i has its cells in some columns, which ascend from i on. It leaves out those that a loose row lacks.
func (m Symmetric) Places(dst []int, i int, columns []int32) []int {
	dst = dst[:0]
	switch {
	case i >= m.Head:
		for _, j := range columns {
			dst = append(dst, m.cornerRow(i)+int(j))
		}
	case i >= m.Loose:
		at := m.starts[i]
		for _, j := range columns {
			for m.columns[at] < j {
				at++
			}
			dst = append(dst, at)
		}
	case len(columns) > 0 && int(columns[0]) == i:
		dst = append(dst, m.starts[i])
	}
	return dst
}

// AddOuter adds the upper half of weight·u·vᵀ. It returns its scratch, for the next call.
func (m Symmetric) AddOuter(weight float64, u, v Vector, scratch []int) []int {
	index, values, cells := v.Index, v.Values, m.Cells
	for a, i := range u.Index {
		for len(index) > 0 && index[0] < i {
			index, values = index[1:], values[1:]
		}
		scale := weight * u.Values[a]
		if int(i) < m.Head {
			scratch = m.Places(scratch, int(i), index)
			for b, at := range scratch {
				cells[at] += scale * values[b]
			}
			continue
		}
		addScattered(cells, m.cornerRow(int(i)), scale, index, values)
	}
	return scratch
}

func addScattered(cells []float64, row int, scale float64, index []int32, values []float64) {
	for b, x := range values[:len(index)] {
		cells[row+int(index[b])] += scale * x
	}
}

// Times sets dst to the product with v, at v's own places. It returns its scratch, for the next call.
func (m Symmetric) Times(dst []float64, v Vector, scratch []int) []int {
	clear(dst)
	return m.addTimes(dst, v, len(v.Index), scratch)
}

// addTimes adds to dst what the rows and columns of v's first places contribute to Times.
func (m Symmetric) addTimes(dst []float64, v Vector, first int, scratch []int) []int {
	for a, i := range v.Index[:first] {
		scratch = m.Places(scratch, int(i), v.Index[a:])
		own, values, later := v.Values[a], v.Values[a+1:], dst[a+1:]
		sum := m.Cells[scratch[0]] * own
		for b, at := range scratch[1:] {
			sum += m.Cells[at] * values[b]
			later[b] += m.Cells[at] * own
		}
		dst[a] += sum
	}
	return scratch
}

// A SparseCholesky is [Cholesky] for a Symmetric matrix.
type SparseCholesky struct {
	m      Symmetric
	corner *Cholesky
	// Weakest is as in a Cholesky.
	Weakest float64
}

// later returns a sparse row's cells after its diagonal.
func (m Symmetric) later(i int) Vector {
	return Vector{m.row(i)[1:], m.Cells[m.starts[i]+1 : m.starts[i+1]]}
}

// Factor overwrites m with its factor. Only a row of the corner may depend on those before it, and is then skipped as in [Factor].
func (m Symmetric) Factor(ctx context.Context, tol float64) (*SparseCholesky, error) {
	rest := OuterSum{To: m}
	for i := range m.Head {
		pivot, later := m.Diagonal(i), m.later(i)
		if !(*pivot > 0) {
			return &SparseCholesky{Weakest: -1}, nil
		}
		*pivot = math.Sqrt(*pivot)
		for b := range later.Values {
			later.Values[b] /= *pivot
		}
		rest.Add(-1, later, later)
	}
	rest.Flush()
	corner, err := FactorContext(ctx, m.corner(), m.Corner(), tol)
	if err != nil {
		return nil, err
	}
	return &SparseCholesky{m, corner, corner.Weakest}, nil
}

// Pivot is the curvature that row i has beyond what those before it explain.
func (c *SparseCholesky) Pivot(i int) float64 { return *c.m.Diagonal(i) * *c.m.Diagonal(i) }

// Forward replaces x by R⁻ᵀx.
func (c *SparseCholesky) Forward(x []float64) {
	for i := range c.m.Head {
		if x[i] != 0 {
			x[i] /= *c.m.Diagonal(i)
			later := c.m.later(i)
			addScattered(x, 0, -x[i], later.Index, later.Values)
		}
	}
	c.corner.Forward(x[c.m.Head:])
}

// Back replaces x by R⁻¹x.
func (c *SparseCholesky) Back(x []float64) {
	c.corner.Back(x[c.m.Head:])
	for i := c.m.Head - 1; i >= 0; i-- {
		later := c.m.later(i)
		rest := x[i]
		for b, j := range later.Index {
			rest -= later.Values[b] * x[j]
		}
		x[i] = rest / *c.m.Diagonal(i)
	}
}

// CornerColumns returns some columns of the inverse, which must be in the corner, as a matrix with a row for each place.
func (c *SparseCholesky) CornerColumns(ctx context.Context, places []int32) ([]float64, error) {
	n, m := c.m.Corner(), len(places)
	root, err := c.corner.InverseRootContext(ctx)
	if err != nil || m == 0 {
		return nil, err
	}
	var picked []float64
	for _, j := range places {
		picked = append(picked, root[(int(j)-c.m.Head)*n:][:n]...)
	}
	x := append(make([]float64, c.m.Head*m, c.m.N*m), Product(Dense(root, n, n), Dense(picked, m, n).T())...)
	for i := c.m.Head - 1; i >= 0 && ctx.Err() == nil; i-- {
		later := c.m.later(i)
		kernel.SparseMul(x[i*m:][:m], kernel.Sparse[float64]{Starts: []int{0, len(later.Index)}, Index: later.Index, Values: later.Values}, x, m)
		Scale(x[i*m:][:m], -1 / *c.m.Diagonal(i))
	}
	return x, ctx.Err()
}

// LogDet returns the log determinant without the skipped rows, and the rank.
func (c *SparseCholesky) LogDet() (logDet float64, rank int) {
	logDet, rank = c.corner.LogDet()
	for i := range c.m.Head {
		logDet += math.Log(c.Pivot(i))
	}
	return logDet, rank + c.m.Head
}

// Inverse returns those cells of the inverse that are in the pattern, by Takahashi's recursion.
func (c *SparseCholesky) Inverse(ctx context.Context) (Symmetric, error) {
	z, n := NewSymmetric(c.m.Pattern), c.m.Corner()
	root, err := c.corner.InverseRootContext(ctx)
	if err == nil { // a band of columns at a time, whose rows of the root start at the diagonal
		err = inBands(ctx, n, func(lo, hi int, scratch *kernel.Scratch) {
			kernel.MatMul(window(z.corner(), n, 0, lo, hi, hi-lo), window(root, n, 0, lo, hi, n-lo), window(root, n, lo, lo, hi-lo, n-lo).T(), false, scratch)
		})
	}
	if err == nil {
		err = z.timesCorner(ctx, c.m)
	}
	var scratch []int
	for i := z.Head - 1; i >= 0 && err == nil; i-- {
		pivot, later, cells := *c.m.Diagonal(i), c.m.later(i), z.later(i).Values
		head, _ := z.split(later)
		scratch = z.addTimes(cells, later, len(head.Index), scratch)
		explained := 0.0
		for b, r := range later.Values {
			explained += r * cells[b]
			cells[b] /= -pivot
		}
		*z.Diagonal(i) = (1 + explained) / (pivot * pivot)
	}
	return z, err
}
