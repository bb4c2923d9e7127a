package parse

import (
	"io"
	"math"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

// ErrEmpty is the error for a file with no rows, which is no fault in one shard of many.
var ErrEmpty = errEmpty

// A Shard is the bytes of one Source, which Stream gives the columns of its partitions.
type Shard struct {
	io.Reader
	Partitions []Partition
}

// DefaultMemory is what a MaxMemory of zero stands for.
func DefaultMemory() int64 { return defaultMemory() }

// Categories reports whether a column with these levels would be read as
// categories, and the note that would say so. A level is in weight·scale rows.
func Categories(c table.Column, weights []float64, scale float64) (note advice.Note, ok bool) {
	whole := &column{Column: c, role: feature}
	for k, text := range c.Levels {
		whole.all.levels = append(whole.all.levels, level{text: text, n: int(math.Ceil(weights[k] * scale))})
	}
	p := &plan{options: &Options{}, sheets: []*sheet{{in: &input{}}}}
	changed, err := p.judgeLevels(whole)
	return whole.note, !changed && err == nil
}
