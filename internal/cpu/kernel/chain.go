package kernel

// bandBytes is the size of a band of one value. Several must fit in the first-level cache together.
const bandBytes = 12 << 10

// Lines is an operand or a result in a Chain.
type Lines[F Float] struct {
	Operand[F]
	// Local lines are not needed after their band, so each band is kept at the start of Data.
	Local bool
}

// from returns the data from line lo on, where a band starts.
func (l *Lines[F]) from(lo int) []F {
	if l.Local {
		return l.Data
	}
	return l.Data[lo*l.Stride:]
}

// A LinkKind says which kernel a Link stands for.
type LinkKind uint8

// The kinds of link.
const (
	MapLink    LinkKind = iota // Dst = Unary(A)
	ZipLink                    // Dst = A Binary B
	SinCosLink                 // Dst = sin(A) and B = cos(A)
	FoldLink                   // each line of A is folded by Binary into its one number of Dst
)

// A Link is one step of a Chain. Its line i depends on line i of its operands alone. Only a ZipLink's operands may have
// gaps between their lines, or be scalars.
type Link[F Float] struct {
	Kind      LinkKind
	Unary     Unary
	Binary    Binary
	Dst, A, B Lines[F]
}

// Chain runs the links on so many lines of n numbers, neither 0. It takes a band of a few lines through all the links before the
// next band, so what one link writes is still in the first-level cache when the next reads it.
func Chain[F Float](links []Link[F], lines, n int) {
	band := ceilDiv(lines, ceilDiv(lines*n*sizeOf[F](), bandBytes))
	for lo := 0; lo < lines; lo += band {
		band = min(band, lines-lo)
		for i := range links {
			l := &links[i]
			switch dst, a := l.Dst.from(lo), l.A.from(lo); l.Kind {
			case MapLink:
				Map(l.Unary, dst[:band*n], a)
			case SinCosLink:
				SinCos(dst, l.B.from(lo), a[:band*n])
			case FoldLink:
				FoldLines(l.Binary, dst[:band], a, n)
			case ZipLink:
				var x, y Operand[F]
				x.Data, x.Stride, x.Scalar = a, l.A.Stride, l.A.Scalar
				y.Data, y.Stride, y.Scalar = l.B.from(lo), l.B.Stride, l.B.Scalar
				zip(l.Binary, dst, &x, &y, band, n)
			}
		}
	}
}
