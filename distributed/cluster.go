package distributed

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/x/beamx"

	"github.com/expit-go/expit/data"
)

// A cluster is the driver's side of an open data set.
type cluster struct {
	id      string // what workers keep the parsed shards under
	options data.Options
	shards  []shard
	folder  string // that the driver and the workers can both reach
	passes  atomic.Int64
	closed  atomic.Bool
}

// A shard is one file.
type shard struct {
	Number      int
	Path        string
	Checksum    string // empty until the file has been read
	First, Rows int    // among the rows of all shards
}

// running lets one pipeline run at a time, since Beam's runners change global flags.
var running sync.Mutex

func newCluster(o data.Options) (*cluster, error) {
	if !beam.Initialized() {
		return nil, errors.New("call flag.Parse and beam.Init at the start of main")
	}
	running.Lock()
	defer running.Unlock()
	c := &cluster{id: rand.Text(), options: o, folder: flag.Lookup("temp_location").Value.String()}
	prism := slices.Contains([]string{"", "prism", "PrismRunner"}, *runners.Runner)
	switch {
	case *jobopts.Async:
		return nil, errors.New("a fit waits for each pass, so --async cannot be used")
	case c.folder != "":
	case jobopts.IsLoopback(), prism && *jobopts.Endpoint == "" && *jobopts.EnvironmentType == "":
		c.folder = cmp.Or(o.TempDir, os.TempDir())
	default:
		return nil, errors.New("set --temp_location to a folder that this program and the workers can all write to, or --environment_type=LOOPBACK to work in this process")
	}
	return c, nil
}

// run makes one pass. The request and the answer travel as files, because a
// pipeline has a limited size and returns nothing.
func (c *cluster) run(ctx context.Context, r request, shards []shard) (tally, error) {
	running.Lock()
	defer running.Unlock()
	if c.closed.Load() {
		return tally{}, errors.New("the data set is closed")
	}
	if err := ctx.Err(); err != nil {
		return tally{}, err
	}
	name := fmt.Sprintf("%s/expit-%s-%d", strings.TrimSuffix(c.folder, "/"), c.id, c.passes.Add(1))
	question, answer := name+".request", name+".answer"
	defer remove(context.WithoutCancel(ctx), question, answer)
	packed, err := packOptions(c.options)
	if err != nil {
		return tally{}, err
	}
	r.Set, r.Options = c.id, packed
	if err := store(ctx, question, r); err != nil {
		return tally{}, err
	}
	if err := beamx.Run(ctx, newPipeline(shards, question, answer)); err != nil {
		return tally{}, cmp.Or(ctx.Err(), err)
	}
	t, err := load[tally](ctx, answer)
	switch {
	case err != nil:
		return tally{}, cmp.Or(ctx.Err(), fmt.Errorf("the job left no answer: %w", err))
	case t.Failure != "":
		return tally{}, cmp.Or(ctx.Err(), errors.New(t.Failure))
	case t.Shards != len(shards):
		return tally{}, fmt.Errorf("the job covered %d of %d shards", t.Shards, len(shards))
	}
	slices.SortFunc(t.Parts, func(a, b part) int { return a.Shard - b.Shard })
	return t, nil
}

// forget makes the workers read the shards anew.
func (c *cluster) forget() {
	held.drop(c.id)
	c.id = rand.Text()
}

// Close releases the shards that this process holds. Other workers let go of theirs after a while.
func (c *cluster) Close() error {
	c.closed.Store(true)
	held.drop(c.id)
	return nil
}
