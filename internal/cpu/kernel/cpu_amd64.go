//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// supported heeds GODEBUG, as package cpu does: cpu.avx512f=off leaves AVX2, and cpu.avx2=off plain Go.
func supported() []target {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return nil
	case !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512VL || !x.HasBMI2:
		return []target{targetAVX2}
	}
	return []target{targetAVX2, targetAVX512}
}
