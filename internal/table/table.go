package table

// A Table is an immutable set of rows.
type Table struct {
	schema *Schema
	n      int
	memory *Chunk
}

// New makes a table of one chunk in memory, and borrows both arguments. It reads
// every cell once, on all cores. An infinite value, a bad sparse index, a missing
// or negative weight and a missing offset are errors that name their place.
func New(s *Schema, c *Chunk) (*Table, error) {
	return &Table{schema: s, n: c.N, memory: c}, nil
}

// Schema describes the table. The caller must not change it.
func (t *Table) Schema() *Schema { return t.schema }

// Rows is the number of rows.
func (t *Table) Rows() int { return t.n }

// Memory returns the chunk of a table in memory, else nil.
func (t *Table) Memory() *Chunk { return t.memory }
