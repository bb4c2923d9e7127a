package kernel

// The keys of centreArgs.
const (
	centreRows = iota
	centreSquares
)

// Grouped lists rows of the row-major Data. For each i, row Pick[i] is in group Group[i] and weighs Weight[i].
type Grouped[F Float] struct {
	Data         []F
	Stride, Cols int
	Pick, Group  []int32
	Weight       []F
}

// CentreRows packs into dst each row less its group's row of centres, z, and adds weight·z to its group's row of sums.
func CentreRows[F Float](dst, sums, centres []F, g Grouped[F]) {
	g.centre(centreRows, dst, sums, centres)
}

// CentreSquares is CentreRows, but adds weight·z² to the group's row of squares in place of keeping z.
func CentreSquares[F Float](squares, sums, centres []F, g Grouped[F]) {
	g.centre(centreSquares, squares, sums, centres)
}

func (g *Grouped[F]) centre(key int, out, sums, centres []F) {
	n, d, size := len(g.Pick), g.Cols, sizeOf[F]()
	if !vector || n == 0 || d == 0 {
		g.centreGo(key, out, sums, centres)
		return
	}
	var lastRow, lastGroup uint32
	for i, group := range g.Group[:n] {
		lastRow, lastGroup = max(lastRow, uint32(g.Pick[i])), max(lastGroup, uint32(group))
	}
	reach := (int(lastGroup) + 1) * d
	args := centreArgs{
		sums: first(sums, reach), centres: first(centres, reach), src: first(g.Data, int(lastRow)*g.Stride+d),
		n: d, srcRow: g.Stride * size, row: d * size,
	}
	run := func(lo, hi, lead int) {
		if args.rows = hi - lo; args.rows == 0 {
			return
		}
		if key == centreRows {
			args.out = first(out[lo*d:], args.rows*d)
		} else {
			args.out = first(out, reach)
		}
		args.pick, args.ahead = first(g.Pick[lo:], args.rows), first(g.Pick[lo+lead:], args.rows)
		args.group, args.w = first(g.Group[lo:], args.rows), first(g.Weight[lo:], args.rows)
		args.run(key, size)
	}
	lead := min(n, rowsAhead(d*size))
	run(0, n-lead, lead)
	run(n-lead, n, 0)
}

func (g *Grouped[F]) centreGo(key int, out, sums, centres []F) {
	for i, row := range g.Pick {
		at := int(g.Group[i]) * g.Cols
		for j, x := range g.Data[int(row)*g.Stride:][:g.Cols] {
			z := x - centres[at+j]
			if sums[at+j] += g.Weight[i] * z; key == centreRows {
				out[i*g.Cols+j] = z
			} else {
				out[at+j] += g.Weight[i] * z * z
			}
		}
	}
}
