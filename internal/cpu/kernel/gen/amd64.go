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
	amd64Predicates = map[op]operand.U8{opEqual: 0, opNotEqual: 4, opLess: 17, opLessEq: 18}
	amd64Roundings  = map[op]operand.U8{opFloor: 9, opCeil: 10}
)

// With AVX-512, one mask register limits loads and stores, and another carries conditions from step to step.
var tailMask, condition = x86.K1, x86.K2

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
			case !p.masks || !a.avx512(s):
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

// avx lowers the steps of one program to AVX2 and FMA, or to AVX-512.
type avx struct {
	*build.Context
	p            *program
	table, frame operand.Mem
}

func gp(r reg) x86.GPPhysical { return amd64Ints[r-1] }
func signed(n int) operand.Op { return operand.I32(n) }

// low names the shortest part of a vector register that holds so many bytes.
func low(r reg, bytes int) operand.Op {
	return x86.Vector.Lookup(x86.Index(r-1), map[int]x86.Spec{16: x86.S128, 32: x86.S256, 64: x86.S512}[max(bytes, 16)])
}

func (a avx) whole(r reg) operand.Op { return low(r, a.p.vectorBytes) }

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
		if x := a.whole(s.src[0]); a.p.masks {
			a.VPMOVD2M(x, condition)
			a.KORTESTW(condition, condition)
		} else {
			a.VTESTPS(x, x)
		}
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
	case opMask:
		ones := gp(s.src[1])
		a.BZHIQ(gp(s.src[0]), ones, ones)
		a.KMOVW(ones.As32(), tailMask)
	}
}

func (a avx) memory(s step) {
	move := map[int]func(...operand.Op){4: a.VMOVSS, 8: a.VMOVSD, 16: a.VMOVUPS, 32: a.VMOVUPS, 64: a.VMOVUPS}[s.imm]
	switch s.op {
	case opLoad:
		if s.masked == 0 {
			move(s.mem.amd64(), low(s.dst, s.imm))
		} else {
			bySize(s.masked, a.VMOVUPS_Z, a.VMOVUPD_Z)(s.mem.amd64(), tailMask, low(s.dst, s.imm))
		}
	case opStore:
		if s.masked == 0 {
			move(low(s.src[0], s.imm), s.mem.amd64())
		} else {
			bySize(s.masked, a.VMOVUPS, a.VMOVUPD)(low(s.src[0], s.imm), tailMask, s.mem.amd64())
		}
	case opSpill:
		a.VMOVUPS(a.whole(s.src[0]), a.frame.Offset(a.p.vectorBytes*s.imm))
	case opReload:
		a.VMOVUPS(a.frame.Offset(a.p.vectorBytes*s.imm), a.whole(s.dst))
	case opLoadUpper:
		if a.p.masks {
			a.VINSERTF32X4(operand.U8(s.imm), s.mem.amd64(), a.whole(s.src[0]), a.whole(s.dst))
		} else {
			a.VINSERTF128(operand.U8(s.imm), s.mem.amd64(), a.whole(s.src[0]), a.whole(s.dst))
		}
	case opBroadcast:
		byWidth(a.p, a.VBROADCASTSS, a.VBROADCASTSD)(s.mem.amd64(), a.whole(s.dst))
	case opConstant:
		a.VBROADCASTSD(a.table.Offset(8*s.imm), a.whole(s.dst))
	}
}

func (a avx) arithmetic(s step) {
	p, dst := a.p, a.whole(s.dst)
	src := func(i int) operand.Op { return a.whole(s.src[i]) }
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
		a.VEXTRACTF128(operand.U8(1), src(0), low(s.dst, 16))
	case opWiden:
		a.VCVTPS2PD(low(s.src[0], p.vectorBytes/2), dst)
	case opNarrow:
		a.VCVTPD2PSY(src(0), low(s.dst, 16))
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

// avx512 lowers the arithmetic whose instructions are not those of AVX2, and reports whether s is such a step.
func (a avx) avx512(s step) bool {
	p, dst := a.p, a.whole(s.dst)
	src := func(i int) operand.Op { return a.whole(s.src[i]) }
	switch s.op {
	case opFloor, opCeil:
		byWidth(p, a.VRNDSCALEPS, a.VRNDSCALEPD)(amd64Roundings[s.op], src(0), dst)
	case opLess, opLessEq, opEqual, opNotEqual:
		byWidth(p, a.VCMPPS, a.VCMPPD)(amd64Predicates[s.op], src(1), src(0), condition)
		byWidth(p, a.VPMOVM2D, a.VPMOVM2Q)(condition, dst)
	case opSelect:
		byWidth(p, a.VPMOVD2M, a.VPMOVQ2M)(src(0), condition)
		byWidth(p, a.VBLENDMPS, a.VBLENDMPD)(src(1), src(2), condition, dst)
	case opUpper:
		map[int]func(...operand.Op){16: a.VEXTRACTF32X4, 32: a.VEXTRACTF64X4}[s.imm](operand.U8(1), src(0), low(s.dst, s.imm))
	case opNarrow:
		a.VCVTPD2PS(src(0), low(s.dst, 32))
	default:
		return false
	}
	return true
}

// fused picks the form that overwrites whichever operand shares the result's register.
func (a avx) fused(s step) {
	overAddend, overFactor := byWidth(a.p, a.VFMADD231PS, a.VFMADD231PD), byWidth(a.p, a.VFMADD213PS, a.VFMADD213PD)
	if s.op == opFNMA {
		overAddend, overFactor = byWidth(a.p, a.VFNMADD231PS, a.VFNMADD231PD), byWidth(a.p, a.VFNMADD213PS, a.VFNMADD213PD)
	}
	x, y, z, dst := a.whole(s.src[0]), a.whole(s.src[1]), a.whole(s.src[2]), a.whole(s.dst)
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
