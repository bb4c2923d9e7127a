package main

import (
	"bytes"
	"fmt"
	"math/bits"
)

// R16 and R17 are left for addresses, and the last vector register for results on their way.
var arm64Ints = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23, 24, 25}

const arm64Spare = 31

// neonForm is an instruction that Go's assembler may lack, as its encodings for four floats and for two doubles with
// all register fields 0 (Arm Architecture Reference Manual, A64 Advanced SIMD).
type neonForm struct {
	name         string
	narrow, wide uint32
}

func sized(name string, code uint32) neonForm   { return neonForm{name, code, code | 1<<22} }
func unsized(name string, code uint32) neonForm { return neonForm{name, code, code} }

var (
	neonForms = map[op]neonForm{
		opAdd: sized("fadd", 0x4e20d400), opSub: sized("fsub", 0x4ea0d400), opMul: sized("fmul", 0x6e20dc00),
		opDiv: sized("fdiv", 0x6e20fc00), opSqrt: sized("fsqrt", 0x6ea1f800),
		opMin: sized("fmin", 0x4ea0f400), opMax: sized("fmax", 0x4e20f400),
		opFloor: sized("frintm", 0x4e219800), opCeil: sized("frintp", 0x4ea18800),
		opFMA: sized("fmla", 0x4e20cc00), opFNMA: sized("fmls", 0x4ea0cc00),
		opLess: sized("fcmgt", 0x6ea0e400), opLessEq: sized("fcmge", 0x6e20e400), opEqual: sized("fcmeq", 0x4e20e400),
		opAnd: unsized("and", 0x4e201c00), opAndNot: unsized("bic", 0x4e601c00),
		opOr: unsized("orr", 0x4ea01c00), opXor: unsized("eor", 0x6e201c00),
		opAddBits: sized("add", 0x4ea08400), opSubBits: sized("sub", 0x6ea08400),
		opZipLow32: unsized("zip1", 0x4e803800), opZipHigh32: unsized("zip2", 0x4e807800),
		opZipLow64: unsized("zip1", 0x4ec03800), opZipHigh64: unsized("zip2", 0x4ec07800),
		opWiden: unsized("fcvtl", 0x0e617800), opNarrow: unsized("fcvtn", 0x0e616800),
	}
	neonNot      = unsized("not", 0x6e205800)
	neonNegative = sized("cmlt0", 0x4ea0a800)
	neonSelect   = unsized("bsl", 0x6e601c00)
)

func assembleARM64(programs []*program, constants *pool) ([]byte, error) {
	b := bytes.NewBufferString(generated + "//go:build !purego\n\n#include \"textflag.h\"\n\n")
	for i, bits := range *constants {
		fmt.Fprintf(b, "DATA constants<>+%d(SB)/8, $%#016x\n", 8*i, bits)
	}
	fmt.Fprintf(b, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", 8*len(*constants))
	for _, p := range programs {
		fmt.Fprintf(b, "\n// func %s(args *%sArgs)\nTEXT ·%[1]s(SB), NOSPLIT, $0-8\n", p.name, p.family.name)
		n := &neon{text: b, p: p}
		for _, s := range p.steps {
			switch {
			case s.op < opArgs:
				n.control(s)
				n.summed = mem{}
			case s.op < opLoad:
				n.integer(s)
				if s.dst != 0 {
					n.summed = mem{}
				}
			case s.op < opZero:
				n.memory(s)
			default:
				n.arithmetic(s)
			}
		}
		n.line("RET")
	}
	return b.Bytes(), nil
}

// neon lowers the steps of one program to arm64.
type neon struct {
	text   *bytes.Buffer
	p      *program
	summed mem // the base and index whose sum R16 holds
}

func general(r reg) string { return fmt.Sprint("R", arm64Ints[r-1]) }

func (n *neon) line(format string, operands ...any) {
	fmt.Fprintf(n.text, "\t"+format+"\n", operands...)
}

// word encodes an instruction on the vector registers d, n and, if given, m.
func (n *neon) word(f neonForm, registers ...reg) {
	code, text := byWidth(n.p, f.narrow, f.wide), f.name
	for i, r := range registers {
		code |= uint32(r) << []int{0, 5, 16}[i]
		text += fmt.Sprint(" v", r)
	}
	n.line("WORD $%#08x // %s", code, text)
}

// base returns a register that holds m without its displacement.
func (n *neon) base(m mem) string {
	if m.index == 0 {
		return general(m.base)
	}
	if m.disp = 0; m != n.summed {
		n.line("ADD %s<<%d, %s, R16", general(m.index), bits.TrailingZeros(uint(m.scale)), general(m.base))
		n.summed = m
	}
	return "R16"
}

func (n *neon) operand(m mem) string { return fmt.Sprintf("%d(%s)", m.disp, n.base(m)) }

func (n *neon) control(s step) {
	switch s.op {
	case opLabel, opLoop:
		fmt.Fprintf(n.text, "l%d:\n", s.label)
	case opJumpLess:
		n.line("CMP $%d, %s\n\tBLT l%d", s.imm, general(s.src[0]), s.label)
	case opJumpAtLeast:
		n.line("CMP $%d, %s\n\tBGE l%d", s.imm, general(s.src[0]), s.label)
	case opJumpBelow:
		n.line("CMP %s, %s\n\tBLT l%d", general(s.src[1]), general(s.src[0]), s.label)
	case opJumpClear:
		n.line("TST $%d, %s\n\tBEQ l%d", s.imm, general(s.src[0]), s.label)
	case opJumpAny:
		n.line("VMOV V%d.D[0], R16\n\tVMOV V%[1]d.D[1], R17\n\tORR R16, R17\n\tCBNZ R17, l%d", s.src[0]-1, s.label)
	case opCountDown:
		n.line("SUB $1, %s\n\tCBNZ %[1]s, l%d", general(s.src[0]), s.label)
	}
}

func (n *neon) integer(s step) {
	switch s.op {
	case opArgs:
		n.line("MOVD args+0(FP), %s", general(s.dst))
	case opSet:
		n.line("MOVD $%d, %s", s.imm, general(s.dst))
	case opAddress:
		if m := s.mem; m.index != 0 && m.disp == 0 {
			n.line("ADD %s<<%d, %s, %s", general(m.index), bits.TrailingZeros(uint(m.scale)), general(m.base), general(s.dst))
		} else {
			n.line("ADD $%d, %s, %s", m.disp, n.base(m), general(s.dst))
		}
	case opTimes:
		n.line("MUL %s, %s, %s", general(s.src[1]), general(s.src[0]), general(s.dst))
	case opMinus:
		n.line("SUB %s, %s, %s", general(s.src[1]), general(s.src[0]), general(s.dst))
	case opLoadInt:
		n.line("MOVD %s, %s", n.operand(s.mem), general(s.dst))
	case opLoadInt32:
		n.line("MOVW %s, %s", n.operand(s.mem), general(s.dst))
	case opStoreInt:
		n.line("MOVD %s, %s", general(s.src[0]), n.operand(s.mem))
	case opPrefetch:
		n.line("PRFM %s, PLDL1KEEP", n.operand(s.mem))
	}
}

func (n *neon) memory(s step) {
	move := map[int]string{4: "FMOVS", 8: "FMOVD", 16: "FMOVQ"}[s.imm]
	switch s.op {
	case opLoad:
		n.line("%s %s, F%d", move, n.operand(s.mem), s.dst-1)
	case opStore:
		n.line("%s F%d, %s", move, s.src[0]-1, n.operand(s.mem))
	case opBroadcast:
		from := n.base(s.mem)
		if s.mem.disp != 0 {
			n.line("ADD $%d, %s, R17", s.mem.disp, from)
			from = "R17"
		}
		n.line("VLD1R (%s), [V%d.%s]", from, s.dst-1, byWidth(n.p, "S4", "D2"))
	case opConstant:
		n.line("MOVD $constants<>+%d(SB), R17\n\tVLD1R (R17), [V%d.D2]", 8*s.imm, s.dst-1)
	default:
		panic(n.p.name + " spills or uses an upper half, which NEON code has no need to")
	}
}

func (n *neon) arithmetic(s step) {
	dst, src := s.dst-1, make([]reg, len(s.src))
	for i, r := range s.src {
		src[i] = r - 1
	}
	form, lanes := neonForms[s.op], byWidth(n.p, "S4", "D2")
	switch s.op {
	case opZero:
		n.line("VMOVI $0, V%d.B16", dst)
	case opShiftLeft:
		n.line("VSHL $%d, V%d.%s, V%d.%[3]s", s.imm, src[0], lanes, dst)
	case opShiftRight:
		n.line("VUSHR $%d, V%d.%s, V%d.%[3]s", s.imm, src[0], lanes, dst)
	case opLess, opLessEq, opAndNot:
		n.word(form, dst, src[1], src[0])
	case opNotEqual:
		n.word(neonForms[opEqual], dst, src[0], src[1])
		n.word(neonNot, dst, dst)
	case opSelect:
		n.word(neonNegative, arm64Spare, src[0])
		n.word(neonSelect, arm64Spare, src[1], src[2])
		n.line("VMOV V%d.B16, V%d.B16", arm64Spare, dst)
	case opFMA, opFNMA:
		if dst != src[2] {
			n.line("VMOV V%d.B16, V%d.B16", src[2], dst)
		}
		n.word(form, dst, src[0], src[1])
	default:
		n.word(form, append([]reg{dst}, src...)...)
	}
}
