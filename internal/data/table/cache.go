package table

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"weak"

	"github.com/expit-go/expit/internal/data/rows"
)

// A Cache is a temporary file of chunks that is being written.
type Cache struct {
	file    *file
	scratch []byte
}

// A file is a cache that can be read. Its index stays in memory.
type file struct {
	*temporary
	dir   string
	pages []page
	size  int64
	rows  int
	width int   // of dense rows
	base  int32 // to take off each sparse index
	has   sections

	windows sync.Pool

	mu     sync.Mutex
	copies []weak.Pointer[file] // reordered subsets, which close with this file
}

// sections says what the rows of a cache hold.
type sections struct {
	sparse, text bool
	vectors      [rows.NumVectors]bool
	targets      int
}

// weightVector is the place of W among a block's vectors.
const weightVector = 1

// A temporary is a file that is removed by close or, failing that, by the garbage
// collector. Where the system allows, it has no name from the start, and so is
// gone however the process ends.
type temporary struct {
	*os.File
	close func() error
}

// NewCache starts a cache in dir, or in the system's temporary folder if dir is empty.
func NewCache(dir string) (*Cache, error) {
	if dir == "" {
		dir = os.TempDir()
	}
	f, err := os.CreateTemp(dir, "expit-*.cache")
	if err != nil {
		return nil, fmt.Errorf("cannot make a cache in %s: %w", dir, err)
	}
	unlinked := os.Remove(f.Name()) == nil
	temp := &temporary{File: f, close: sync.OnceValue(func() error {
		if err := f.Close(); unlinked {
			return err
		}
		return os.Remove(f.Name())
	})}
	c := &Cache{file: &file{temporary: temp, dir: dir}}
	runtime.AddCleanup(c.file, func(t *temporary) { _ = t.close() }, temp)
	return c, nil
}

// Append writes the next rows, from one goroutine at a time. The chunk may have
// any size, and the caller may reuse it afterwards. Category and label codes must
// be final: positions in the Levels later given to Finish. Dense cells are in F64,
// with Stride equal to the width. Sparse indices are given as the file numbers
// them, since the base is known only at the end: the cache takes Schema.Base off.
func (c *Cache) Append(chunk *Chunk) error {
	f := c.file
	has := sections{sparse: chunk.Starts != nil, text: chunk.Text != nil, targets: len(chunk.Targets)}
	for k, v := range chunk.Vectors() {
		has.vectors[k] = *v != nil
	}
	switch {
	case chunk.N == 0:
		return nil
	case f.rows == 0:
		f.has, f.width = has, chunk.Stride
	case f.has != has || f.width != chunk.Stride:
		return fmt.Errorf("%s: the columns differ from those of the rows before", chunk.where(0, f.rows))
	}
	for lo := 0; lo < chunk.N; {
		hi := pageEnd(chunk, lo)
		if err := c.writePage(chunk, lo, hi); err != nil {
			return fmt.Errorf("cannot write the cache in %s after %d MB; free some space there or choose another folder: %w", f.dir, f.size>>20, err)
		}
		lo = hi
	}
	return nil
}

// Finish checks the rows as New does, and returns the table, which owns the file
// from then on. If it fails, the file is removed.
func (c *Cache) Finish(s *Schema) (*Table, error) {
	defer c.Discard()
	f := c.file
	if s.Sparse {
		f.base = int32(s.Base)
	} else if f.rows > 0 && f.width != s.Width {
		return nil, fmt.Errorf("the cache has %d columns and its schema has %d", f.width, s.Width)
	}
	t := &Table{schema: s, n: f.rows, disk: f}
	if err := t.check(f.has.vectors[weightVector]); err != nil {
		return nil, err
	}
	c.file = nil
	return t, nil
}

// Discard removes an unfinished cache. After Finish it does nothing, so it can be deferred.
func (c *Cache) Discard() {
	if c.file != nil {
		_ = c.file.close() // the rows are being given up, and the caller has a better error
	}
}

func (f *file) close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.temporary.close()
	for _, p := range f.copies {
		if other := p.Value(); other != nil {
			err = errors.Join(err, other.close())
		}
	}
	f.copies = nil
	return err
}
