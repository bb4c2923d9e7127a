package table

import "errors"

// A Cache is a temporary file of chunks that is being written.
type Cache struct{}

// NewCache starts a cache in dir, or in the system's temporary folder if dir is empty.
func NewCache(dir string) (*Cache, error) { return nil, errors.ErrUnsupported }

// Append writes the next rows, from one goroutine at a time. The chunk may have
// any size, and the caller may reuse it afterwards. Category and label codes must
// be final: positions in the Levels later given to Finish. Dense cells are in F64,
// with Stride equal to the width. Sparse indices are given as the file numbers
// them, since the base is known only at the end: the cache takes Schema.Base off.
func (c *Cache) Append(chunk *Chunk) error { return errors.ErrUnsupported }

// Finish checks the rows as New does, and returns the table, which owns the file
// from then on. If it fails, the file is removed.
func (c *Cache) Finish(s *Schema) (*Table, error) { return nil, errors.ErrUnsupported }

// Discard removes an unfinished cache. After Finish it does nothing, so it can be deferred.
func (c *Cache) Discard() {}
