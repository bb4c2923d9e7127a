package gaussian

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/seeding"
)

// farthest caps a cell in standard units. Beyond it, the rounding of one row's distances would outweigh all the others.
const farthest = 1e5

// A cloud is a sample of weighted rows in standard units, on which EM's start is found.
type cloud struct {
	d           int
	x, w, norms []float64
	units       []float64
	scratch     kernel.Scratch
}

// start returns the moments of a k-means clustering of a sample. All components begin with the same
// diagonal covariance, that within the clusters. With background, the outliers are left out of
// the clustering, and the last component begins as wide as all the rows, so that it takes them.
func (p *stepper) start(ctx context.Context, rng *rand.Rand, background bool) (*Moments, error) {
	const (
		tries         = 4
		leastWeight   = 1e-3 // of an even share
		leastVariance = 1e-6 // in standard units
	)
	k, d := p.K, p.D
	sample, err := p.draw(ctx, max(startRows, 32*k), rng.Uint64())
	if err != nil {
		return nil, err
	}
	if background {
		k, sample = k-1, slices.DeleteFunc(sample, p.fences.outside)
	}
	points := p.standardise(sample, rng)
	var centres []float64
	least := math.Inf(1)
	for range tries {
		tried, inertia := points.lloyd(ctx, points.seeds(k, rng))
		if centres == nil || inertia < least*(1-1e-9) {
			centres, least = tried, inertia
		}
	}
	m := &Moments{Layout: p.Layout, Weights: make([]float64, p.K), Means: slices.Repeat(p.mean, p.K), Cov: make([]float64, p.size())}
	sum, nearest, within := floats.Sum(points.w), make([]int, len(points.w)), make([]float64, d)
	points.assign(nearest, centres)
	for i, c := range nearest {
		m.Weights[c] += points.w[i]
		for j := range within {
			off := points.x[i*d+j] - centres[c*d+j]
			within[j] += points.w[i] / sum * off * off
		}
	}
	for c := p.K - 1; c >= 0; c-- { // backwards, so that a tied covariance is that of the clusters
		m.Weights[c] = max(m.Weights[c], leastWeight*sum/float64(p.K))
		for j, unit := range points.units {
			variance := p.variance[j]
			if c < k {
				m.Means[c*d+j], variance = p.centre[j]+unit*centres[c*d+j], unit*unit*max(within[j], leastVariance)
			}
			m.block(m.Cov, c)[m.onDiagonal(j)] = variance
		}
	}
	for at, v := range points.x {
		if math.Abs(v) == farthest { // its cluster begins at the cell itself
			m.Means[nearest[at/d]*d+at%d] = sample[at/d].x[at%d]
		}
	}
	return m, ctx.Err()
}

// standardise puts a sample in standard units.
func (p *stepper) standardise(sample []point, rng *rand.Rand) *cloud {
	d := p.D
	c := &cloud{d: d, x: make([]float64, 0, len(sample)*d), w: weightsOf(sample), units: make([]float64, d)}
	inverse, mean := make([]float64, d), floats.Sum(p.spread)/float64(d)
	for j, v := range p.spread {
		if p.Form == Spherical { // which, unlike the others, depends on the units
			v = mean
		}
		if v > 0 {
			c.units[j], inverse[j] = math.Sqrt(v), 1/math.Sqrt(v)
		}
	}
	for _, row := range sample {
		for j, v := range row.x {
			c.x = append(c.x, min(max((v-p.centre[j])*inverse[j], -farthest), farthest))
		}
	}
	// The sample may all but miss a very rare class. Draws from its one Gaussian fill it up.
	for len(c.w) < p.K {
		for range d {
			c.x = append(c.x, rng.NormFloat64())
		}
		c.w = append(c.w, p.weight/max(p.rows, 1))
	}
	for row := range slices.Chunk(c.x, d) {
		c.norms = append(c.norms, kernel.Dot(row, row))
	}
	return c
}

// distances returns the squared distance of each row from each centre, centre after centre.
func (c *cloud) distances(centres []float64) []float64 {
	n, k := len(c.w), len(centres)/c.d
	out := make([]float64, k*n)
	kernel.MatMul(linalg.Dense(out, k, n), linalg.Dense(centres, k, c.d), linalg.Dense(c.x, n, c.d).T(), false, &c.scratch)
	for at := range k {
		centre, line := centres[at*c.d:][:c.d], out[at*n:][:n]
		norm := kernel.Dot(centre, centre)
		for i, dot := range line {
			line[i] = math.Abs(c.norms[i] + norm - 2*dot)
		}
	}
	return out
}

// seeds is greedy k-means++. Where there are too few different rows, the first is repeated.
func (c *cloud) seeds(k int, rng *rand.Rand) []float64 {
	gather := func(rows []int) (x []float64) {
		for _, row := range rows {
			x = append(x, c.x[row*c.d:][:c.d]...)
		}
		return x
	}
	chosen := make([]int, k)
	copy(chosen, seeding.Spread(c.w, k, 2+int(math.Log(float64(k))), rng, func(drawn []int) []float64 { return c.distances(gather(drawn)) }))
	return gather(chosen)
}

// assign finds each row's nearest centre, and returns the weighted sum of squared distances.
func (c *cloud) assign(nearest []int, centres []float64) float64 {
	n, distances := len(c.w), c.distances(centres)
	least := distances[:n]
	clear(nearest)
	for at := 1; at*n < len(distances); at++ {
		for i, v := range distances[at*n:][:n] {
			if v < least[i] {
				least[i], nearest[i] = v, at
			}
		}
	}
	return kernel.Dot(least, c.w)
}

// lloyd moves the centres to the means of their rows, until that gains little.
func (c *cloud) lloyd(ctx context.Context, centres []float64) (_ []float64, inertia float64) {
	const mostSteps, leastGain = 20, 3e-3
	d, nearest, before := c.d, make([]int, len(c.w)), math.Inf(1)
	for step := 0; step < mostSteps && ctx.Err() == nil; step++ {
		inertia = c.assign(nearest, centres)
		sums, weights := make([]float64, len(centres)), make([]float64, len(centres)/d)
		for i, at := range nearest {
			kernel.Axpy(sums[at*d:][:d], c.w[i], c.x[i*d:][:d])
			weights[at] += c.w[i]
		}
		for i, sum := range sums {
			if w := weights[i/d]; w > 0 {
				centres[i] = sum / w
			}
		}
		if inertia >= before*(1-leastGain) {
			break
		}
		before = inertia
	}
	return centres, inertia
}
