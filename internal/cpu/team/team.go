// Package team spreads short jobs over all cores.
//
// A mini-batch step is shorter than the time that it takes to wake a sleeping
// goroutine, so workers spin for a moment after each job before they sleep.
package team

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A Job is a set of independent tasks. Tasks that run at the same time have
// different worker numbers, each below the limit given to Run. A task must not
// panic.
type Job interface {
	Do(worker, task int)
}

// Func adapts a function to a Job.
type Func func(worker, task int)

// Do calls f.
func (f Func) Do(worker, task int) { f(worker, task) }

// Size is the number of workers that can run at once.
func Size() int { return runtime.GOMAXPROCS(0) }

// Run does tasks 0 to tasks-1 on at most limit workers, the caller among them,
// and returns when all are done. It allocates nothing. While the team is busy
// with another job, the caller works alone.
func Run(job Job, tasks, limit int) {
	limit = min(limit, tasks)
	if limit <= 1 || !crew.busy.TryLock() {
		for t := range tasks {
			job.Do(0, t)
		}
		return
	}
	defer crew.busy.Unlock()
	for len(crew.workers) < limit-1 {
		w := &worker{wake: make(chan struct{}, 1)}
		crew.workers = append(crew.workers, w)
		go w.serve(len(crew.workers))
	}
	crew.job, crew.tasks = job, int64(tasks)
	crew.next.Store(1)
	hired := crew.workers[:limit-1]
	for _, w := range hired {
		if w.state.Swap(called) == asleep {
			w.wake <- struct{}{}
		}
	}
	job.Do(0, 0)
	drain(0)
	for _, w := range hired {
		// A worker that has not started by now has nothing left to do.
		if !w.state.CompareAndSwap(called, idle) {
			for spins := 1; w.state.Load() == working; spins++ {
				relax(spins)
			}
		}
	}
	crew.job = nil
}

const (
	idle int32 = iota
	called
	working
	asleep
)

// patience is how long an idle worker spins.
const patience = 200 * time.Microsecond

var crew struct {
	busy    sync.Mutex
	workers []*worker
	job     Job
	tasks   int64
	next    atomic.Int64
}

type worker struct {
	state atomic.Int32
	wake  chan struct{}
	_     [112]byte // keeps two workers' states off one cache line
}

func (w *worker) serve(id int) {
	for {
		since := time.Now()
		for spins := 1; !w.state.CompareAndSwap(called, working); {
			for ; w.state.Load() != called; spins++ {
				if relax(spins) && time.Since(since) > patience && w.state.CompareAndSwap(idle, asleep) {
					<-w.wake
					since = time.Now()
				}
			}
		}
		drain(id)
		w.state.Store(idle)
	}
}

func drain(id int) {
	for t := crew.next.Add(1) - 1; t < crew.tasks; t = crew.next.Add(1) - 1 {
		crew.job.Do(id, int(t))
	}
}

// relax lets other goroutines run once in many spins, and reports when it did.
func relax(spins int) bool {
	if spins%16384 != 0 {
		return false
	}
	runtime.Gosched()
	return true
}

// Boundary returns where the given part starts when n items are cut into equal parts.
// It multiplies in 64 bits, since the product can overflow an int of 32.
func Boundary(n, part, parts int) int { return int(int64(n) * int64(part) / int64(parts)) }
