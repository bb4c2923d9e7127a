// Package engine runs a lowered program over rows.
//
// Rows are taken a tile at a time, and the whole program, forward and backward,
// runs on one tile before the next is touched. In a tile each number of a Row
// value is a line: that number for all rows of the tile, side by side. So every
// op, however narrow, is a vector loop, and a slice of a value is a view. The
// input stays row by row, as the caller has it, unless a step needs its lines.
//
// Compile schedules the steps and places their values. A Runner then cuts rows
// into parts, runs each part's tiles in a frame, and merges the parts' sums.
package engine

import (
	"fmt"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// maxDensified is the widest sparse input that a step may see as dense lines.
const maxDensified = 1 << 15

// A Plan is a program with a place in memory for each value. It is immutable.
type Plan struct {
	program         *ir.Program
	nodes           []ir.Node
	values          []value
	sparse          bool
	convolves       bool // some step is a convolution
	transposesInput bool // some step reads the input in lines

	once, perTile, after []ir.Value // steps on Shared, Row and Total values
	sums                 []ir.Value
	stages               []stage // the steps of perTile, in the order in which they run

	cols       int // width of the input, or 0 if it is not read
	sharedSize int // numbers of Shared and Total values
	sumSize    int // numbers of the sums over rows
	lines      int // lines of a tile
	cost       int // rough cycles for one row
}

// Memory spaces; those below ir.Slots are the arguments.
const (
	sharedSpace = ir.Slots + iota
	tileSpace
	spaces
)

// value is how one node is stored.
type value struct {
	space, at int // in tileSpace, at counts lines
	sumAt     int // a sum's position among the sums
	stage     int // after which it is ready

	stored bool // it is read from its place, and not only in another form
	view   bool // it lies inside another value, which computes it
	sparse bool // it is computed on the nonzeros of its pattern alone
	local  bool // its memory is not used outside its stage
	twin   ir.Value
	paired bool // it is a sine or cosine, computed along with its twin
	runs   []run

	pattern  ir.Value // of a sparse value: the input, or the Gather, whose nonzeros it has
	columnOf []int32  // of a sparse Gather that is no slice: where each column of its argument goes, or -1

	activation *activation // of a product, or nil
	pooling    *pooling    // of a step that pools, or nil
}

// Compile plans a program for dense or for sparse rows.
func Compile(program *ir.Program, sparse bool) (*Plan, error) {
	p := &Plan{program: program, nodes: program.Nodes, values: make([]value, len(program.Nodes)), sparse: sparse}
	for v := range p.nodes {
		p.values[v].pooling = newPooling(&p.nodes[v])
		if sparse {
			p.findPattern(ir.Value(v))
		}
		p.values[v].view = p.nodes[v].Op == ir.Gather && ir.Contiguous(p.nodes[v].Index) && !p.values[v].sparse
	}
	p.convolves = program.Find(ir.Conv) != nil
	p.fuseActivations()
	for _, v := range program.Outputs {
		p.values[v].stored = true
	}
	for v := ir.Value(len(p.nodes)) - 1; v >= 0; v-- {
		p.markReads(v)
	}
	p.pairSinCos()
	for i := range p.nodes {
		v, n, val := ir.Value(i), &p.nodes[i], &p.values[i]
		if val.sparse && val.stored && n.Size > maxDensified && p.nodes[val.pattern].Op == ir.Input {
			return nil, fmt.Errorf("sparse rows of %d columns would have to be made dense (the limit is %d); start f with a product of x and a matrix", n.Size, maxDensified)
		}
		switch {
		case n.Op == ir.Input:
			p.cols, p.transposesInput = n.Size, val.stored
			p.perTile = append(p.perTile, v)
		case n.Op.Kind() == ir.OverRows:
			val.sumAt = p.sumSize
			p.sumSize += n.Size
			p.sums, p.perTile = append(p.sums, v), append(p.perTile, v)
		case n.Op == ir.Arg, n.Op == ir.Const, val.view, !val.stored && !val.sparse, val.paired && val.twin < v:
		case n.Class == ir.Shared:
			p.once = append(p.once, v)
		case n.Class == ir.Row:
			p.perTile = append(p.perTile, v)
		default:
			p.after = append(p.after, v)
		}
	}
	p.schedule()
	p.place()
	p.measure()
	return p, nil
}

// markReads notes in which form v reads its arguments.
func (p *Plan) markReads(v ir.Value) {
	n, val := &p.nodes[v], &p.values[v]
	if val.stored && !val.sparse && n.Class == ir.Row && (n.Op.Kind() == ir.Binary || n.Op == ir.Gather) {
		val.runs = p.findRuns(n)
	}
	if val.activation != nil {
		p.values[val.activation.bias].stored = true
	}
	for i, a := range n.Args {
		switch {
		case p.readsRows(n, i), val.sparse && p.values[a].sparse:
		case !val.sparse && p.fused(n, a):
			p.values[p.nodes[a].Args[0]].stored = true
		default:
			p.values[a].stored = true
		}
	}
}

// readsRows reports whether n takes its argument i row by row, dense or sparse, instead of in lines.
func (p *Plan) readsRows(n *ir.Node, i int) bool {
	a := n.Args[i]
	if p.values[a].sparse {
		return n.Op == ir.Top || n.Op == ir.MatMul && !n.Trans[1] || n.Op == ir.Outer && (i == 0 || !p.values[n.Args[0]].sparse)
	}
	if p.nodes[a].Op != ir.Input {
		return false
	}
	// A product has to transpose either the input or its other side, so a narrow input is better read in lines.
	const narrow = 8 // columns, which give a dot product no more than a vector
	cols := p.nodes[a].Size
	return n.Op == ir.MatMul && cols > max(narrow, n.Size) || n.Op == ir.Outer && cols*cols > n.Size || n.Op == ir.Moments && i == 0
}

// keepsZeros reports whether the elementwise step n is zero wherever its sparse arguments are.
func (p *Plan) keepsZeros(n *ir.Node) bool {
	first, last := n.Args[0], n.Args[len(n.Args)-1]
	a, b := p.values[first].sparse, p.values[last].sparse
	both := a && b && p.values[first].pattern == p.values[last].pattern
	shared := func(v, like ir.Value) bool { return p.nodes[v].Class == ir.Shared && p.nodes[like].Size == n.Size }
	zero := func(v ir.Value) bool {
		return p.nodes[v].Op == ir.Const && p.nodes[v].Size == 1 && p.nodes[v].Data[0] == 0
	}
	switch n.Op {
	case ir.Neg, ir.Abs, ir.Sign, ir.Ceil, ir.Floor, ir.Square, ir.Sqrt, ir.Expm1, ir.Log1p, ir.Tanh, ir.Sin, ir.Drop:
		return a
	case ir.Mul:
		return both || a && shared(last, first) || b && shared(first, last)
	case ir.Add, ir.Sub:
		return both
	case ir.Div:
		return a && shared(last, first)
	case ir.Less, ir.NotEqual, ir.Min, ir.Max:
		return a && zero(last) || b && zero(first)
	}
	return false
}

// pairSinCos lets the sine and cosine of one value share their range reduction.
func (p *Plan) pairSinCos() {
	if p.sparse || p.program.Find(ir.Cos) == nil {
		return
	}
	sines := map[ir.Value]ir.Value{}
	for s := range p.nodes {
		if sin := &p.nodes[s]; sin.Op == ir.Sin && sin.Class == ir.Row {
			sines[sin.Args[0]] = ir.Value(s)
		}
	}
	for c := range p.nodes {
		if cos := &p.nodes[c]; cos.Op == ir.Cos {
			if s, ok := sines[cos.Args[0]]; ok && !p.values[s].paired {
				p.values[s].paired, p.values[s].twin = true, ir.Value(c)
				p.values[c].paired, p.values[c].twin = true, s
			}
		}
	}
}

// cycles guesses what step v costs for one row. It only decides how work is cut up.
func (p *Plan) cycles(v ir.Value) int {
	n := &p.nodes[v]
	if p.values[v].sparse && !p.values[v].stored || len(n.Args) > 0 && p.values[n.Args[0]].sparse && p.readsRows(n, 0) {
		return 64
	}
	switch n.Op {
	case ir.MatMul:
		return 1 + n.Dims[1]*n.Dims[2]/8
	case ir.Conv, ir.ConvBack, ir.ConvFilters, ir.ConvSum:
		work, _ := n.WindowCost()
		return 1 + int(min(work, ir.MaxSize))/8
	case ir.Outer, ir.Gram:
		return 1 + n.Size/8
	case ir.Moments:
		return 8 + n.Dims[1] + ir.Seconds(n.Dims[2]).Size(1, n.Dims[1])/12
	case ir.QR:
		return 1 + n.Size/2
	case ir.Exp, ir.Expm1, ir.Log, ir.Log1p, ir.Sigmoid, ir.Softplus, ir.Tanh, ir.Sin, ir.Cos, ir.Pow, ir.Drop:
		return 3 * n.Size
	}
	return 1 + n.Size/2
}

// tileRows returns the rows in a tile for numbers of the given byte size.
// A tile fills half of a common second-level cache: one that fits the first is too
// short to repay each step's call. Large products need a tall tile to pay for touching their matrix.
func (p *Plan) tileRows(bytes int) int {
	const cache, most = 256 << 10, 16 << 20
	perRow := max(1, p.lines) * bytes
	if !p.sparse {
		perRow += p.cols * bytes
	}
	rows := min(cache/perRow, 512)
	for _, v := range p.perTile {
		switch n := &p.nodes[v]; {
		case n.Op == ir.Gram || n.Op == ir.QR || n.Op == ir.Outer && n.Size >= 1<<18 && !p.sparse:
			rows = max(rows, 128)
		case n.Op.Convolves():
			rows = max(rows, 16)
		case n.Op == ir.Moments:
			rows = max(rows, momentsTile(n, bytes))
		case n.Op == ir.MatMul && n.Dims[1]*n.Dims[2] >= 1<<10:
			rows = max(rows, 64)
		}
	}
	if rows >= 16 {
		rows &^= 15
	}
	return max(1, min(max(rows&^3, 4), most/perRow))
}
