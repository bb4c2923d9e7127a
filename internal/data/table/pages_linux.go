package table

import (
	"os"
	"syscall"
	"unsafe"
)

// AskForHugePages spares a fresh slice most of its page faults, which otherwise
// cost about as much as parsing its numbers.
func AskForHugePages[T any](s []T) {
	if len(s) < 1<<20 {
		return
	}
	b := unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), len(s)*int(unsafe.Sizeof(s[0])))
	toPage := -uintptr(unsafe.Pointer(&b[0])) & uintptr(os.Getpagesize()-1)
	_ = syscall.Madvise(b[toPage:], syscall.MADV_HUGEPAGE) // only advice
}
