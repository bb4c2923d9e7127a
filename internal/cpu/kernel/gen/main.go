// Command gen writes the vector code of package kernel into the directory above its own.
//
// Each kernel is written once, as a program for a small abstract vector machine. That program is built for both widths,
// given registers, and lowered to AVX2 and AVX-512 through avo and to NEON as text.
package main

import (
	"log"
	"os"
	"path/filepath"
)

// target describes an instruction set.
type target struct {
	name          string
	vectorBytes   int
	ints, vectors int   // registers free for allocation
	tileVectors   []int // the most vectors across a product tile, by its number of rows
	dotsCols      int   // the most rows of b in a tile of dot products
	interleave    int   // vectors of doubles that a function takes side by side, to hide its longer polynomials
	anyFactor     bool  // a fused multiply-add may overwrite a factor, not only the addend
	masks         bool  // a load or store can be limited to the first lanes of a vector
}

// architecture lists its targets, the widest last.
type architecture struct {
	name     string
	assemble func([]*program, *pool) ([]byte, error)
	targets  []*target
}

var architectures = []architecture{
	{"amd64", assembleAMD64, []*target{{
		name: "AVX2", vectorBytes: 32, ints: len(amd64Ints), vectors: 16,
		tileVectors: []int{0, 8, 4, 3, 3, 2, 2}, dotsCols: 3, interleave: 6, anyFactor: true,
	}, {
		name: "AVX512", vectorBytes: 64, ints: len(amd64Ints), vectors: 32,
		tileVectors: []int{0, 8, 8, 6, 4, 4, 4, 3, 3}, dotsCols: 4, interleave: 6, anyFactor: true, masks: true,
	}}},
	{"arm64", assembleARM64, []*target{{
		name: "NEON", vectorBytes: 16, ints: len(arm64Ints), vectors: arm64Spare,
		tileVectors: []int{0, 8, 8, 6, 5, 4, 4}, dotsCols: 3, interleave: 4,
	}}},
}

// family is a set of kernels that take the same arguments, in a struct of pointers followed by integers.
type family struct {
	name           string
	pointers, ints string
	variants       func(*target) []variant
}

// variant is one kernel, in both widths. Its key is a Go constant expression that selects it within its family.
type variant struct {
	name, key string
	build     func(*program)
}

var families = []*family{
	tileFamily, dotsFamily, unaryFamily, zipFamily, foldFamily, axpyFamily,
	moveFamily, gatherFamily, sparseFamily, stepFamily, centreFamily,
}

func main() {
	write("args.go")(argsSource())
	write("kernels_other.go")(stubSource())
	for _, arch := range architectures {
		var programs []*program
		constants := new(pool)
		for _, t := range arch.targets {
			programs = append(programs, compileAll(t, constants)...)
		}
		write("kernels_" + arch.name + ".s")(arch.assemble(programs, constants))
		write("kernels_" + arch.name + ".go")(dispatchSource(arch.targets, programs))
	}
}

func compileAll(t *target, constants *pool) (programs []*program) {
	for _, f := range families {
		for _, v := range f.variants(t) {
			for _, size := range []int{4, 8} {
				p, err := compile(t, f, v, size, constants)
				if err != nil {
					log.Fatal(err)
				}
				programs = append(programs, p)
			}
		}
	}
	return programs
}

func write(name string) func([]byte, error) {
	return func(text []byte, err error) {
		if err == nil {
			err = os.WriteFile(filepath.Join("..", name), text, 0o644)
		}
		if err != nil {
			log.Fatalf("%s: %v", name, err)
		}
	}
}
