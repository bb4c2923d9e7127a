package parse

import (
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/expit-go/expit/internal/data/table"
)

// A store gathers the batches of a pass, in memory or in a cache on disk.
type store struct {
	cache  *table.Cache
	all    table.Chunk
	room   int   // rows
	values int   // sparse values so far
	share  int64 // bytes, as [share] gives them
}

// defaultMemory is half of what the container, or else the machine, has.
var defaultMemory = sync.OnceValue(func() int64 {
	limit, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		return 4 << 30
	}
	return int64(limit / 2)
})

// share returns the memory for a table of this size, and as much is left for the encoded copy that a fit
// may make. It is 0 for a table that is too small to be worth asking the system.
func share(bytes, limit int64) int64 {
	if limit == 0 && bytes >= 16<<20 {
		limit = defaultMemory()
	}
	return limit - limit/2 // rounded up, so that no limit becomes 0
}

// begin empties the store, and makes room for what the plan will read.
func (s *store) begin(p *plan) (err error) {
	s.discard()
	var rows, values, text int64
	for _, sh := range p.sheets {
		rows, values, text = rows+int64(sh.rows), values+int64(sh.values), text+sh.in.size
	}
	bytes, hasText := 12*values+8*rows, false
	for _, c := range p.columns {
		if c.role != unused {
			bytes += 8 * rows
		}
		if c.role == feature && c.Kind == table.Text {
			bytes, hasText = bytes+16*rows+text, true
		}
	}
	if s.share = share(bytes, p.options.MaxMemory); rows > table.MaxSize || s.share > 0 && bytes > s.share {
		s.all = table.Chunk{}
		s.cache, err = table.NewCache(p.options.TempDir)
		return err
	}
	n, old := int(rows), s.all
	s.all, s.room, s.values = table.Chunk{}, n, 0
	if p.sheets[0].sparse {
		s.all.Starts, s.all.Index, s.all.Values = large(old.Starts, n+1), large(old.Index, int(values)), large(old.Values, int(values))
	} else {
		s.all.F64, s.all.Stride = large(old.F64, n*p.width), p.width
	}
	if hasText {
		s.all.Text = make([][]string, p.width)
	}
	for _, c := range p.columns {
		switch {
		case c.role > feature:
			*c.vector(&s.all.Block) = large(*c.vector(&old.Block), n)
		case c.role == feature && c.Kind == table.Text:
			s.all.Text[c.slot] = make([]string, n)
		}
	}
	if s.all.Targets != nil {
		s.all.Y = large(old.Y, n)
	}
	return nil
}

// large returns n values that are about to be written, in old if that has room.
func large[T int | int32 | float64](old []T, n int) []T {
	if old != nil && cap(old) >= n {
		return old[:n]
	}
	s := make([]T, n)
	table.AskForHugePages(s)
	return s
}

// A claim is where a chunk goes in memory.
type claim struct{ row, value int }

// add takes the next chunk. If the store is in memory, the chunk only claims its
// place, so that many can be put there at once.
func (s *store) add(c *table.Chunk) (claim, error) {
	if s.cache != nil {
		if c.N == 0 {
			return claim{}, nil
		}
		return claim{}, s.cache.Append(c)
	}
	at := claim{s.all.N, s.values}
	s.all.N, s.values = at.row+c.N, at.value+len(c.Values)
	if s.all.N > s.room || s.values > len(s.all.Values) {
		return at, errChanged
	}
	for _, place := range c.Places {
		place.Row += at.row
		s.all.Places = append(s.all.Places, place)
	}
	return at, nil
}

func (s *store) put(c *table.Chunk, at claim) {
	if s.cache != nil || c.N == 0 {
		return
	}
	all := &s.all
	if all.Starts == nil {
		copy(all.F64[at.row*all.Stride:], c.F64)
	} else {
		copy(all.Index[at.value:], c.Index)
		copy(all.Values[at.value:], c.Values)
		for i, end := range c.Starts[1:] {
			all.Starts[at.row+1+i] = at.value + end
		}
	}
	for k, v := range all.Vectors() {
		if *v != nil {
			copy((*v)[at.row:], *c.Vectors()[k])
		}
	}
	for j, values := range c.Targets {
		copy(all.Targets[j][at.row:], values)
	}
	for j, texts := range c.Text {
		if texts != nil {
			copy(all.Text[j][at.row:], texts)
		}
	}
}

// finish turns what was stored into a table.
func (s *store) finish(schema *table.Schema) (*table.Table, error) {
	if s.cache != nil {
		return s.cache.Finish(schema)
	}
	c := s.all
	if c.Starts == nil {
		c.F64 = c.F64[:c.N*c.Stride]
	} else {
		c.Starts, c.Index, c.Values = c.Starts[:c.N+1], c.Index[:s.values], c.Values[:s.values]
		for i := range c.Index {
			c.Index[i] -= int32(schema.Base)
		}
	}
	if schema.Target == nil {
		c.Y = nil
	}
	for _, column := range c.Vectors() {
		if *column != nil {
			*column = (*column)[:c.N]
		}
	}
	for j, texts := range c.Text {
		if texts != nil {
			c.Text[j] = texts[:c.N]
		}
	}
	t, err := table.New(schema, &c)
	if err == nil {
		t.LimitCopy(s.share)
	}
	return t, err
}

func (s *store) discard() {
	if s.cache != nil {
		s.cache.Discard()
		s.cache = nil
	}
}
