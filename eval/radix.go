package eval

import (
	"math"
	"math/bits"

	"github.com/expit-go/expit/internal/cpu/team"
)

// A ranked row has a key that ascends as its score falls, and a weight that is
// negative for the negative class.
type ranked struct {
	key    uint64
	weight float64
}

func keyOf(score float64) uint64 {
	b := math.Float64bits(score + 0) // the sum turns −0 into 0
	return b ^ uint64(^int64(b)>>63)>>1
}

func scoreOf(key uint64) float64 { return math.Float64frombits(key ^ uint64(^int64(key)>>63)>>1) }

const (
	radixBits     = 11
	insertionRows = 24
)

// sortRanked is a stable radix sort from the highest bit in which keys differ.
// One pass through memory leaves buckets that fit a cache, which are sorted on
// all cores. On a million rows it is several times as fast as slices.SortFunc.
func sortRanked(rows []ranked) {
	spare := make([]ranked, len(rows))
	var ends [1 << radixBits]int
	buckets := distribute(spare, rows, &ends)
	workers := 1
	if len(rows) > 1<<15 {
		workers = team.Size()
	}
	team.Run(team.Func(func(_, b int) {
		lo := 0
		if b > 0 {
			lo = ends[b-1]
		}
		sortBucket(spare[lo:ends[b]], rows[lo:ends[b]])
		copy(rows[lo:ends[b]], spare[lo:ends[b]])
	}), buckets, workers)
}

func sortBucket(rows, spare []ranked) {
	if len(rows) <= insertionRows {
		insert(rows, rows)
		return
	}
	var ends [1 << radixBits]int
	buckets := distribute(spare, rows, &ends)
	if buckets == 0 {
		return
	}
	lo := 0
	for _, hi := range ends[:buckets] {
		if hi-lo > insertionRows {
			sortBucket(spare[lo:hi], rows[lo:hi])
		}
		lo = hi
	}
	insert(rows, spare) // only rows of one small bucket are still out of order
}

// insert sorts src into dst, which may be the same, by insertion.
func insert(dst, src []ranked) {
	for i, r := range src {
		for ; i > 0 && dst[i-1].key > r.key; i-- {
			dst[i] = dst[i-1]
		}
		dst[i] = r
	}
}

// distribute copies src into ascending buckets and returns their number, or 0 if all keys are equal.
func distribute(dst, src []ranked, ends *[1 << radixBits]int) int {
	lowest, highest := uint64(math.MaxUint64), uint64(0)
	for _, r := range src {
		lowest, highest = min(lowest, r.key), max(highest, r.key)
	}
	if highest <= lowest {
		return 0
	}
	shift := uint(max(bits.Len64(highest-lowest)-min(bits.Len(uint(len(src)))+1, radixBits), 0)) & 63
	buckets := int((highest-lowest)>>shift) + 1
	for _, r := range src {
		ends[(r.key-lowest)>>shift]++
	}
	at := 0
	for b, count := range ends[:buckets] {
		ends[b], at = at, at+count
	}
	for _, r := range src {
		end := &ends[(r.key-lowest)>>shift]
		dst[*end] = r
		*end++
	}
	return buckets
}
