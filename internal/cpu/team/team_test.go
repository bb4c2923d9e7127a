package team

import (
	"sync"
	"sync/atomic"
	"testing"
)

func TestEveryTaskRunsOnceOnAWorkerOfItsOwn(t *testing.T) {
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() {
			for tasks := range 200 {
				const limit = 4
				counts := make([]int, tasks)
				var inUse [limit]atomic.Bool
				Run(Func(func(worker, task int) {
					if inUse[worker].Swap(true) {
						t.Errorf("worker %d runs two tasks at once", worker)
					}
					counts[task]++
					inUse[worker].Store(false)
				}), tasks, limit)
				for task, n := range counts {
					if n != 1 {
						t.Errorf("task %d of %d ran %d times", task, tasks, n)
					}
				}
			}
		})
	}
	callers.Wait()
}
