package kernel

// gatherPrefetch is the third key of gatherArgs.
const gatherPrefetch = 2

// PrefetchRows asks for the rows of src that pick names to be brought into the cache. It waits only if it has asked for
// more than a few dozen cache lines.
func PrefetchRows[F Float](src []F, stride, cols int, pick []int32) {
	if vector && len(src) > 0 && len(pick) > 0 {
		args := gatherArgs{src: first(src, 1), ahead: first(pick, 1), rows: len(pick), n: cols, srcRow: stride * sizeOf[F]()}
		args.run(gatherPrefetch, sizeOf[F]())
	}
}

// PrefetchDuringProducts is PrefetchRows for long rows. The next products that use s ask for a row during each of their
// tiles, a cache line at a time, so that nothing waits.
func PrefetchDuringProducts[F Float](s *Scratch, src []F, stride, cols int, pick []int32) {
	s.wanted = wantedRows{int(uintptr(first(src, 1))), stride * sizeOf[F](), cols * sizeOf[F](), pick}
}

// wantedRows are the rows that products have yet to prefetch.
type wantedRows struct {
	address, stride, bytes int
	pick                   []int32
}

// aim turns the cursor of the next tiles to the wanted rows, if their depth gives it the time to cross half of one.
func (w *wantedRows) aim(args *tileArgs) {
	const stepBytes = 2 * cacheLine
	args.hop, args.hopCount = 0, 0
	if steps := args.k >> 1; len(w.pick) > 0 && 2*steps*stepBytes >= w.bytes {
		args.hops, args.hopCount, args.hopBase, args.hopRow = first(w.pick, 1), len(w.pick), w.address, w.stride
		args.pace = min(ceilDiv(w.bytes, steps), stepBytes)
	}
}
