package gaussian

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/strata"
)

// A point is a dense row with a positive weight.
type point struct {
	x      []float64
	weight float64
	class  int
}

// anyClass stands for all classes at once.
const anyClass = -1

// draw returns the rows of a class that have weight, among a sample of n, and whether the sample was of all rows.
func draw(ctx context.Context, src rows.Source, class, n int, seed uint64) (points []point, all bool, err error) {
	block, err := src.Sample(ctx, n, seed)
	if err != nil {
		return nil, false, err
	}
	pick := make([]int32, 0, block.N)
	for i := range block.N {
		if row := block.Stored(i); block.Weight(row) > 0 && (class == anyClass || int(block.Y[row]) == class) {
			pick = append(pick, int32(row))
		}
	}
	var b ir.Builder
	out, err := engine.MapValues(ctx, &b, block.View(pick), nil, b.Input(block.Cols))
	if err != nil {
		return nil, false, err
	}
	points = make([]point, len(pick))
	for i, row := range pick {
		points[i] = point{x: out[0][i*block.Cols:][:block.Cols], weight: block.Weight(int(row))}
		if block.Y != nil {
			points[i].class = int(block.Y[row])
		}
	}
	return points, block.N == src.Shape().Rows, nil
}

// censusRows is the size of a sample of rows of d columns in which to look for copies.
func censusRows(d int) int {
	const mostNumbers, mostRows = 1 << 22, 1 << 17
	return min(max(mostNumbers/d, 2*d), mostRows)
}

func ofClass(points []point, class int) (members []point) {
	for _, p := range points {
		if p.class == class {
			members = append(members, p)
		}
	}
	return members
}

func weightsOf(points []point) []float64 {
	weights := make([]float64, len(points))
	for i, p := range points {
		weights[i] = p.weight
	}
	return weights
}

func blockOf(points []point) *rows.Block {
	b := &rows.Block{N: len(points), Cols: len(points[0].x), Stride: len(points[0].x)}
	for _, p := range points {
		b.F64 = append(b.F64, p.x...)
	}
	return b
}

// merge joins the copies of each row into one point, and returns the greatest common divisor of their numbers.
func merge(points []point) (distinct []point, divisor int) {
	const odd = 0x9e3779b97f4a7c15
	places := make(map[uint64]int, len(points))
	var copies []int
	for _, p := range points {
		hash := uint64(p.class)
		for _, v := range p.x {
			hash = (hash ^ math.Float64bits(v)) * odd
			hash ^= hash >> 32
		}
		if at, ok := places[hash]; ok && distinct[at].class == p.class && slices.Equal(distinct[at].x, p.x) {
			distinct[at].weight += p.weight
			copies[at]++
			continue
		}
		places[hash] = len(distinct)
		distinct, copies = append(distinct, p), append(copies, 1)
	}
	for _, n := range copies {
		for n != 0 {
			divisor, n = n, divisor%n
		}
	}
	return distinct, divisor
}

// A census says how much evidence a group of rows holds, whatever the scale of their weights.
type census struct {
	rows, distinct float64
	// effective is the effective sample size of the distinct rows.
	effective float64
	// observations is the sum of weights that are counts, and otherwise the effective sample size
	// of the rows. Copies of a row count once.
	observations float64
}

// takeCensus estimates the census of a group of the given weight from a sample of it.
func takeCensus(sample []point, weight float64) census {
	if len(sample) == 0 {
		return census{1, 1, 1, 1}
	}
	weights := weightsOf(sample)
	distinct, copies := merge(sample)
	observations := effectiveSize(weights)
	if unit, ok := CountUnit(weights); ok {
		observations = floats.Sum(weights) / unit
	}
	repeats := float64(copies)
	if len(distinct)*copies < len(sample) && strata.HasCopies(blockOf(sample)) {
		repeats = float64(len(sample)) / float64(len(distinct))
	}
	growth := weight / floats.Sum(weights)
	return census{
		rows: math.Round(growth * float64(len(sample))), distinct: math.Round(growth * float64(len(distinct))),
		effective: growth * effectiveSize(weightsOf(distinct)), observations: growth * observations / repeats,
	}
}

// tooFew reports whether the rows, less those spent on means, cannot span the columns.
// A great many rows that take few values lack nothing: their columns determine each other.
func (c census) tooFew(means, columns int) bool {
	needed := float64(means + columns)
	return c.rows < needed || c.distinct < needed && c.rows < float64(columns*columns)
}

// effectiveSize is Kish's (Σw)²/Σw².
func effectiveSize(weights []float64) float64 {
	ratio := floats.Sum(weights) / floats.Norm(weights, 2)
	return ratio * ratio
}

// CountUnit reports whether positive weights are counts of observations, and gives the weight of one.
// They are if they are small multiples of the least, or whole numbers of which some are small.
func CountUnit(weights []float64) (unit float64, ok bool) {
	const smallMultiple, smallCount, rounding = 10, 100, 1e-9
	multiplesOf := func(unit float64) bool {
		return !slices.ContainsFunc(weights, func(w float64) bool { return math.Abs(math.Remainder(w, unit)) > rounding*min(w, unit) })
	}
	least, mean := slices.Min(weights), floats.Sum(weights)/float64(len(weights))
	if mean <= smallMultiple*least && multiplesOf(least) {
		return least, true
	}
	return 1, least < smallCount && multiplesOf(1)
}
