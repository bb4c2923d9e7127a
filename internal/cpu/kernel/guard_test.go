//go:build linux || darwin

package kernel

import "syscall"

// The tests hold fewer stretches than this at once, so they are used in turn.
var stretches [32][]byte

func init() {
	turn := 0
	guarded = func() []byte {
		turn = (turn + 1) % len(stretches)
		if stretches[turn] == nil {
			stretches[turn] = mapGuarded(8 << 20)
		}
		return stretches[turn]
	}
}

func mapGuarded(bytes int) []byte {
	page := syscall.Getpagesize()
	all, err := syscall.Mmap(-1, 0, bytes+2*page, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err == nil {
		err = syscall.Mprotect(all[page:][:bytes], syscall.PROT_READ|syscall.PROT_WRITE)
	}
	if err != nil {
		panic(err)
	}
	return all[page:][:bytes]
}
