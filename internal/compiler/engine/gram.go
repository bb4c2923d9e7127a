package engine

import (
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// A queue holds rows until there are enough of them to be worth a pass over their Gram matrix.
type queue[F kernel.Float] struct {
	x, w []F // row after row
}

// gram adds w[k]·x·xᵀ of the tile's rows to each matrix k. Where most weights are zero, only the other rows are multiplied.
func (f *frame[F]) gram(v ir.Value, sum []F) {
	node, n := &f.nodes[v], f.n
	x, d := f.at(node.Args[0]), f.nodes[node.Args[0]].Size
	for k := range f.nodes[node.Args[1]].Size {
		w, matrix, zeros := f.at(node.Args[1])[k*n:][:n], sum[k*d*d:][:d*d], 0
		for _, weight := range w[:min(n, 32)] {
			if weight == 0 {
				zeros++
			}
		}
		if 2*zeros <= min(n, 32) {
			scaled := grown(&f.temp, d*n)
			kernel.Zip(kernel.Mul, scaled, kernel.Operand[F]{Data: x, Stride: n}, kernel.Operand[F]{Data: w}, d, n)
			kernel.MatMulUpper(rowMajor(matrix, d, d), rowMajor(scaled, d, n), rowMajor(x, d, n).T(), &f.scratch)
			continue
		}
		q := &f.queuesOf(v)[k]
		for i, weight := range w {
			if weight == 0 {
				continue
			}
			for j := range d {
				q.x = append(q.x, x[j*n+i])
			}
			if q.w = append(q.w, weight); len(q.w) >= min(max(d, 32), 192) {
				f.flush(q, matrix, d)
			}
		}
	}
}

func (f *frame[F]) queuesOf(v ir.Value) []queue[F] {
	if f.queues == nil {
		f.queues = make([][]queue[F], len(f.nodes))
	}
	if f.queues[v] == nil {
		f.queues[v] = make([]queue[F], f.nodes[f.nodes[v].Args[1]].Size)
	}
	return f.queues[v]
}

func (f *frame[F]) flush(q *queue[F], matrix []F, d int) {
	n, scaled := len(q.w), grown(&f.temp, len(q.x))
	kernel.Zip(kernel.Mul, scaled, kernel.Operand[F]{Data: q.x, Stride: d}, kernel.Operand[F]{Data: q.w, Stride: 1, Scalar: true}, n, d)
	kernel.MatMulUpper(rowMajor(matrix, d, d), rowMajor(scaled, n, d).T(), rowMajor(q.x, n, d), &f.scratch)
	q.x, q.w = q.x[:0], q.w[:0]
}

// flushAll adds the rows that still wait to their sums.
func (f *frame[F]) flushAll() {
	for v, queues := range f.queues {
		for k := range queues {
			if d := f.nodes[f.nodes[v].Args[0]].Size; len(queues[k].w) > 0 {
				f.flush(&queues[k], f.sum(ir.Value(v))[k*d*d:][:d*d], d)
			}
		}
	}
}
