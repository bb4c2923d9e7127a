package nuts

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

const (
	// mostDense is the most dimensions whose correlations a warm-up learns.
	mostDense = 64
	// settled is the factor that no scale changes by once a metric has settled.
	settled = 1.5
	// nearlyNormal is the least correlation of such a coordinate with its gradient.
	nearlyNormal = 0.95
)

// A metric gives the coordinates z in which the posterior is nearest to a standard normal: x = centre + root·z.
type metric struct {
	centre []float64
	root   [][]float64 // its rows or, past mostDense, its diagonal as one row
	// normal is 1 for each coordinate that is close to a standard normal, and otherwise 0.
	normal []float64
}

func newMetric(size int) *metric {
	m := &metric{centre: make([]float64, size), normal: slices.Repeat([]float64{1}, size)}
	if !m.dense() {
		m.root = [][]float64{slices.Repeat([]float64{1}, size)}
	}
	for i := 0; i < size && m.dense(); i++ {
		m.root = append(m.root, make([]float64, size))
		m.root[i][i] = 1
	}
	return m
}

func (m *metric) dense() bool { return len(m.centre) <= mostDense }

func (m *metric) position(x, z []float64) {
	if !m.dense() {
		floats.Add(floats.MulTo(x, m.root[0], z), m.centre)
		return
	}
	for i, row := range m.root {
		x[i] = m.centre[i] + kernel.Dot(z, row)
	}
}

// pull turns a gradient by x into one by z.
func (m *metric) pull(dst, grad []float64) {
	if !m.dense() {
		floats.MulTo(dst, m.root[0], grad)
		return
	}
	clear(dst)
	for i, row := range m.root {
		kernel.Axpy(dst, grad[i], row)
	}
}

// adapt fits the metric to some draws and their gradients, a row for each, and restates the given points in it.
// It returns the largest factor by which the scale of a direction has changed, or +Inf if it could not.
//
// The new covariance is the geometric mean of that of the draws and the inverse of that of the gradients, which minimises
// Fisher's divergence from a normal distribution. For a normal posterior that is exact with just more draws than dimensions.
func (m *metric) adapt(z, grad *mat.Dense, points [][]float64) (change float64) {
	n, size := z.Dims()
	// The present metric counts as a few draws, and so stays in the directions that the others do not reach.
	inertia := 4 / float64(n)
	shift, slope, factors := make([]float64, size), make([]float64, size), make([]float64, size)
	places, slopes := make([]float64, n), make([]float64, n)
	for j := range size {
		var spread, steepness float64
		shift[j], spread = stat.MeanVariance(mat.Col(places, j, z), nil)
		slope[j], steepness = stat.MeanVariance(mat.Col(slopes, j, grad), nil)
		factors[j] = math.Pow((spread+inertia)/(steepness+inertia), 0.25)
		if m.normal[j] = 0; stat.Correlation(places, slopes, nil) > nearlyNormal && max(factors[j], 1/factors[j]) < settled {
			m.normal[j] = 1
		}
	}
	var axes *mat.Dense
	if m.dense() {
		axes, factors = principalAxes(z, grad, inertia+float64(size)/float64(n))
	}
	if len(factors) == 0 || math.IsNaN(0*floats.Sum(factors)) || slices.Min(factors) == 0 {
		return math.Inf(1)
	}
	// scale multiplies or divides v by each factor, along its axis.
	scale := func(v []float64, by func(dst, s []float64)) {
		if axes == nil {
			by(v, factors)
			return
		}
		vector := mat.NewVecDense(size, v)
		vector.MulVec(axes.T(), vector)
		by(v, factors)
		vector.MulVec(axes, vector)
	}
	// The gradients' mean is 0 in the long run, so it shows how far the draws' mean is off.
	scale(slope, floats.Mul)
	scale(slope, floats.Mul)
	floats.Sub(shift, slope)
	m.position(slope, shift)
	m.centre = slope
	for _, row := range m.root {
		scale(row, floats.Mul)
	}
	for _, p := range points {
		floats.Sub(p, shift)
		scale(p, floats.Div)
	}
	return max(slices.Max(factors), 1/slices.Min(factors))
}

// principalAxes returns those of the covariance Σ for which Σ·cov(grad)·Σ = cov(z), and the deviation along each, or nil.
func principalAxes(z, grad *mat.Dense, inertia float64) (*mat.Dense, []float64) {
	_, size := z.Dims()
	var spread, steepness, up, down, middle mat.SymDense
	stat.CovarianceMatrix(&spread, z, nil)
	stat.CovarianceMatrix(&steepness, grad, nil)
	for j := range size {
		spread.SetSym(j, j, spread.At(j, j)+inertia)
		steepness.SetSym(j, j, steepness.At(j, j)+inertia)
	}
	between := func(outer, inner mat.Matrix) mat.Symmetric {
		var product mat.Dense
		product.Product(outer, inner, outer)
		return mat.NewSymDense(size, product.RawMatrix().Data)
	}
	var eigen mat.EigenSym
	if math.IsNaN(0*(spread.Trace()+steepness.Trace())) || up.PowPSD(&steepness, 0.5) != nil || down.PowPSD(&steepness, -0.5) != nil ||
		middle.PowPSD(between(&up, &spread), 0.5) != nil || !eigen.Factorize(between(&down, &middle), true) {
		return nil, nil
	}
	axes, deviations := new(mat.Dense), eigen.Values(nil)
	eigen.VectorsTo(axes)
	kernel.Map(kernel.Sqrt, deviations, deviations)
	return axes, deviations
}
