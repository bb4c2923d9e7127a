package distributed

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/x/beamx"
	"golang.org/x/sync/semaphore"
)

const (
	// cancelTimeout is how long an interrupt waits for its job to end.
	cancelTimeout = time.Minute
	// cancelInterval is the time between attempts to cancel a job that the runner does not list yet.
	cancelInterval = 250 * time.Millisecond
	// workerStartTimeout is far longer than Prism takes to start a worker in this process.
	workerStartTimeout = 3 * time.Second
)

var errStillRunning = errors.New("may still be running")

// flagLock lets one job run at a time, since Beam takes a job's settings from global flags, and changes them.
var flagLock = semaphore.NewWeighted(1)

// newID returns a unique word of lower-case letters and digits, which every runner keeps in a job's name.
func newID() string { return strings.ToLower(rand.Text()) }

// needsPrism reports whether the next job would start Prism in this process.
func needsPrism() bool {
	return slices.Contains([]string{"", "prism", "PrismRunner"}, *runners.Runner) && *jobopts.Endpoint == ""
}

// runJob runs a pipeline as a job with id in its name. If ctx ends first, it cancels the job.
func runJob(ctx context.Context, id, program string, p *beam.Pipeline) error {
	if err := flagLock.Acquire(ctx, 1); err != nil {
		return err
	}
	// When its context ends, Beam only stops watching the job.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatching()
	userName, userProgram := *jobopts.JobName, *jobopts.WorkerBinary
	name := cmp.Or(userName, "expit") + "-" + id
	*jobopts.WorkerBinary = program
	err := startPrism(watching)
	*jobopts.JobName = name
	cancel := canceller(id, name)
	if jobopts.IsLoopback() {
		watching, cancel = afterWorkerStarts(watching, cancel)
	}
	done := make(chan error, 1)
	go func() {
		if err == nil {
			err = beamx.Run(watching, p)
		}
		*jobopts.JobName, *jobopts.WorkerBinary = userName, userProgram
		flagLock.Release(1)
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	if err := cancelAndWait(watching, cancel, done); err != nil {
		return fmt.Errorf("%w; job %s %w: %w", ctx.Err(), name, errStillRunning, err)
	}
	return ctx.Err()
}

// startPrism starts Prism in this process, if that is the runner. It sets --endpoint during its
// first job, so an empty job makes the endpoint known before one that may have to be cancelled.
func startPrism(ctx context.Context) error {
	if !needsPrism() {
		return nil
	}
	p, s := beam.NewPipelineWithRoot()
	beam.Impulse(s)
	return beamx.Run(ctx, p)
}

// workerStartKey holds, in the context of a worker in this process, a function to call once it runs.
type workerStartKey struct{}

// afterWorkerStarts holds a cancellation back until a worker has started under the returned context, or has had
// time to. Loopback workers go away with their job, and Prism panics if it was just about to start one.
func afterWorkerStarts(ctx context.Context, cancel cancelFunc) (context.Context, cancelFunc) {
	var started atomic.Bool
	deadline := time.Now().Add(workerStartTimeout)
	return context.WithValue(ctx, workerStartKey{}, func() { started.Store(true) }), func(ctx context.Context) (bool, error) {
		if !started.Load() && time.Now().Before(deadline) {
			return false, nil
		}
		return cancel(ctx)
	}
}

// cancelAndWait cancels a job, which may be on its way to the runner, and waits for done.
func cancelAndWait(ctx context.Context, cancel cancelFunc, done <-chan error) (err error) {
	ctx, stop := context.WithTimeout(ctx, cancelTimeout)
	defer stop()
	for cancelled := false; ; {
		if !cancelled {
			if cancelled, err = cancel(ctx); err != nil {
				return err
			}
		}
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return fmt.Errorf("it has not ended %v after the interrupt", cancelTimeout)
		case <-time.After(cancelInterval):
		}
	}
}
