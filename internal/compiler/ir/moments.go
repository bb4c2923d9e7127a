package ir

import "fmt"

// Seconds says which second moments a Moments step sums.
type Seconds int

// The choices, with z a row less the centre of its group.
const (
	Squares  Seconds = iota // w·z², for each group
	Products                // w·z·zᵀ, for each group
	Pooled                  // w·z·zᵀ, over all groups
)

// Size is the count of second moments for k groups of d columns.
func (s Seconds) Size(k, d int) int {
	switch s {
	case Squares:
		return cappedProduct(k, d)
	case Products:
		return cappedProduct(k, d, d)
	}
	return cappedProduct(d, d)
}

// Moments sums the rows x by their group number, each less its group's row of the
// Shared matrix centres. It gives each group's Σw, then each group's Σw·z, then the
// second moments. Unlike a Gram with one-hot weights, it multiplies each row once,
// however many groups there are. A row whose number names no group is passed over.
func (b *Builder) Moments(x, group, w, centres Value, seconds Seconds) Value {
	d := b.Size(x)
	k := b.Size(centres) / d
	if k == 0 && b.err == nil {
		b.err = fmt.Errorf("%v needs a centre of %d values", Moments, d)
	}
	return b.add(Node{
		Op: Moments, Args: []Value{b.PerRow(x), b.PerRow(group), b.PerRow(w), centres},
		Size: k + k*d + seconds.Size(k, d), Dims: [3]int{k, d, int(seconds)},
	})
}

func momentsFit(n *Node, before []Node) bool {
	k, d, seconds := n.Dims[0], n.Dims[1], Seconds(n.Dims[2])
	for i, size := range []int{d, 1, 1, product(k, d)} {
		if a := &before[n.Args[i]]; a.Size != size || (a.Class == Shared) != (i == 3) || a.Class == Total {
			return false
		}
	}
	return seconds >= Squares && seconds <= Pooled && n.Size == k+k*d+seconds.Size(k, d)
}

// Top is the largest number in v over all rows. Of a sparse value it sees the stored numbers only.
func (b *Builder) Top(v Value) Value { return b.overRows(Top, 1, v) }
