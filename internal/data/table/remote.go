package table

import (
	"context"
	"errors"

	"github.com/expit-go/expit/internal/data/rows"
)

var errRemote = errors.New("the rows of this data set are on other machines, so it can only be fitted")

// A Remote is a table whose shards stay on other machines.
//
// Each worker reads its shard into a table of its own and sends its FullStats.
// Merged, those make the remote table, from which an encoding is learned as from
// any other. Workers then apply that encoding to their own tables.
type Remote interface {
	// Encoded returns the rows under an encoding, which is given as JSON. The
	// shape's Nonzeros is an estimate where only encoding the rows would tell.
	Encoded(ctx context.Context, encoding []byte, shape rows.Shape, labelled bool) (rows.Remote, error)
	// Close releases what the workers hold.
	Close() error
}

// NewRemote makes a table from the merged FullStats of all its shards.
func NewRemote(merged *Stats, r Remote) *Table {
	return &Table{schema: merged.Schema, n: merged.Rows, remote: r, whole: merged, memo: &memo{stats: merged, full: merged}}
}

// Remote returns the far side of a remote table, else nil.
func (t *Table) Remote() Remote { return t.remote }
