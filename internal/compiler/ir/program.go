// Package ir is the lowered program: a closed list of ops on flat vectors, with
// a builder that simplifies as it goes, derivatives, validation and encoding.
//
// A value has no shape, only a size and a class. The row count appears nowhere,
// and no op can carry one row's data into another row.
package ir

// A Value names a node by its position.
type Value int32

// A Class says how often a value is computed.
type Class uint8

const (
	// Shared values depend on arguments and constants only. They are computed once, first.
	Shared Class = iota
	// Row values exist for each row.
	Row
	// Total values are sums over all rows, or depend on such sums. They are computed last.
	Total
)

// A Node is one step. The comment on each Op says which fields it uses.
type Node struct {
	Op    Op      `json:"op"`
	Args  []Value `json:"args,omitempty"`
	Size  int     `json:"size"` // numbers in the value; for a Row value, in each row
	Dims  [3]int  `json:"dims,omitzero"`
	Trans [2]bool `json:"trans,omitzero"`
	Index Indices `json:"index,omitempty"`
	Data  Floats  `json:"data,omitempty"`

	Class Class `json:"-"` // follows from the rest
	Func  *Func `json:"func,omitempty"`
}

// A Func is a step outside the closed list, run by the user's own code.
type Func struct {
	Name string
	// Call fills dst. A Row value is laid out row after row; rows is 1 where no
	// argument is one. It may be called from several goroutines and must not panic.
	Call func(dst []float64, args [][]float64, rows int) error

	builtin bool
}

// A Program lists nodes, each after its arguments, and is immutable.
type Program struct {
	Nodes   []Node  `json:"nodes"`
	Outputs []Value `json:"outputs"`
}

// Argument slots with a fixed meaning. A program may use any below Slots.
const (
	// Theta holds the parameters.
	Theta = iota
	// Scales holds two factors: of the summed loss, and of the prior.
	Scales
	// Direction holds a vector that curvature is multiplied with.
	Direction
	// Extra is free for any use.
	Extra
	// Slots is the number of slots.
	Slots
)

// MaxSize limits the numbers in one value.
const MaxSize = 1 << 28

// Find returns the first node with the op, or nil.
func (p *Program) Find(op Op) *Node {
	for i := range p.Nodes {
		if p.Nodes[i].Op == op {
			return &p.Nodes[i]
		}
	}
	return nil
}
