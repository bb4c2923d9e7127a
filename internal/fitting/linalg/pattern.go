package linalg

import "slices"

// A Pattern says which cells of a symmetric matrix's upper half are kept. The first Head rows are
// sparse, and have room for what a Cholesky factor fills in. The others form a dense corner.
type Pattern struct {
	N, Head int
	// Loose is the number of the first rows that keep only their diagonal, and so are taken as independent of all others.
	Loose int

	starts  []int
	columns []int32 // of each sparse row, from its diagonal on
}

// Corner is the number of the dense rows.
func (p *Pattern) Corner() int { return p.N - p.Head }

func (p *Pattern) row(i int) []int32 { return p.columns[p.starts[i]:p.starts[i+1]] }

// A Planner finds a pattern from the sets of rows that meet.
type Planner struct {
	n, loose int
	meets    [][]int32 // for each row that may be sparse, later ones
}

// NewPlanner plans n rows, of which those from loose up to sparse may be sparse.
func NewPlanner(n, loose, sparse int) *Planner {
	return &Planner{n, loose, make([][]int32, sparse)}
}

// Meet notes that some rows, in ascending order, have cells with each other. Telling the first is enough, since a factor fills in the rest.
func (p *Planner) Meet(rows []int32) {
	for len(rows) > 0 && int(rows[0]) < p.loose {
		rows = rows[1:]
	}
	if len(rows) < 2 || int(rows[0]) >= len(p.meets) {
		return
	}
	known := p.meets[rows[0]]
	if len(known)+len(rows) > cap(known) {
		known = distinct(known)
		known = slices.Grow(known, len(known)+len(rows))
	}
	p.meets[rows[0]] = append(known, rows[1:]...)
}

func distinct(rows []int32) []int32 {
	slices.Sort(rows)
	return slices.Compact(rows)
}

// Plan keeps one stretch of rows after another sparse, given their ends, until a dense corner costs less.
// It stops short at a stretch that is too costly either way, and then the corner has over MaxDense rows.
func (p *Planner) Plan(ends []int) *Pattern {
	const denseSpeed = 30 // multiplications in a dense factor, in the time of a sparse one
	pattern := &Pattern{N: p.n, Loose: p.loose, starts: []int{0}}
	for _, end := range ends {
		with, without := float64(min(pattern.Corner(), MaxDense)), float64(p.n-end)
		if pattern.Corner() > MaxDense {
			without = 0
		}
		left := (with*with*with - without*without*without) / denseSpeed
		for i := pattern.Head; i < end; i++ {
			later := distinct(p.meets[i])
			p.meets[i] = nil
			sparse, _ := slices.BinarySearch(later, int32(ends[len(ends)-1]))
			all, dense, corner := float64(len(later)), float64(len(later)-sparse), float64(p.n-end)
			if left -= all*all - max(0, dense*dense-corner*corner/scatterCost); left < 0 {
				return pattern
			}
			pattern.columns = append(append(pattern.columns, int32(i)), later...)
			pattern.starts = append(pattern.starts, len(pattern.columns))
			p.Meet(later)
		}
		pattern.Head = end
	}
	return pattern
}
