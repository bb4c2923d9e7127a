package distributed

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"

	"github.com/expit-go/expit/data"
)

// A cluster is the driver's side of an open data set.
type cluster struct {
	options data.Options
	shards  []shard
	folder  string // that the driver and the workers can both reach
	program string // what Beam sends to workers; empty if they are in this process
	scratch string // a private folder on this machine
	shared  string // the workers' copy of the program in folder, if there is one
	passes  atomic.Int64
	closed  atomic.Bool
}

// newCluster returns a cluster without shards, which must be closed.
func newCluster(ctx context.Context, o data.Options) (*cluster, error) {
	if !beam.Initialized() {
		return nil, errors.New("call flag.Parse and beam.Init at the start of main")
	}
	if err := flagLock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer flagLock.Release(1)
	inProcess := jobopts.IsLoopback() || needsPrism() && *jobopts.EnvironmentType == ""
	folder := flag.Lookup("temp_location").Value.String()
	switch {
	case *jobopts.Async:
		return nil, errors.New("a fit waits for each pass, so --async cannot be used")
	case folder == "" && !inProcess:
		return nil, errors.New("set --temp_location to a folder that this program and the workers can all write to, or --environment_type=LOOPBACK to work in this process")
	}
	scratch, err := os.MkdirTemp(o.TempDir, "expit-")
	if err != nil {
		return nil, err
	}
	c := &cluster{options: o, folder: scratch, scratch: scratch}
	if folder != "" {
		c.folder, err = absolute(strings.TrimSuffix(folder, "/"))
	}
	if err == nil && !inProcess {
		c.program, err = c.workerProgram(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// run makes one pass. The request and the answer travel as files, because a
// pipeline has a limited size and returns nothing.
func (c *cluster) run(ctx context.Context, r request) (tally, error) {
	if c.closed.Load() {
		return tally{}, errors.New("the data set is closed")
	}
	if err := ctx.Err(); err != nil {
		return tally{}, err
	}
	var err error
	if r.Options, err = packOptions(c.options); err != nil {
		return tally{}, err
	}
	c.passes.Add(1)
	t, err := c.exchange(ctx, r)
	switch {
	case err != nil:
		return tally{}, err
	case t.Failure != "":
		return tally{}, errors.New(t.Failure)
	case t.Shards != len(c.shards):
		return tally{}, fmt.Errorf("the job covered %d of %d shards", t.Shards, len(c.shards))
	}
	slices.SortFunc(t.Parts, func(a, b part) int { return a.Shard - b.Shard })
	return t, nil
}

// exchange writes the request, runs a job and reads its answer. It removes both files once no job can need them.
func (c *cluster) exchange(ctx context.Context, r request) (_ tally, err error) {
	id := newID()
	question, answer := c.path(id+".request"), c.path(id+".answer")
	defer func() {
		if !errors.Is(err, errStillRunning) {
			remove(context.WithoutCancel(ctx), question, answer)
		}
	}()
	if err := store(ctx, question, r); err != nil {
		return tally{}, err
	}
	if err := runJob(ctx, id, c.program, newPipeline(c.shards, question, answer)); err != nil {
		return tally{}, err
	}
	t, err := load[tally](ctx, answer)
	if err != nil {
		return tally{}, fmt.Errorf("the job left no answer: %w", err)
	}
	return t, nil
}

// path names a file in the shared folder.
func (c *cluster) path(name string) string { return c.folder + "/expit-" + name }

// Close removes the files that were made for the workers.
func (c *cluster) Close() (err error) {
	if c.closed.Swap(true) {
		return nil
	}
	if c.shared != "" {
		err = os.Remove(c.shared)
	}
	return errors.Join(err, os.RemoveAll(c.scratch))
}
