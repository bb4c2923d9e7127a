package main

import (
	"fmt"
	"go/token"
	"go/types"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	x86 "github.com/mmcloughlin/avo/reg"
)

var (
	// R15 comes last, because dynamic linking takes it in functions that read constants.
	amd64Ints = []x86.GPPhysical{
		x86.RAX, x86.RBX, x86.RCX, x86.RDX, x86.RSI, x86.RDI, x86.R8, x86.R9, x86.R10, x86.R11, x86.R12, x86.R13, x86.R14, x86.R15,
	}
	amd64Vectors = []x86.VecPhysical{
		x86.Y0, x86.Y1, x86.Y2, x86.Y3, x86.Y4, x86.Y5, x86.Y6, x86.Y7,
		x86.Y8, x86.Y9, x86.Y10, x86.Y11, x86.Y12, x86.Y13, x86.Y14, x86.Y15,
	}
	amd64Predicates = map[op]operand.U8{opEqual: 0, opNotEqual: 4, opLess: 17, opLessEq: 18}
	amd64Roundings  = map[op]operand.U8{opFloor: 9, opCeil: 10}
)

func assembleAMD64(programs []*program, constants *pool) ([]byte, error) {
	c := build.NewContext()
	c.ConstraintExpr("!purego")
	table := c.StaticGlobal("constants")
	c.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, bits := range *constants {
		c.AppendDatum(operand.U64(bits))
	}
	for _, p := range programs {
		c.Function(p.name)
		if p.frame == 0 {
			c.Attributes(attr.NOSPLIT)
		}
		args := types.NewNamed(types.NewTypeName(token.NoPos, nil, p.family.name+"Args", nil), types.NewStruct(nil, nil), nil)
		params := types.NewTuple(types.NewParam(token.NoPos, nil, "args", types.NewPointer(args)))
		c.Signature(gotypes.NewSignature(nil, types.NewSignatureType(nil, nil, nil, params, nil, false)))
		a := avx{c, p, table, c.AllocLocal(p.frame)}
		for _, s := range p.steps {
			switch {
			case s.op < opArgs:
				a.control(s)
			case s.op < opLoad:
				a.integer(s)
			case s.op < opZero:
				a.memory(s)
			default:
				a.arithmetic(s)
			}
		}
		c.VZEROUPPER()
		c.RET()
	}
	file, err := c.Result()
	if err == nil {
		err = pass.Compile.Execute(file)
	}
	if err != nil {
		return nil, err
	}
	return printer.NewGoAsm(printer.Config{Name: "gen"}).Print(file)
}

// avx lowers the steps of one program to AVX2 and FMA.
type avx struct {
	*build.Context
	p            *program
	table, frame operand.Mem
}

func gp(r reg) x86.GPPhysical   { return amd64Ints[r-1] }
func ymm(r reg) x86.VecPhysical { return amd64Vectors[r-1] }
func xmm(r reg) x86.Register    { return ymm(r).AsX() }
func signed(n int) operand.Op   { return operand.I32(n) }

func (m mem) amd64() operand.Mem {
	out := operand.Mem{Base: gp(m.base), Disp: m.disp}
	if m.index != 0 {
		out.Index, out.Scale = gp(m.index), uint8(m.scale)
	}
	return out
}

func (a avx) control(s step) {
	name := fmt.Sprint("l", s.label)
	to := operand.LabelRef(name)
	switch s.op {
	case opLabel, opLoop:
		if s.imm == 1 {
			a.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []operand.Op{signed(64)}})
		}
		a.Label(name)
	case opJumpLess:
		a.CMPQ(gp(s.src[0]), signed(s.imm))
		a.JLT(to)
	case opJumpAtLeast:
		a.CMPQ(gp(s.src[0]), signed(s.imm))
		a.JGE(to)
	case opJumpBelow:
		a.CMPQ(gp(s.src[0]), gp(s.src[1]))
		a.JLT(to)
	case opJumpClear:
		a.TESTQ(signed(s.imm), gp(s.src[0]))
		a.JEQ(to)
	case opJumpAny:
		a.VTESTPS(ymm(s.src[0]), ymm(s.src[0]))
		a.JNE(to)
	case opCountDown:
		a.DECQ(gp(s.src[0]))
		a.JNE(to)
	}
}

func (a avx) integer(s step) {
	switch s.op {
	case opArgs:
		a.Load(a.Param("args"), gp(s.dst))
	case opSet:
		a.MOVQ(signed(s.imm), gp(s.dst))
	case opAddress:
		a.LEAQ(s.mem.amd64(), gp(s.dst))
	case opTimes, opMinus:
		x, y := s.src[0], s.src[1]
		swapped := s.dst == y
		if swapped {
			x, y = y, x
		}
		if s.dst != x {
			a.MOVQ(gp(x), gp(s.dst))
		}
		if s.op == opTimes {
			a.IMULQ(gp(y), gp(s.dst))
			return
		}
		a.SUBQ(gp(y), gp(s.dst))
		if swapped {
			a.NEGQ(gp(s.dst))
		}
	case opLoadInt:
		a.MOVQ(s.mem.amd64(), gp(s.dst))
	case opLoadInt32:
		a.MOVLQSX(s.mem.amd64(), gp(s.dst))
	case opStoreInt:
		a.MOVQ(gp(s.src[0]), s.mem.amd64())
	case opPrefetch:
		a.PREFETCHT0(s.mem.amd64())
	}
}

func (a avx) memory(s step) {
	move := map[int]func(...operand.Op){4: a.VMOVSS, 8: a.VMOVSD, 16: a.VMOVUPS, 32: a.VMOVUPS}[s.imm]
	part := func(r reg) operand.Op {
		if s.imm == 32 {
			return ymm(r)
		}
		return xmm(r)
	}
	switch s.op {
	case opLoad:
		move(s.mem.amd64(), part(s.dst))
	case opStore:
		move(part(s.src[0]), s.mem.amd64())
	case opSpill:
		a.VMOVUPS(ymm(s.src[0]), a.frame.Offset(32*s.imm))
	case opReload:
		a.VMOVUPS(a.frame.Offset(32*s.imm), ymm(s.dst))
	case opLoadUpper:
		a.VINSERTF128(operand.U8(1), s.mem.amd64(), ymm(s.src[0]), ymm(s.dst))
	case opBroadcast:
		byWidth(a.p, a.VBROADCASTSS, a.VBROADCASTSD)(s.mem.amd64(), ymm(s.dst))
	case opConstant:
		a.VBROADCASTSD(a.table.Offset(8*s.imm), ymm(s.dst))
	}
}

func (a avx) arithmetic(s step) {
	p, dst := a.p, ymm(s.dst)
	src := func(i int) operand.Op { return ymm(s.src[i]) }
	switch s.op {
	case opZero:
		a.VXORPS(dst, dst, dst)
	case opSqrt:
		byWidth(p, a.VSQRTPS, a.VSQRTPD)(src(0), dst)
	case opFloor, opCeil:
		byWidth(p, a.VROUNDPS, a.VROUNDPD)(amd64Roundings[s.op], src(0), dst)
	case opLess, opLessEq, opEqual, opNotEqual:
		byWidth(p, a.VCMPPS, a.VCMPPD)(amd64Predicates[s.op], src(1), src(0), dst)
	case opSelect:
		byWidth(p, a.VBLENDVPS, a.VBLENDVPD)(src(0), src(1), src(2), dst)
	case opShiftLeft:
		byWidth(p, a.VPSLLD, a.VPSLLQ)(operand.U8(s.imm), src(0), dst)
	case opShiftRight:
		byWidth(p, a.VPSRLD, a.VPSRLQ)(operand.U8(s.imm), src(0), dst)
	case opUpper:
		a.VEXTRACTF128(operand.U8(1), src(0), xmm(s.dst))
	case opWiden:
		a.VCVTPS2PD(xmm(s.src[0]), dst)
	case opNarrow:
		a.VCVTPD2PSY(src(0), xmm(s.dst))
	case opFMA, opFNMA:
		a.fused(s)
	default:
		forms := map[op][2]func(...operand.Op){
			opAdd: {a.VADDPS, a.VADDPD}, opSub: {a.VSUBPS, a.VSUBPD}, opMul: {a.VMULPS, a.VMULPD}, opDiv: {a.VDIVPS, a.VDIVPD},
			opMin: {a.VMINPS, a.VMINPD}, opMax: {a.VMAXPS, a.VMAXPD},
			opAnd: {a.VANDPS, a.VANDPD}, opAndNot: {a.VANDNPS, a.VANDNPD}, opOr: {a.VORPS, a.VORPD}, opXor: {a.VXORPS, a.VXORPD},
			opAddBits: {a.VPADDD, a.VPADDQ}, opSubBits: {a.VPSUBD, a.VPSUBQ},
			opZipLow32: {a.VUNPCKLPS, a.VUNPCKLPS}, opZipHigh32: {a.VUNPCKHPS, a.VUNPCKHPS},
			opZipLow64: {a.VUNPCKLPD, a.VUNPCKLPD}, opZipHigh64: {a.VUNPCKHPD, a.VUNPCKHPD},
		}[s.op]
		byWidth(p, forms[0], forms[1])(src(1), src(0), dst)
	}
}

// fused picks the form that overwrites whichever operand shares the result's register.
func (a avx) fused(s step) {
	overAddend, overFactor := byWidth(a.p, a.VFMADD231PS, a.VFMADD231PD), byWidth(a.p, a.VFMADD213PS, a.VFMADD213PD)
	if s.op == opFNMA {
		overAddend, overFactor = byWidth(a.p, a.VFNMADD231PS, a.VFNMADD231PD), byWidth(a.p, a.VFNMADD213PS, a.VFNMADD213PD)
	}
	x, y, z, dst := ymm(s.src[0]), ymm(s.src[1]), ymm(s.src[2]), ymm(s.dst)
	switch s.dst {
	case s.src[2]:
		overAddend(x, y, dst)
	case s.src[0]:
		overFactor(z, y, dst)
	case s.src[1]:
		overFactor(z, x, dst)
	default:
		a.VMOVAPS(z, dst)
		overAddend(x, y, dst)
	}
}
