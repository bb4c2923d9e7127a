package ir

// EachDraw is Import for count draws side by side. leaf supplies the leaves that differ between draws.
// In those, in all that follows from them and in the outputs, number i of draw s lies at i·count + s.
func (b *Builder) EachDraw(p *Program, count int, leaf func(Node) (Value, bool)) []Value {
	varies := make([]bool, len(p.Nodes))
	// pick gathers numbers of v, which stands for the node from, for every draw.
	pick := func(from, v Value, size int, at func(i int) int) Value {
		return b.Gather(v, Table(size*count, func(t int) int {
			if varies[from] {
				return at(t/count)*count + t%count
			}
			return at(t / count)
		}))
	}
	whole := func(from, v Value, size int) Value {
		return pick(from, v, size, func(i int) int { return i % p.Nodes[from].Size })
	}
	outputs := transform(p.Nodes, p.Outputs, func(v Value, n Node, args []Value) Value {
		if n.Op.Kind() == Leaf {
			if drawn, ok := leaf(n); ok {
				varies[v] = true
				return drawn
			}
		}
		for _, a := range n.Args {
			varies[v] = varies[v] || varies[a]
		}
		switch d := n.Dims; {
		case !varies[v], n.Op.Kind() == Unary, n.Op == PerRow:
			return b.remake(n, args)
		case n.Op.Kind() == Binary, n.Op == Concat:
			for i, a := range n.Args {
				if n.Op == Concat {
					args[i] = whole(a, args[i], p.Nodes[a].Size)
				} else if b.Size(args[i]) > 1 {
					args[i] = whole(a, args[i], n.Size)
				}
			}
			return b.remake(n, args)
		case n.Op == Spread:
			return whole(n.Args[0], args[0], n.Size)
		case n.Op == Gather:
			return pick(n.Args[0], args[0], n.Size, func(i int) int { return int(n.Index[i]) })
		case n.Op == SumAxis, n.Op == MaxAxis:
			return b.Reduce(n.Op, args[0], d[0], d[1], d[2]*count)
		case n.Op == MatMul && !varies[n.Args[0]] && !n.Trans[1]:
			return b.MatMul(args[0], args[1], d[0], d[1], d[2]*count, n.Trans[0], false)
		case n.Op == MatMul:
			cell := func(side, row, col int) int {
				if n.Trans[side] {
					return col*d[side] + row
				}
				return row*d[side+1] + col
			}
			left := pick(n.Args[0], args[0], d[1]*n.Size, func(t int) int { return cell(0, t%n.Size/d[2], t/n.Size) })
			right := pick(n.Args[1], args[1], d[1]*n.Size, func(t int) int { return cell(1, t/n.Size, t%d[2]) })
			return b.Reduce(SumAxis, b.Mul(left, right), 1, d[1], n.Size*count)
		}
		draws := make([]Value, count) // any other step is taken once for each
		for s := range draws {
			its := append([]Value(nil), args...)
			for i, a := range n.Args {
				if varies[a] {
					its[i] = b.Gather(args[i], Table(p.Nodes[a].Size, func(j int) int { return j*count + s }))
				}
			}
			draws[s] = b.remake(n, its)
		}
		return b.Transpose(b.Concat(draws...), count, n.Size)
	})
	for i, v := range p.Outputs {
		outputs[i] = whole(v, outputs[i], p.Nodes[v].Size)
	}
	return outputs
}
