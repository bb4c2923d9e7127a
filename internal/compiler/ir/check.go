package ir

import (
	"errors"
	"fmt"
	"math"
)

// ErrMixesRows reports a value for one row that depends on a sum over rows.
var ErrMixesRows = errors.New("a row's value depends on other rows")

// classify checks n against the nodes before it and returns its class.
func classify(n *Node, before []Node) (Class, error) {
	if n.Size < 1 || n.Size > MaxSize {
		return 0, fmt.Errorf("%v has %d values; the limit is %d", n.Op, n.Size, MaxSize)
	}
	var seen [3]bool
	class, sum := Shared, 0
	for _, v := range n.Args {
		if v < 0 || int(v) >= len(before) {
			return 0, fmt.Errorf("%v uses value %d before it is computed", n.Op, v)
		}
		seen[before[v].Class] = true
		class = max(class, before[v].Class)
		sum += before[v].Size
	}
	if seen[Row] && seen[Total] {
		return 0, fmt.Errorf("%v: %w", n.Op, ErrMixesRows)
	}
	if want := arity(n); len(n.Args) != want {
		return 0, fmt.Errorf("%v has %d arguments, not %d", n.Op, len(n.Args), want)
	}
	var a, b Node
	if len(n.Args) > 0 {
		a, b = before[n.Args[0]], before[n.Args[len(n.Args)-1]]
	}
	if n.Op.Kind() == OverRows {
		if seen[Shared] && n.Op != Moments || seen[Total] {
			return 0, fmt.Errorf("%v needs values for each row", n.Op)
		}
		class = Total
	}
	var ok bool
	d := n.Dims
	switch n.Op {
	case Input:
		class, ok = Row, true
	case Target, Weight, Offset, Draw:
		class, ok = Row, n.Size == 1
	case Arg:
		ok = d[0] >= 0 && d[0] < Slots && d[1] >= 0 && d[1] <= MaxSize
	case Const:
		ok = len(n.Data) == n.Size
	case Spread:
		ok = a.Size == 1
	case PerRow:
		class, ok = Row, a.Class == Shared && a.Size == n.Size
	case Gather:
		ok = len(n.Index) == n.Size && within(n.Index, a.Size)
	case Scatter:
		ok = len(n.Index) == a.Size && within(n.Index, n.Size)
	case Concat:
		ok = sum == n.Size && (!seen[Row] || !seen[Shared])
	case SumAxis, MaxAxis:
		ok = product(d[:]...) == a.Size && d[0]*d[2] == n.Size
	case MatMul:
		ok = product(d[0], d[1]) == a.Size && product(d[1], d[2]) == b.Size && d[0]*d[2] == n.Size &&
			b.Class != Row && (a.Class != Row || d[0] == 1)
	case Outer:
		ok = n.Size == a.Size*b.Size
	case Gram:
		ok = n.Size == product(a.Size, a.Size, b.Size)
	case QR:
		ok = n.Size == a.Size*a.Size
	case Moments:
		ok = momentsFit(n, before)
	case Conv, ConvBack, ConvFilters, ConvSum, MaxPool, PoolPick, PoolBack:
		ok = windowFits(n, &a, &b)
	case Top:
		ok = n.Size == 1
	case Drop:
		ok = a.Size == n.Size && b.Class == Shared && b.Size == SeedSize && len(n.Data) == 1
	case Custom:
		ok = n.Func != nil
	default:
		ok = n.Size == max(a.Size, b.Size) && (a.Size == b.Size || min(a.Size, b.Size) == 1)
	}
	if !ok {
		return 0, fmt.Errorf("%v of size %d does not fit its arguments", n.Op, n.Size)
	}
	return class, nil
}

func arity(n *Node) int {
	switch {
	case n.Op == Concat || n.Op == Custom:
		return max(1, len(n.Args))
	case n.Op == Moments:
		return 4
	case n.Op.Kind() == Leaf:
		return 0
	case n.Op.Kind() == Binary || n.Op == MatMul || n.Op == Outer || n.Op == Gram || n.Op == Drop || n.Op.Convolves() || n.Op == PoolPick || n.Op == PoolBack:
		return 2
	}
	return 1
}

func within(index []int32, size int) bool {
	for _, i := range index {
		if i < 0 || int(i) >= size {
			return false
		}
	}
	return true
}

// product multiplies sizes, and returns 0 for one that is out of range.
func product(sizes ...int) int {
	p := 1
	for _, s := range sizes {
		if s < 1 || s > MaxSize/p {
			return 0
		}
		p *= s
	}
	return p
}

// cappedProduct multiplies sizes. A product that is out of range stays so, where an int of 32 bits would wrap around.
func cappedProduct(sizes ...int) int {
	p := int64(1)
	for _, s := range sizes {
		p = min(p*int64(s), math.MaxInt32/2)
	}
	return int(p)
}

// validate checks a decoded program and fills in its classes.
func (p *Program) validate() error {
	for i := range p.Nodes {
		n := &p.Nodes[i]
		class, err := classify(n, p.Nodes[:i])
		if err != nil {
			return fmt.Errorf("step %d: %w", i, err)
		}
		if n.Op == Mark || n.Op == Input && p.Find(Input) != n {
			return fmt.Errorf("step %d: unexpected %v", i, n.Op)
		}
		n.Class = class
	}
	for _, v := range p.Outputs {
		if v < 0 || int(v) >= len(p.Nodes) {
			return fmt.Errorf("output %d is not computed", v)
		}
	}
	return nil
}
