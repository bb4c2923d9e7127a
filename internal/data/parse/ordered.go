package parse

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

func workersFor(tasks int) int { return max(1, min(tasks, runtime.GOMAXPROCS(0))) }

// inOrder runs tasks at the same time, but lets each finish in its turn. Once
// turn has returned true, all earlier tasks are done, and no later one gets its
// turn until this one returns. After, unless nil, follows a task that went well,
// out of turn. The error is that of the earliest task that failed.
//
// Tasks wait for disks and for each other, so they do not go to the spinning team.
func inOrder(ctx context.Context, tasks, workers int, do func(worker, task int, turn func() bool) error, after func(worker int)) error {
	var (
		next     atomic.Int64
		mu       sync.Mutex
		moved    = sync.NewCond(&mu)
		finished int
		failure  error
	)
	work := func(worker int) {
		var task int
		turn := func() bool {
			mu.Lock()
			defer mu.Unlock()
			for finished != task && failure == nil {
				moved.Wait()
			}
			return failure == nil
		}
		for task = int(next.Add(1) - 1); task < tasks; task = int(next.Add(1) - 1) {
			// A task that was taken is always run, since a later one may wait for its work.
			err := do(worker, task, turn)
			if ctx.Err() != nil {
				err = ctx.Err()
			}
			if !turn() {
				return
			}
			mu.Lock()
			finished, failure = task+1, err
			mu.Unlock()
			moved.Broadcast()
			if err != nil {
				return
			}
			if after != nil {
				after(worker)
			}
		}
	}
	var wg sync.WaitGroup
	for w := 1; w < workers; w++ {
		wg.Go(func() { work(w) })
	}
	work(0)
	wg.Wait()
	return failure
}
