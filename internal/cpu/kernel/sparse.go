package kernel

// The keys of sparseArgs. The one after each is for a single column.
const (
	sparseMul  = 0
	sparseMulT = 2
)

// Sparse is a matrix in compressed rows. Row i is [Starts[i]:Starts[i+1]] of Index and Values, and Starts[0] need not
// be 0. The caller vouches that Starts ascends and that every index is in range: the kernels do not check.
type Sparse[F Float] struct {
	Starts []int
	Index  []int32
	Values []F
}

// SparseMul sets dst = x·w, where dst and w are row-major with m columns.
func SparseMul[F Float](dst []F, x Sparse[F], w []F, m int) {
	if !x.multiply(sparseMul, dst, w, m) {
		sparseMulGo(dst, x, w, m)
	}
}

// SparseMulT adds xᵀ·d to acc, where acc and d are row-major with m columns.
func SparseMulT[F Float](acc []F, x Sparse[F], d []F, m int) {
	if !x.multiply(sparseMulT, d, acc, m) {
		sparseMulTGo(acc, x, d, m)
	}
}

// multiply runs the vector code, unless there is none or nothing for it to do.
func (x *Sparse[F]) multiply(key int, byRow, byColumn []F, m int) bool {
	rows := len(x.Starts) - 1
	if !vector || rows <= 0 || m == 0 || x.Starts[rows] == x.Starts[0] {
		return false
	}
	if m == 1 {
		key++
	}
	args := sparseArgs{
		byRow: first(byRow, rows*m), byColumn: first(byColumn, m), rows: rows, m: m,
		starts: first(x.Starts, rows), index: first(x.Index, x.Starts[rows]), values: first(x.Values, x.Starts[rows]),
	}
	args.run(key, sizeOf[F]())
	return true
}

func sparseMulGo[F Float](dst []F, x Sparse[F], w []F, m int) {
	for i := range len(x.Starts) - 1 {
		row := dst[i*m:][:m]
		clear(row)
		for p := x.Starts[i]; p < x.Starts[i+1]; p++ {
			axpyGo(row, x.Values[p], w[int(x.Index[p])*m:][:m])
		}
	}
}

func sparseMulTGo[F Float](acc []F, x Sparse[F], d []F, m int) {
	for i := range len(x.Starts) - 1 {
		for p := x.Starts[i]; p < x.Starts[i+1]; p++ {
			axpyGo(acc[int(x.Index[p])*m:][:m], x.Values[p], d[i*m:][:m])
		}
	}
}
