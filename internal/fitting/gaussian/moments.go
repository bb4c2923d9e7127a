// Package gaussian fits normal distributions to groups of rows, in closed form or by EM,
// and states their log densities as programs. Every pass over the rows is a
// program of sums, so it runs in memory, on a stream or on a cluster alike.
package gaussian

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
)

// A Form is the shape of the covariances.
type Form uint8

// The forms. Spherical variances are stored as Diagonal ones.
const (
	Full Form = iota
	Diagonal
	Tied
	Spherical
)

func (f Form) diagonal() bool { return f == Diagonal || f == Spherical }

func (f Form) seconds() ir.Seconds {
	return [...]ir.Seconds{Full: ir.Products, Diagonal: ir.Squares, Tied: ir.Pooled, Spherical: ir.Squares}[f]
}

// A Layout says how the means and covariances of K groups of D columns are stored.
type Layout struct {
	Form Form
	K, D int
}

// The limits on memory and time.
const mostColumns, mostDiagonalColumns, mostNumbers = 4096, 1 << 15, 1 << 25

// Check refuses a layout past the limits.
func (l Layout) Check() error {
	switch {
	case l.Form.diagonal() && l.D > mostDiagonalColumns:
		return fmt.Errorf("%d Gaussian columns are past the limit of %d; use multinomial or Bernoulli naive Bayes, or fewer columns", l.D, mostDiagonalColumns)
	case !l.Form.diagonal() && l.D > mostColumns:
		return fmt.Errorf("a covariance matrix of %d columns is past the limit of %d; use naive Bayes, a diagonal covariance or fewer columns", l.D, mostColumns)
	case l.K > mostNumbers/l.D || l.size() > mostNumbers:
		return fmt.Errorf("%d Gaussians in %d columns need more than the limit of %d numbers; use a tied or diagonal covariance, or fewer columns", l.K, l.D, mostNumbers)
	}
	return nil
}

func (l Layout) size() int { return l.Form.seconds().Size(l.K, l.D) }

// blocks is the number of covariances, and block the one of group c.
func (l Layout) blocks() int {
	if l.Form == Tied {
		return 1
	}
	return l.K
}

func (l Layout) block(all []float64, c int) []float64 {
	size := l.size() / l.blocks()
	return all[c%l.blocks()*size:][:size]
}

// onDiagonal is the place of column j's variance in a block.
func (l Layout) onDiagonal(j int) int {
	if l.Form.diagonal() {
		return j
	}
	return j*l.D + j
}

// Moments are the weight, mean and maximum-likelihood covariance of each group.
type Moments struct {
	Layout
	Weights, Means, Cov []float64
	// Absent, unless nil, is the weight of each group's missing cells in each column.
	Absent []float64
}

func (m *Moments) present(c, j int) float64 {
	if m.Absent == nil {
		return m.Weights[c]
	}
	if left := m.Weights[c] - m.Absent[c*m.D+j]; left > 1e-12*m.Weights[c] {
		return left
	}
	return 0
}

func (m *Moments) variance(c, j int) float64 { return m.block(m.Cov, c)[m.onDiagonal(j)] }

// binary reports whether column j has the moments of 0s and 1s in every group.
func (m *Moments) binary(j int) bool {
	const rounding = 1e-9
	for c := range m.K {
		p := m.Means[c*m.D+j]
		if v := m.variance(c, j); math.Abs(p*(1-p)-v) > rounding*max(v, math.Abs(p)) {
			return false
		}
	}
	return true
}

// A Query says which moments to measure. With several groups, a row's group is its class.
type Query struct {
	Layout
	// Columns picks D columns of x. Nil means all.
	Columns []int32
	// Absent, for a diagonal form, is the weight of each group's missing cells in each
	// column. They hold that column's value in Fill, and are taken out of the sums.
	Absent, Fill []float64
	// Name names one of the D columns.
	Name func(j int) string
}

// Measure sums each group about a centre taken from a sample. It makes one pass,
// and a second only if a centre was so far off that digits were lost.
func Measure(ctx context.Context, src rows.Source, q Query) (*Moments, error) {
	if err := q.Check(); err != nil {
		return nil, err
	}
	sample, err := src.Sample(ctx, 512+4*q.K, 0)
	if err != nil {
		return nil, err
	}
	k, d := q.K, q.D
	centres := make([]float64, k*d)
	sums, err := q.sum(ctx, sample, centres, ir.Squares)
	if err != nil {
		return nil, err
	}
	heaviest := slices.Index(sums, slices.Max(sums[:k]))
	for c := range k {
		from := c
		if sums[c] == 0 {
			from = heaviest
		}
		for j := 0; j < d && sums[from] > 0; j++ {
			centres[c*d+j] = sums[k+from*d+j] / sums[from]
		}
	}
	const mostGrowth, rounding = 1e4, 1e-12 // of a sum of squares over the variance's; of a mean
	for pass := 0; ; pass++ {
		if sums, err = q.sum(ctx, src, centres, q.Form.seconds()); err != nil {
			return nil, err
		}
		m := &Moments{Layout: q.Layout, Weights: sums[:k], Means: sums[k:][:k*d], Cov: sums[k+k*d:], Absent: q.Absent}
		if err := m.centre(ctx, centres, q.Fill); err != nil {
			return nil, err
		}
		far := false
		for i, mean := range m.Means {
			v, off := m.variance(i/d, i%d), mean-centres[i]
			if v-v != 0 || mean-mean != 0 {
				return nil, fmt.Errorf("column %q has values too large to square; scale them down", q.Name(i%d))
			}
			far = far || off*off > mostGrowth*v && math.Abs(off) > rounding*math.Abs(mean)
		}
		if !far || pass == 1 {
			return m, nil
		}
		centres = m.Means
	}
}

func (q *Query) sum(ctx context.Context, src rows.Source, centres []float64, seconds ir.Seconds) ([]float64, error) {
	var b ir.Builder
	x, group := b.Input(src.Shape().Cols), b.Const(0)
	if q.Columns != nil {
		x = b.Gather(x, q.Columns)
	}
	if q.K > 1 {
		group = b.Target()
	}
	out, err := engine.SumValues(ctx, &b, src, [][]float64{centres}, b.Moments(x, group, b.Weight(), b.Arg(ir.Theta, 0, len(centres)), seconds))
	if err != nil {
		return nil, err
	}
	return out[0], nil
}

// centre turns Means and Cov from sums about the centres into means and covariances.
// A variance that is only the rounding error of its sum becomes exactly 0.
func (m *Moments) centre(ctx context.Context, centres, fill []float64) error {
	const rounding = 1e-13
	d := m.D
	if m.Form.diagonal() {
		for i, raw := range m.Cov {
			first, second, n := m.Means[i], raw, m.present(i/d, i%d)
			if m.Absent != nil {
				z := fill[i%d] - centres[i]
				first, second = first-m.Absent[i]*z, second-m.Absent[i]*z*z
			}
			m.Means[i], m.Cov[i] = centres[i], 0
			if n > 0 {
				m.Means[i] += first / n
				if v := second - first*(first/n); !(v <= rounding*raw) || math.IsInf(raw, 0) {
					m.Cov[i] = v / n
				}
			}
		}
		return nil
	}
	raw, groups := make([]float64, d), m.K/m.blocks()
	for at := range m.blocks() {
		cov, total := m.block(m.Cov, at), 0.0
		for j := range raw {
			raw[j] = cov[j*d+j]
		}
		for c := at; c < at+groups; c++ {
			if err := ctx.Err(); err != nil {
				return err
			}
			n, shift := m.Weights[c], m.Means[c*d:][:d]
			total += n
			for j := 0; j < d && n > 0; j++ {
				shift[j] /= n
			}
			for i, a := range shift {
				row := cov[i*d:][:d]
				for j, b := range shift {
					row[j] -= n * (a * b)
				}
			}
			floats.Add(shift, centres[c*d:][:d])
		}
		for j := range raw {
			if cov[j*d+j] <= rounding*raw[j] && !math.IsInf(raw[j], 0) {
				raw[j] = 0
			}
		}
		clearConstant(cov, raw)
		for i := 0; i < len(cov) && total > 0; i++ {
			cov[i] /= total
		}
	}
	return ctx.Err()
}

// overall returns each column's mean and variance over all groups, and its scale: the
// variance within groups or, if it differs only between them, a small share of that.
// A constant column has scale 0.
func (m *Moments) overall() (mean, variance, scale []float64) {
	mean, variance, scale = make([]float64, m.D), make([]float64, m.D), make([]float64, m.D)
	const rounding, negligible, betweenShare = 1e-15, 1e-28, 1e-4
	for j := range m.D {
		var total, within, between float64
		for c := range m.K {
			if n := m.present(c, j); n > 0 {
				off := m.Means[c*m.D+j] - mean[j]
				between += off * (off * (n * total / (total + n)))
				total += n
				mean[j] += off * (n / total)
				within += n * m.variance(c, j)
			}
		}
		if total == 0 || math.Sqrt((within+between)/total) <= rounding*math.Abs(mean[j]) {
			continue
		}
		variance[j], scale[j] = (within+between)/total, within/total
		if scale[j] <= negligible*variance[j] {
			scale[j] = betweenShare * variance[j]
		}
	}
	return mean, variance, scale
}
