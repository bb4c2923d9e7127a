package kernel

// The keys of moveArgs; gatherArgs has the first two.
const (
	moveCopy = iota
	moveConvert
	moveTranspose
	moveTransposeTall
	moveTransposeCols // 2 columns, and the next key for 3
	_
	moveTransposeRows // 2 rows, and the keys that follow for more
)

func moveKey[D, S Float]() int {
	if sizeOf[D]() == sizeOf[S]() {
		return moveCopy
	}
	return moveConvert
}

// Convert copies all of src into dst, rounding to nearest where dst is narrower.
func Convert[D, S Float](dst []D, src []S) {
	n := len(src)
	if !vector || n == 0 {
		convertGo(dst, src)
		return
	}
	args := moveArgs{dst: first(dst, n), src: first(src, n), rows: 1, n: n}
	args.run(moveKey[D, S](), sizeOf[D]())
}

// Transpose sets dst[j*dstStride+i] = src[i*srcStride+j] for i < rows and j < cols. The two must not overlap.
func Transpose[F Float](dst []F, dstStride int, src []F, srcStride, rows, cols int) {
	size, height := sizeOf[F](), lanes[F]()
	width := 16 / size // of a block
	run := func(key, blockRows, blockCols int) {
		args := moveArgs{
			dst: first(dst, (cols-1)*dstStride+rows), src: first(src, (rows-1)*srcStride+cols),
			rows: blockRows, n: blockCols, dstRow: dstStride * size, srcRow: srcStride * size,
		}
		args.run(key, size)
	}
	switch {
	case !vector || rows < 2 || cols < 2:
		transposeGo(dst, dstStride, src, srcStride, rows, cols)
	case cols >= width && (rows%(2*height) == 0 || rows > 8*height): // or else its last block would repeat too much
		run(moveTransposeTall, rows, cols)
	case cols >= width && rows >= height:
		run(moveTranspose, rows, cols)
	case rows > height && srcStride >= cols: // loads reach into the next row, so the last is left over
		run(moveTransposeCols+cols-2, rows-1, width)
		transposeGo(dst[rows-1:], dstStride, src[(rows-1)*srcStride:], srcStride, 1, cols)
	case cols >= width && active.masks:
		run(moveTransposeRows+rows-2, rows, cols)
	case cols >= width+height/2 && dstStride == rows: // stores reach into the next rows of dst
		body := cols - height/2
		run(moveTransposeRows+rows-2, rows, body)
		transposeGo(dst[body*rows:], rows, src[body:], srcStride, rows, cols-body)
	default:
		transposeGo(dst, dstStride, src, srcStride, rows, cols)
	}
}

// CopyRows sets dst[i*dstStride+j] = src[i*srcStride+j] for i < rows and j < cols, neither 0. The two must not overlap.
func CopyRows[F Float](dst []F, dstStride int, src []F, srcStride, rows, cols int) {
	switch size := sizeOf[F](); {
	case cols == 1:
		for i := range rows {
			dst[i*dstStride] = src[i*srcStride]
		}
	case !vector:
		for i := range rows {
			copy(dst[i*dstStride:][:cols], src[i*srcStride:][:cols])
		}
	default:
		args := moveArgs{
			dst: first(dst, (rows-1)*dstStride+cols), src: first(src, (rows-1)*srcStride+cols),
			rows: rows, n: cols, dstRow: dstStride * size, srcRow: srcStride * size,
		}
		args.run(moveCopy, size)
	}
}

// GatherRows packs the rows of src that pick names into dst, in that order.
func GatherRows[D, S Float](dst []D, src []S, stride, cols int, pick []int32) {
	const shortRow = 3 // on which the vector code would spend its time prefetching
	if cols <= shortRow && len(pick) > 0 {
		for j := range cols {
			to, from := dst[j:], src[j:]
			for i, row := range pick {
				to[i*cols] = D(from[int(row)*stride])
			}
		}
		return
	}
	if !vector || len(pick) == 0 {
		gatherRowsGo(dst, src, stride, cols, pick)
		return
	}
	var top uint32
	for _, row := range pick {
		top = max(top, uint32(row))
	}
	args := gatherArgs{src: first(src, int(top)*stride+cols), n: cols, srcRow: stride * sizeOf[S]()}
	run := func(dst []D, pick, ahead []int32) {
		if n := len(pick); n > 0 {
			args.dst, args.pick, args.ahead, args.rows = first(dst, n*cols), first(pick, n), first(ahead, n), n
			args.run(moveKey[D, S](), sizeOf[D]())
		}
	}
	lead := min(len(pick), rowsAhead(cols*sizeOf[S]()))
	body := len(pick) - lead
	run(dst, pick[:body], pick[lead:])
	run(dst[body*cols:], pick[body:], pick[body:])
}

// rowsAhead is how many rows to prefetch ahead. A page's worth keeps enough lines on their way from memory.
func rowsAhead(rowBytes int) int { return 1 + 4096/(rowBytes+128) }

func convertGo[D, S Float](dst []D, src []S) {
	dst = dst[:len(src)]
	for i, x := range src {
		dst[i] = D(x)
	}
}

func transposeGo[F Float](dst []F, dstStride int, src []F, srcStride, rows, cols int) {
	if rows < cols { // the longer loop goes inside
		for i := range rows {
			for j, x := range src[i*srcStride:][:cols] {
				dst[j*dstStride+i] = x
			}
		}
		return
	}
	for j := range cols {
		line := dst[j*dstStride:][:rows]
		for i := range line {
			line[i] = src[i*srcStride+j]
		}
	}
}

func gatherRowsGo[D, S Float](dst []D, src []S, stride, cols int, pick []int32) {
	for i, row := range pick {
		convertGo(dst[i*cols:], src[int(row)*stride:][:cols])
	}
}
