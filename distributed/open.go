package distributed

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/parse"
	"github.com/expit-go/expit/internal/data/table"
)

// Open has the workers read some files, and returns their rows as one data set,
// which must be closed. A name may be a pattern such as gs://bucket/part-*.csv,
// in any file system that Beam knows, or a local folder. As in data.ReadFiles,
// folders named key=value give their rows a column.
//
// Each file is a shard, and must be readable on its own: it has its own header,
// if any. MaxMemory and TempDir apply to each worker process.
//
// The set can be fitted by any method that needs only sums over rows. It cannot
// give mini-batches, subsets or predictions.
func Open(ctx context.Context, files []string, o data.Options) (*data.Dataset, error) {
	c, err := newCluster(ctx, o)
	if err != nil {
		return nil, fmt.Errorf("distributed: %w", err)
	}
	stats, err := c.survey(ctx, files)
	if err != nil {
		return nil, fmt.Errorf("distributed: %w", errors.Join(err, c.Close()))
	}
	return (*data.Dataset)(table.NewRemote(stats, c)), nil
}

// survey finds the shards, and returns their merged statistics.
func (c *cluster) survey(ctx context.Context, files []string) (*table.Stats, error) {
	if err := c.findShards(ctx, files); err != nil {
		return nil, err
	}
	parts, err := c.describe(ctx)
	if err != nil {
		return nil, err
	}
	// One shard may see only numbers where another sees text, and only the
	// column's different values in all shards can tell what it is.
	disputes := c.disputes(parts)
	if len(disputes) > 0 {
		c.options.Categorical = slices.Clone(c.options.Categorical)
		for _, d := range disputes {
			c.options.Categorical = append(c.options.Categorical, d.column)
		}
		if parts, err = c.describe(ctx); err != nil {
			return nil, err
		}
	}
	merged, err := c.merge(parts)
	for i := 0; i < len(disputes) && err == nil; i++ {
		err = disputes[i].settle(merged)
	}
	return merged, err
}

// findShards lists the files that patterns and local folders stand for.
func (c *cluster) findShards(ctx context.Context, patterns []string) error {
	var paths []string
	for _, pattern := range patterns {
		matches, err := list(ctx, pattern)
		if err != nil {
			return err
		}
		paths = append(paths, matches...)
	}
	if len(paths) == 0 {
		return errors.New("there are no files to read")
	}
	sources, err := parse.Expand(paths)
	for k, source := range sources {
		c.shards = append(c.shards, shard{Number: k, Path: source.Path, Partitions: source.Partitions})
	}
	return err
}

func list(ctx context.Context, pattern string) ([]string, error) {
	fs, err := filesystem.New(ctx, pattern)
	if err != nil {
		return nil, err
	}
	defer fs.Close()
	paths, err := fs.List(ctx, pattern)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	slices.Sort(paths)
	for i := 0; i < len(paths) && err == nil; i++ {
		paths[i], err = absolute(paths[i])
	}
	return paths, err
}

// absolute returns a path that means the same on a worker, which has its own working directory.
func absolute(path string) (string, error) {
	if strings.Contains(path, "://") {
		return path, nil
	}
	return filepath.Abs(path)
}

// describe returns a part for each shard, and notes the shards' checksums.
func (c *cluster) describe(ctx context.Context) ([]part, error) {
	t, err := c.run(ctx, request{Operation: describeShard})
	for _, p := range t.Parts {
		c.shards[p.Shard].Checksum = p.Checksum
	}
	return t.Parts, err
}

// merge adds the statistics up in the shards' order, and drops shards without rows.
func (c *cluster) merge(parts []part) (merged *table.Stats, err error) {
	const mostNotes = 20
	var filled []shard
	var notes []advice.Note
	merged = &table.Stats{}
	for _, p := range parts {
		s := c.shards[p.Shard]
		if p.Stats == nil {
			notes = append(notes, advice.Notef("%s: %v", s.Path, parse.ErrEmpty))
			continue
		}
		s.First, s.Rows = merged.Rows, p.Stats.Rows
		if merged, err = table.Merge(merged, p.Stats); err != nil {
			return nil, fmt.Errorf("%s does not go with %s: %w", s.Path, filled[0].Path, err)
		}
		filled = append(filled, s)
		for _, note := range p.Stats.Schema.Notes {
			if !slices.ContainsFunc(notes, func(n advice.Note) bool {
				return strings.HasPrefix(string(note), "column") && strings.HasSuffix(string(n), string(note))
			}) {
				notes = append(notes, advice.Note(s.Path)+": "+note)
			}
		}
	}
	if filled == nil {
		return nil, errors.New(notes[0].String())
	}
	if len(notes) > mostNotes {
		notes = append(notes[:mostNotes], advice.Notef("there are %d more notes on shards", len(notes)-mostNotes))
	}
	c.shards, merged.Schema.Notes = filled, notes
	return merged, nil
}
