package engine

import (
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// A home is the value whose buffer holds another, and the position in it.
type home struct {
	root ir.Value
	at   int
}

// place gives each stored value its memory. Lines of a tile are reused as soon
// as their last reader has run, so that the tile stays in cache.
func (p *Plan) place() {
	homes := p.homes()
	lastRead := make([]int, len(p.nodes))
	for v := range p.nodes {
		lastRead[homes[v].root] = v
		for _, a := range p.nodes[v].Args {
			lastRead[homes[a].root] = v
			lastRead[homes[p.source(&p.nodes[v], a)].root] = v
		}
	}
	for _, v := range p.program.Outputs {
		lastRead[homes[v].root] = len(p.nodes)
	}

	var tile arena
	placed := make([]bool, len(p.nodes))
	var held []ir.Value
	claim := func(v ir.Value) {
		root := homes[v].root
		n, val := &p.nodes[root], &p.values[root]
		switch {
		case placed[root]:
		case n.Op == ir.Arg:
			val.space, val.at = n.Dims[0], n.Dims[1]
		case n.Class != ir.Row:
			val.space, val.at = sharedSpace, p.sharedSize
			p.sharedSize += n.Size
			if n.Size >= 16 {
				p.sharedSize += -p.sharedSize & 15
			}
		default:
			val.space = tileSpace
			if a, ok := p.overwrites(v, homes, lastRead); ok && slices.Contains(held, a) {
				val.at = p.values[a].at
				held = slices.DeleteFunc(held, func(h ir.Value) bool { return h == a })
			} else {
				val.at = tile.take(n.Size)
			}
			held = append(held, root)
		}
		placed[root] = true
		p.values[v].space, p.values[v].at = val.space, val.at+homes[v].at
	}
	for i := range p.nodes {
		if v, val := ir.Value(i), &p.values[i]; val.stored || p.nodes[v].Class != ir.Row {
			claim(v)
			if val.paired {
				claim(val.twin)
			}
		}
		held = slices.DeleteFunc(held, func(h ir.Value) bool {
			if lastRead[h] <= i {
				tile.give(p.values[h].at, p.nodes[h].Size)
			}
			return lastRead[h] <= i
		})
	}
	p.lines = tile.top
}

// homes computes a Concat's arguments where it wants them, and makes a slice a view.
func (p *Plan) homes() []home {
	homes := make([]home, len(p.nodes))
	for v := range p.nodes {
		homes[v].root = ir.Value(v)
		if n := &p.nodes[v]; n.Op == ir.Gather && ir.Contiguous(n.Index) && p.values[v].lineOf == nil {
			p.values[v].view = true
		}
	}
	for v := len(p.nodes) - 1; v >= 0; v-- {
		if n := &p.nodes[v]; n.Op == ir.Concat {
			at := homes[v].at
			for _, a := range n.Args {
				if homes[a].root == a && !p.values[a].view && p.nodes[a].Op != ir.Arg {
					homes[a] = home{homes[v].root, at}
				}
				at += p.nodes[a].Size
			}
		}
	}
	for v := range p.nodes {
		if n := &p.nodes[v]; p.values[v].view {
			homes[v] = home{homes[n.Args[0]].root, homes[n.Args[0]].at + int(n.Index[0])}
		}
	}
	return homes
}

// overwrites returns an argument that the elementwise step v may write over.
func (p *Plan) overwrites(v ir.Value, homes []home, lastRead []int) (ir.Value, bool) {
	n := &p.nodes[v]
	if kind := n.Op.Kind(); kind != ir.Unary && kind != ir.Binary || homes[v].root != v || p.values[v].paired || p.values[v].sparse {
		return 0, false
	}
	for i, a := range n.Args {
		other := p.source(n, n.Args[len(n.Args)-1-i])
		if homes[a].root == a && lastRead[a] == int(v) && p.nodes[a].Class == ir.Row && p.nodes[a].Size == n.Size && !p.fused(n, a) &&
			(n.Args[0] == n.Args[len(n.Args)-1] || homes[other].root != a) {
			return a, true
		}
	}
	return 0, false
}

// An arena hands out lines, lowest first.
type arena struct {
	free [][2]int // start and end, in order
	top  int
}

func (a *arena) take(size int) int {
	for i, f := range a.free {
		if f[1]-f[0] >= size || f[1] == a.top {
			a.top = max(a.top, f[0]+size)
			if a.free[i][0] += size; a.free[i][0] >= f[1] {
				a.free = slices.Delete(a.free, i, i+1)
			}
			return f[0]
		}
	}
	a.top += size
	return a.top - size
}

func (a *arena) give(at, size int) {
	i, _ := slices.BinarySearchFunc(a.free, at, func(f [2]int, at int) int { return f[0] - at })
	a.free = slices.Insert(a.free, i, [2]int{at, at + size})
	for _, j := range []int{i, i - 1} {
		if j >= 0 && j+1 < len(a.free) && a.free[j][1] == a.free[j+1][0] {
			a.free[j][1] = a.free[j+1][1]
			a.free = slices.Delete(a.free, j+1, j+2)
		}
	}
}
