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

// A life is how long a buffer is needed.
type life struct {
	lastRead int      // the position of its last reader in the schedule's order
	lastView int      // the last stage that reads it through a view or a Gather, counted from 1
	origin   ir.Value // the first of the values that have held it, each overwriting the one before
}

func (p *Plan) lives(order []ir.Value, homes []home) []life {
	lives := make([]life, len(p.nodes))
	for i, v := range order {
		n := &p.nodes[v]
		lives[v].origin, lives[homes[v].root].lastRead = v, i
		for _, a := range n.Args {
			source := &lives[homes[p.source(n, a)].root]
			lives[homes[a].root].lastRead, source.lastRead = i, i
			if homes[p.source(n, a)].root != a {
				source.lastView = p.values[v].stage + 1
			}
		}
	}
	for _, v := range p.program.Outputs {
		lives[homes[v].root].lastRead = len(order)
	}
	return lives
}

// place gives each stored value its memory. Lines of a tile are reused as soon
// as the stage of their last reader has run, so that the tile stays in cache.
func (p *Plan) place() {
	homes, order := p.homes(), p.order()
	lives := p.lives(order, homes)
	var tile arena
	placed := make([]bool, len(p.nodes))
	var held []ir.Value
	claim := func(v ir.Value, position int) {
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
			if a, ok := p.overwrites(v, position, homes, lives); ok && slices.Contains(held, a) {
				val.at, lives[v].origin = p.values[a].at, lives[a].origin
				held = slices.DeleteFunc(held, func(h ir.Value) bool { return h == a })
			} else {
				val.at = tile.take(n.Size)
			}
			held = append(held, root)
		}
		placed[root] = true
		p.values[v].space, p.values[v].at = val.space, val.at+homes[v].at
	}
	for i, v := range order {
		val := &p.values[v]
		if val.stored || p.nodes[v].Class != ir.Row {
			claim(v, i)
			if val.paired {
				claim(val.twin, i)
			}
		}
		if i+1 < len(order) && p.values[order[i+1]].stage == val.stage {
			continue
		}
		held = slices.DeleteFunc(held, func(h ir.Value) bool {
			if lives[h].lastRead > i {
				return false
			}
			origin := &p.values[lives[h].origin]
			origin.local = origin.stage == val.stage
			tile.give(p.values[h].at, p.nodes[h].Size)
			return true
		})
	}
	for v := range p.values {
		p.values[v].local = p.values[lives[v].origin].local
	}
	p.lines = tile.top
}

// homes computes a Concat's arguments where it wants them, and finds the memory of each view.
func (p *Plan) homes() []home {
	homes := make([]home, len(p.nodes))
	for v := range p.nodes {
		homes[v].root = ir.Value(v)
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
func (p *Plan) overwrites(v ir.Value, position int, homes []home, lives []life) (ir.Value, bool) {
	n := &p.nodes[v]
	if kind := n.Op.Kind(); kind != ir.Unary && kind != ir.Binary || homes[v].root != v || p.values[v].paired || p.values[v].sparse {
		return 0, false
	}
	// A convolution's lines may be shorter than a vector. Adding its bias in place, each would wait for the store of the one before.
	if p.convolves && n.Op == ir.Add && (p.nodes[n.Args[0]].Class != ir.Row || p.nodes[n.Args[1]].Class != ir.Row) {
		return 0, false
	}
	for _, a := range n.Args {
		last := lives[a].lastRead == position && lives[a].lastView <= p.values[v].stage
		if last && homes[a].root == a && p.nodes[a].Class == ir.Row && p.nodes[a].Size == n.Size && !p.fused(n, a) {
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
