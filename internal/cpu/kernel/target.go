package kernel

// A target is an instruction set that has kernels, or plain Go.
type target struct {
	name        string
	index       int   // among those of its architecture
	vectorShift uint8 // a vector has 1<<vectorShift bytes
	tileVectors []int // the most vectors across a product tile, by its number of rows
	dotsCols    int   // the most columns of b in a tile of dot products
	masks       bool  // a vector can be cut short at the end of a row
}

// targets lists what this processor can run, the fastest last.
var targets = append([]target{{name: "Go", vectorShift: 4}}, supported()...)

var (
	active target
	vector bool // the active target is not plain Go
)

func init() { use(len(targets) - 1) }

func use(i int) { active, vector = targets[i], i > 0 }

func vectorBytes() int { return 1 << (active.vectorShift & 7) }

// wholeVectors is the number of vectors that so many bytes fill.
func wholeVectors(bytes int) int { return bytes >> (active.vectorShift & 7) }
