package main

import (
	"math"
	"slices"
)

// pack is a value in several vectors side by side, which hides the latency of each step. A pack of one combines with a
// pack of any length.
type pack []reg

// pool holds the constants of a target, each as 64 bits that fill a vector when repeated.
type pool []uint64

func (p *program) value(s step) pack {
	s.dst = p.fresh(true)
	return pack{p.emit(s)}
}

func column(in []pack, i int) (src []reg) {
	for _, x := range in {
		src = append(src, x[min(i, len(x)-1)])
	}
	return src
}

func (p *program) doImm(o op, imm int, in ...pack) (out pack) {
	n := 1
	for _, x := range in {
		n = max(n, len(x))
	}
	for i := range n {
		out = append(out, p.value(step{op: o, src: column(in, i), imm: imm})...)
	}
	return out
}

func (p *program) do(o op, in ...pack) pack { return p.doImm(o, 0, in...) }

// update is do with the result in dst, for values that a loop carries.
func (p *program) update(dst pack, o op, in ...pack) {
	for i, r := range dst {
		p.emit(step{op: o, dst: r, src: column(in, i)})
	}
}

func (p *program) add(a, b pack) pack          { return p.do(opAdd, a, b) }
func (p *program) sub(a, b pack) pack          { return p.do(opSub, a, b) }
func (p *program) mul(a, b pack) pack          { return p.do(opMul, a, b) }
func (p *program) div(a, b pack) pack          { return p.do(opDiv, a, b) }
func (p *program) fma(a, b, c pack) pack       { return p.do(opFMA, a, b, c) }
func (p *program) fnma(a, b, c pack) pack      { return p.do(opFNMA, a, b, c) }
func (p *program) choose(mask, a, b pack) pack { return p.do(opSelect, mask, a, b) }
func (p *program) signBit() pack               { return p.bits(1 << (8*p.size - 1)) }
func (p *program) abs(x pack) pack             { return p.do(opAndNot, p.signBit(), x) }
func (p *program) sign(x pack) pack            { return p.do(opAnd, x, p.signBit()) }

func (p *program) zeros(n int) (out pack) {
	for range n {
		out = append(out, p.do(opZero)...)
	}
	return out
}

func (p *program) bits(b uint64) pack {
	if p.size == 4 {
		b = b&math.MaxUint32 | b<<32
	}
	if !slices.Contains(*p.pool, b) {
		*p.pool = append(*p.pool, b)
	}
	return p.value(step{op: opConstant, imm: slices.Index(*p.pool, b)})
}

func (p *program) bitsOf(x float64) uint64 {
	return byWidth(p, uint64(math.Float32bits(float32(x))), math.Float64bits(x))
}

func (p *program) number(x float64) pack { return p.bits(p.bitsOf(x)) }

func byWidth[T any](p *program, narrow, wide T) T { return bySize(p.size, narrow, wide) }

func bySize[T any](size int, narrow, wide T) T {
	if size == 4 {
		return narrow
	}
	return wide
}

func (p *program) broadcast(m mem) pack       { return p.value(step{op: opBroadcast, mem: m}) }
func (p *program) load(m mem, bytes int) pack { return p.value(step{op: opLoad, mem: m, imm: bytes}) }

func (p *program) store(m mem, bytes int, x pack) {
	p.emit(step{op: opStore, mem: m, imm: bytes, src: x[:1:1]})
}

// read loads the span s of the array at base.
func (p *program) read(base reg, s span) pack { return p.readAt(indexed(base, s.i, p.size), s, p.size) }

func (p *program) write(base reg, s span, x pack) {
	p.writeAt(indexed(base, s.i, p.size), s, p.size, x)
}

// readAt loads as much as s covers from m, in elements of the given size.
func (p *program) readAt(m mem, s span, size int) (out pack) {
	for k := range s.count {
		out = append(out, p.value(s.access(opLoad, m, k, size))...)
	}
	return out
}

func (p *program) writeAt(m mem, s span, size int, x pack) {
	for k := range s.count {
		store := s.access(opStore, m, k, size)
		store.src = column([]pack{x}, k)
		p.emit(store)
	}
}

// access is the load or store of piece k of s, which starts at m.
func (s span) access(o op, m mem, k, size int) step {
	access := step{op: o, mem: m.plus(k * s.elements * size), imm: s.elements * size}
	if s.masked {
		access.masked = size
	}
	return access
}

// vector is the span of one vector.
func (p *program) vector(masked bool) span { return span{count: 1, elements: p.lanes, masked: masked} }

// combine folds the vectors of x into one.
func combine(x pack, f func(a, b pack) pack) pack {
	if len(x) == 1 {
		return x
	}
	return f(combine(x[:len(x)/2], f), combine(x[len(x)/2:], f))
}

// halves folds a vector into its first 128 bits.
func (p *program) halves(x pack, f func(a, b pack) pack) pack {
	for half := p.vectorBytes / 2; half >= 16; half /= 2 {
		x = f(x, p.doImm(opUpper, half, x))
	}
	return x
}

// reduce folds every lane of x into the first.
func (p *program) reduce(x pack, f func(a, b pack) pack) pack {
	x = p.halves(combine(x, f), f)
	x = f(x, p.do(opZipHigh64, x, x))
	if p.size == 4 {
		twice := p.do(opZipLow32, x, x)
		x = f(x, p.do(opZipHigh64, twice, twice))
	}
	return x
}
