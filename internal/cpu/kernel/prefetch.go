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
