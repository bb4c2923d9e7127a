package main

import (
	"slices"
	"strings"
)

// op is an instruction of the abstract machine.
type op int

const (
	// Control. A jump goes to step.label.
	opLabel       op = iota
	opLoop           // a label that later steps jump back to; aligned if imm is 1
	opJumpLess       // src[0] < imm
	opJumpAtLeast    // src[0] >= imm
	opJumpBelow      // src[0] < src[1]
	opJumpClear      // src[0] & imm == 0
	opJumpAny        // some lane of the mask src[0] is set
	opCountDown      // src[0]--, and jump unless it is 0

	// Integers.
	opArgs // the pointer to the arguments
	opSet
	opAddress
	opTimes
	opMinus
	opLoadInt
	opLoadInt32
	opStoreInt
	opPrefetch
	opMask // sets the mask to the first src[0] lanes; src[1] holds all ones, and is used up

	// Vector memory. A load of imm bytes clears the rest of the register.
	opLoad
	opLoadUpper // src[0], with piece imm of its pieces of 128 bits from memory
	opBroadcast
	opConstant // entry imm of the pool
	opStore
	opSpill // to slot imm of the frame
	opReload

	// Lane by lane.
	opZero
	opAdd
	opSub
	opMul
	opDiv
	opSqrt
	opMin // NaN if src[1] is
	opMax // NaN if src[1] is
	opFloor
	opCeil
	opFMA  // src[2] + src[0]·src[1]
	opFNMA // src[2] - src[0]·src[1]
	opLess
	opLessEq
	opEqual
	opNotEqual
	opSelect // src[1] where the top bit of src[0] is set, else src[2]
	opAnd
	opAndNot // src[1] &^ src[0]
	opOr
	opXor
	opAddBits
	opSubBits
	opShiftLeft
	opShiftRight

	// Across lanes. The zips interleave elements of 32 or 64 bits within each 128 bits.
	opZipLow32
	opZipHigh32
	opZipLow64
	opZipHigh64
	opUpper // the second imm bytes
	opWiden
	opNarrow
)

// reg is a virtual register, or after allocation the number of a real one, counted from 1. Zero is none.
type reg int

// mem is the address base + index·scale + disp.
type mem struct {
	base, index reg
	scale, disp int
}

func at(base reg) mem                        { return mem{base: base} }
func indexed(base, index reg, scale int) mem { return mem{base, index, scale, 0} }

func (m mem) plus(bytes int) mem {
	m.disp += bytes
	return m
}

type step struct {
	op         op
	dst        reg
	src        []reg
	mem        mem
	imm, label int
	masked     int // if not 0, a load or store touches only the lanes of the mask, which have this many bytes
}

// program is one kernel at one width for one target.
type program struct {
	*target
	family      *family
	name, key   string
	size, lanes int // bytes in an element, elements in a vector
	frame       int // bytes
	pool        *pool
	steps       []step
	isVector    []bool // by register
	labels      int
	args        reg
}

func (p *program) emit(s step) reg {
	p.steps = append(p.steps, s)
	return s.dst
}

func (p *program) fresh(vector bool) reg {
	p.isVector = append(p.isVector, vector)
	return reg(len(p.isVector) - 1)
}

func (p *program) newLabel() int {
	p.labels++
	return p.labels
}

func (p *program) field(name string) mem {
	i := slices.Index(strings.Fields(p.family.pointers+" "+p.family.ints), name)
	if i < 0 {
		panic(p.family.name + " has no argument " + name)
	}
	return at(p.args).plus(8 * i)
}

func (p *program) integer(s step) reg {
	s.dst = p.fresh(false)
	return p.emit(s)
}

func (p *program) arg(name string) reg { return p.loadInt(p.field(name)) }
func (p *program) loadInt(m mem) reg   { return p.integer(step{op: opLoadInt, mem: m}) }
func (p *program) loadInt32(m mem) reg { return p.integer(step{op: opLoadInt32, mem: m}) }
func (p *program) set(n int) reg       { return p.integer(step{op: opSet, imm: n}) }
func (p *program) address(m mem) reg   { return p.integer(step{op: opAddress, mem: m}) }
func (p *program) times(a, b reg) reg  { return p.integer(step{op: opTimes, src: []reg{a, b}}) }
func (p *program) minus(a, b reg) reg  { return p.integer(step{op: opMinus, src: []reg{a, b}}) }
func (p *program) move(r reg, m mem)   { p.emit(step{op: opAddress, dst: r, mem: m}) }
func (p *program) advance(r, by reg)   { p.move(r, indexed(r, by, 1)) }
func (p *program) bump(r reg, by int)  { p.move(r, at(r).plus(by)) }
func (p *program) prefetch(m mem)      { p.emit(step{op: opPrefetch, mem: m}) }

func (p *program) mask(lanes reg) { p.emit(step{op: opMask, src: []reg{lanes, p.set(-1)}}) }

func (p *program) storeArg(name string, r reg) {
	p.emit(step{op: opStoreInt, src: []reg{r}, mem: p.field(name)})
}

// offset returns base + i·stride, where stride names an argument.
func (p *program) offset(base, i reg, stride string) reg {
	return p.address(indexed(base, p.times(p.arg(stride), i), 1))
}
