package team

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestEveryTaskRunsOnceOnAWorkerOfItsOwn(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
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

// A probe is a job that goes on until it is told to stop, and counts its tasks that are running.
type probe struct {
	running atomic.Int32
	stop    atomic.Bool
	done    sync.WaitGroup
}

func (p *probe) Do(_, _ int) {
	if !p.stop.Load() {
		p.running.Add(1)
		time.Sleep(time.Millisecond)
		p.running.Add(-1)
	}
}

func TestJobsShareTheCoresEvenly(t *testing.T) {
	const cores = 6
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	var probes [3]probe
	await := func(what string, want ...int32) {
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond / 3) {
			got := [3]int32{probes[0].running.Load(), probes[1].running.Load(), probes[2].running.Load()}
			if got == [3]int32(want) {
				return
			}
			if time.Now().After(deadline) {
				t.Errorf("%s: the jobs have %v cores, want %v", what, got, want)
				return
			}
		}
	}
	start := func(p *probe) { p.done.Go(func() { Run(p, 1<<20, cores) }) }
	stop := func(p *probe) {
		p.stop.Store(true)
		p.done.Wait()
	}
	start(&probes[0])
	await("alone", 6, 0, 0)
	start(&probes[1])
	await("after a second starts", 3, 3, 0)
	start(&probes[2])
	await("after a third starts", 2, 2, 2)
	stop(&probes[0])
	stop(&probes[1])
	await("after two end", 0, 0, 6)
	stop(&probes[2])
}

func BenchmarkRun(b *testing.B) {
	for b.Loop() {
		Run(Func(func(_, _ int) {}), Size(), Size())
	}
}
