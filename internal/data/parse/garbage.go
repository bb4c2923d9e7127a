package parse

import (
	"runtime"
	"runtime/metrics"
)

// garbage counts the bytes of records that encoding/csv allocated. Left alone, the
// collector would let them pile up to the size of the table.
type garbage int

// add counts n more, and collects once they are an eighth of the live heap. So the
// cost stays in proportion to the bytes read, however large the program around is.
func (g *garbage) add(n int) {
	if *g += garbage(n); *g < 4<<20 {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if uint64(*g) > live[0].Value.Uint64()/8 {
		runtime.GC()
		*g = 0
	}
}
