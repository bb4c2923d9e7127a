package engine

import (
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// step computes v.
func (f *frame[F]) step(v ir.Value) {
	node, val, n := &f.nodes[v], &f.values[v], f.n
	switch {
	case val.sparse:
		f.stepSparse(v)
		return
	case node.Op == ir.Input:
		f.input(v)
		return
	}
	dst := f.at(v)
	switch node.Op {
	case ir.SumRows, ir.MaxRows, ir.Outer, ir.Gram, ir.QR, ir.Moments, ir.ConvSum, ir.Top:
		f.accumulate(v)
	case ir.Target:
		if j := node.Dims[0]; j > 0 && j <= len(f.block.Targets) {
			f.loadColumn(dst, f.block.Targets[j-1], 0)
		} else {
			f.loadColumn(dst, f.block.Y, 0)
		}
	case ir.Weight:
		f.loadColumn(dst, f.block.W, 1)
	case ir.Offset:
		f.loadColumn(dst, f.block.Offset, 0)
	case ir.Draw:
		for i := range dst {
			dst[i] = F(uint32(f.lo+i)*0x9e3779b9>>8) / (1 << 24) // multiples of the golden ratio
		}
	case ir.Spread:
		for done := copy(dst, f.at(node.Args[0])); done < len(dst); {
			done += copy(dst[done:], dst[:done])
		}
	case ir.PerRow:
		for i, x := range f.at(node.Args[0]) {
			fill(dst[i*n:][:n], x)
		}
	case ir.Gather:
		f.gather(dst, node, val.runs)
	case ir.Scatter:
		f.scatter(dst, node)
	case ir.Concat:
		for _, a := range node.Args {
			src := f.at(a)
			if &src[0] != &dst[0] {
				copy(dst, src)
			}
			dst = dst[len(src):]
		}
	case ir.SumAxis, ir.MaxAxis:
		f.reduce(dst, node)
	case ir.MatMul:
		f.matMul(dst, node, val.activation)
	case ir.Conv, ir.ConvBack, ir.ConvFilters:
		f.convolve(dst, node)
	case ir.MaxPool, ir.PoolPick, ir.PoolBack:
		f.pool(dst, node, val.pooling)
	case ir.Drop:
		f.drop(dst, node)
	case ir.Custom:
		f.custom(dst, node)
	default:
		switch {
		case node.Op.Kind() == ir.Binary:
			f.zip(dst, node, val.runs)
		case !val.paired:
			kernel.Map(node.Op.Unary(), dst, f.at(node.Args[0]))
		case node.Op == ir.Sin:
			kernel.SinCos(dst, f.at(val.twin), f.at(node.Args[0]))
		default:
			kernel.SinCos(f.at(val.twin), dst, f.at(node.Args[0]))
		}
	}
}

func (f *frame[F]) input(v ir.Value) {
	if f.block.F32 != nil {
		loadDense(f, v, f.block.F32)
	} else {
		loadDense(f, v, f.block.F64)
	}
	if f.values[v].stored {
		kernel.Transpose(f.at(v), f.n, f.x.Data, f.x.RowStride, f.n, f.cols)
	}
}

func (f *frame[F]) zip(dst []F, node *ir.Node, runs []run) {
	op, n := node.Op.Binary(), f.n
	if runs == nil {
		a, b := f.at(node.Args[0]), f.at(node.Args[1])
		kernel.Zip(op, dst, kernel.Operand[F]{Data: a, Scalar: len(a) == 1}, kernel.Operand[F]{Data: b, Scalar: len(b) == 1}, 1, len(dst))
		return
	}
	var a, b kernel.Lines[F]
	for i := range runs {
		r := &runs[i]
		f.operands(&a, &b, node, r)
		kernel.Zip(op, dst[r.at*n:], a.Operand, b.Operand, r.lines, n)
	}
}

func (f *frame[F]) gather(dst []F, node *ir.Node, runs []run) {
	src, n := f.at(node.Args[0]), f.n
	if n == 1 {
		for i, j := range node.Index {
			dst[i] = src[j]
		}
		return
	}
	for _, r := range runs {
		copy(dst[r.at*n:], src[r.from[0]*n:][:r.lines*n])
	}
}

func (f *frame[F]) scatter(dst []F, node *ir.Node) {
	src, n := f.at(node.Args[0]), f.n
	clear(dst)
	for i, j := range node.Index {
		if n == 1 {
			dst[j] += src[i]
		} else {
			kernel.Axpy(dst[int(j)*n:][:n], 1, src[i*n:][:n])
		}
	}
}

func (f *frame[F]) reduce(dst []F, node *ir.Node) {
	src, op := f.at(node.Args[0]), node.Op.Binary()
	k, width := node.Dims[1], node.Dims[2]*f.n
	if width == 1 {
		reset(op, dst)
		kernel.FoldLines(op, dst, src, k)
		return
	}
	for o := range node.Dims[0] {
		kernel.Fold(op, dst[o*width:][:width], src[o*k*width:][:k*width], k)
	}
}

func (f *frame[F]) matMul(dst []F, node *ir.Node, then *activation) {
	side := func(i int) kernel.Matrix[F] {
		rows, cols := node.Dims[i], node.Dims[i+1]
		if node.Trans[i] {
			return rowMajor(f.at(node.Args[i]), cols, rows).T()
		}
		return rowMajor(f.at(node.Args[i]), rows, cols)
	}
	a, m := node.Args[0], node.Dims[2]
	switch {
	case node.Class != ir.Row:
		kernel.MatMul(rowMajor(dst, node.Dims[0], m), side(0), side(1), false, &f.scratch)
	case then != nil:
		kernel.Affine(rowMajor(dst, m, f.n).T(), f.matrix(a), side(1), f.at(then.bias), F(then.floor), &f.scratch)
	case !f.values[a].sparse || node.Trans[1]:
		kernel.MatMul(rowMajor(dst, m, f.n).T(), f.matrix(a), side(1), false, &f.scratch)
	case m == 1 || f.n == 1:
		kernel.SparseMul(dst, f.sparseMatrix(a), f.at(node.Args[1]), m)
	default:
		out := grown(&f.temp, len(dst))
		kernel.SparseMul(out, f.sparseMatrix(a), f.at(node.Args[1]), m)
		kernel.Transpose(dst, f.n, out, m, f.n, m)
	}
}

func (f *frame[F]) custom(dst []F, node *ir.Node) {
	args := make([][]float64, len(node.Args))
	for i, a := range node.Args {
		src := f.at(a)
		if f.nodes[a].Class == ir.Row {
			src = f.byRows(a)
		}
		args[i] = make([]float64, len(src))
		kernel.Convert(args[i], src)
	}
	out := make([]float64, len(dst))
	if err := node.Func.Call(out, args, f.n); err != nil && f.err == nil {
		f.err = err
	}
	byRows := grown(&f.temp, len(out))
	kernel.Convert(byRows, out)
	kernel.Transpose(dst, f.n, byRows, node.Size, f.n, node.Size)
}
