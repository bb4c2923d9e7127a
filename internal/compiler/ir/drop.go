package ir

// A seed of dropout is SeedSize whole numbers below SeedLimit, which float32 holds exactly.
const (
	SeedSize  = 2
	SeedLimit = 1 << 24
)

// Drop is v with a share of its numbers zeroed, and the others divided by 1 − share. Which are zeroed depends on the
// seed at the start of slot Extra, on the id, and on the row's place in its block. So it is its own derivative.
func (b *Builder) Drop(v Value, share float64, id int) Value {
	if b.Is(v, 0) {
		return v
	}
	return b.add(Node{Op: Drop, Args: []Value{v, b.Arg(Extra, 0, SeedSize)}, Size: b.Size(v), Dims: [3]int{id}, Data: Floats{share}})
}
