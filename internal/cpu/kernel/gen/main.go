// Command gen writes the vector code of package kernel into the directory above its own.
//
// Each kernel is written once, as a program for a small abstract vector machine. That program is built for both widths,
// given registers, and lowered to AVX2 through avo and to NEON as text.
package main

import (
	"log"
	"os"
	"path/filepath"
)

// target describes an architecture.
type target struct {
	arch          string
	vectorBytes   int
	ints, vectors int   // registers free for allocation
	tileVectors   []int // the most vectors across a product tile, by its number of rows
	interleave    int   // vectors of doubles that a function takes side by side, to hide its longer polynomials
	anyFactor     bool  // a fused multiply-add may overwrite a factor, not only the addend
	assemble      func([]*program, *pool) ([]byte, error)
}

var targets = []*target{
	{"amd64", 32, len(amd64Ints), len(amd64Vectors), []int{0, 8, 4, 3, 3, 2, 2}, 6, true, assembleAMD64},
	{"arm64", 16, len(arm64Ints), arm64Spare, []int{0, 8, 8, 6, 5, 4, 4}, 4, false, assembleARM64},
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
	for _, t := range targets {
		var programs []*program
		constants := new(pool)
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
		write("kernels_" + t.arch + ".s")(t.assemble(programs, constants))
		write("kernels_" + t.arch + ".go")(dispatchSource(t, programs))
	}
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
