package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"
)

// An output is a file that a flag asks for. Its path is empty if the flag was not given.
type output struct{ flag, path string }

// checkOutputs finds out, before any long work, that each output can be written
// and would replace neither an input nor another output.
func checkOutputs(inputs []string, outputs ...output) error {
	for i, o := range outputs {
		if o.path == "" {
			continue
		}
		if o.path == "-" {
			return wrongCallf("--%s needs the path of a file", o.flag)
		}
		for _, input := range inputs {
			if sameFile(input, o.path) {
				return wrongCallf("--%s %s would overwrite an input file", o.flag, o.path)
			}
		}
		for _, other := range outputs[:i] {
			if sameFile(other.path, o.path) {
				return wrongCallf("--%s and --%s name the same file", other.flag, o.flag)
			}
		}
		// A writer that is closed unused leaves nothing behind.
		probe, err := atomicwriter.New(o.path, 0o644)
		if err == nil {
			err = probe.Close()
		}
		if err != nil {
			return fmt.Errorf("--%s %s cannot be written: %w", o.flag, o.path, err)
		}
	}
	return nil
}

// sameFile reports whether two paths lead to one file, which need not exist yet. The first may be "-".
func sameFile(a, b string) bool {
	if a == "" {
		return false
	}
	same := func(a, b string) bool {
		x, errX := os.Stat(a)
		if a == "-" {
			x, errX = os.Stdin.Stat()
		}
		y, errY := os.Stat(b)
		return errX == nil && errY == nil && os.SameFile(x, y)
	}
	return same(a, b) || filepath.Base(a) == filepath.Base(b) && same(filepath.Dir(a), filepath.Dir(b))
}
