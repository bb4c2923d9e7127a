package export

import (
	"slices"
	"sort"
	"sync"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// An assembly gathers columns of x from pieces, which lie in another order and are made when first needed.
type assembly struct {
	g      *graph
	pieces []piece
	width  int   // of the pieces together
	from   []int // the place in the pieces of each value of x
	// codes has the level, from 1 or else 0, of each category that has an indicator for every level, by its start in x and its width.
	codes map[[2]int]string
}

type piece struct {
	start, width int
	tensor       func() string
}

// add appends a piece, and returns the place of its first value.
func (a *assembly) add(width int, tensor func() string) int {
	a.pieces, a.width = append(a.pieces, piece{a.width, width, sync.OnceValue(tensor)}), a.width+width
	return a.width - width
}

// columns returns the given columns of x.
func (a *assembly) columns(index []int) string {
	var tensors []string
	starts, width, places := map[int]int{}, 0, make([]int, len(index))
	for i, j := range index {
		k := sort.Search(len(a.pieces), func(k int) bool { return a.pieces[k].start > a.from[j] }) - 1
		if _, joined := starts[k]; !joined {
			tensors, starts[k] = append(tensors, a.pieces[k].tensor()), width
			width += a.pieces[k].width
		}
		places[i] = starts[k] + a.from[j] - a.pieces[k].start
	}
	if len(places) == width && ir.Contiguous(places) {
		return a.g.concat(tensors...)
	}
	return a.g.columns(a.g.concat(tensors...), places...)
}

// code returns the level of the category whose indicators are exactly these columns, or "" if there is none.
func (a *assembly) code(index []int) string {
	if index == nil || !ir.Contiguous(index) {
		return ""
	}
	return a.codes[[2]int{index[0], len(index)}]
}

// lookup returns the row of a table for each code. That of 0 is zeros.
func (g *graph) lookup(code string, table []float64, width int) string {
	padded := g.matrix(1+len(table)/width, slices.Concat(make([]float64, width), table))
	return g.op("GatherND", padded, g.opWith("Cast", []string{code}, intAttribute("to", int(int64Type))))
}
