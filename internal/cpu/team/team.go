// Package team spreads short jobs over all cores.
//
// A mini-batch step is shorter than the time that it takes to wake a sleeping
// goroutine, so helpers spin for a moment after each job before they sleep.
package team

import (
	"runtime"
	"slices"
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
// and returns when all are done. It allocates nothing.
//
// Jobs that run at the same time share the cores evenly. Between tasks, a job
// takes on helpers if it is below its share, and loses those above it.
func Run(job Job, tasks, limit int) {
	if limit = min(limit, tasks); limit <= 1 {
		for t := range tasks {
			job.Do(0, t)
		}
		return
	}
	r := begin(job, tasks, limit)
	defer r.end()
	for t := int64(0); t < r.tasks; t = r.next.Add(1) - 1 {
		if t+1 < r.tasks {
			r.hire()
		}
		job.Do(0, int(t))
	}
}

// crew is what all jobs share.
var crew struct {
	sync.Mutex
	helpers []*helper
	spare   []*run
	jobs    atomic.Int32 // that are running; each has its caller's core
}

// A run is a job in progress.
type run struct {
	job     Job
	tasks   int64
	helpers []*helper // one for each core but the caller's
	seats   []seat    // for workers 1 and up
	next    atomic.Int64
}

// A seat is a worker number of a run, which one helper at a time can take.
type seat struct {
	run    *run
	number int
	helper *helper
	taken  atomic.Bool
}

func begin(job Job, tasks, limit int) *run {
	cores := Size()
	crew.Lock()
	defer crew.Unlock()
	for len(crew.helpers) < cores-1 {
		h := &helper{index: len(crew.helpers), wake: make(chan struct{}, 1)}
		crew.helpers = append(crew.helpers, h)
		go h.serve()
	}
	if len(crew.spare) == 0 {
		crew.spare = append(crew.spare, new(run))
	}
	r := crew.spare[len(crew.spare)-1]
	crew.spare = crew.spare[:len(crew.spare)-1]
	seats := min(limit, cores) - 1
	r.job, r.tasks, r.helpers, r.seats = job, int64(tasks), crew.helpers[:cores-1], slices.Grow(r.seats[:0], seats)[:seats]
	r.next.Store(1)
	crew.jobs.Add(1)
	return r
}

// end waits for the tasks that helpers are still doing.
func (r *run) end() {
	for i := range r.seats {
		s := &r.seats[i]
		if s.taken.Load() && s.helper.call.CompareAndSwap(s, nil) { // it had not started, and nothing is left to do
			s.taken.Store(false)
		}
		for spins := 1; s.taken.Load(); spins++ {
			relax(spins)
		}
	}
	r.job = nil
	crew.Lock()
	defer crew.Unlock()
	crew.jobs.Add(-1)
	crew.spare = append(crew.spare, r)
}

// allowance returns how many helpers the run may have, and how many all runs may have together.
func (r *run) allowance() (own, all int) {
	cores, jobs := len(r.helpers)+1, int(crew.jobs.Load())
	return min((cores-1)/jobs, len(r.seats)), max(0, cores-jobs)
}

// hire fills the run's empty seats with idle helpers.
func (r *run) hire() {
	own, all := r.allowance()
	candidates := r.helpers[:all]
	for i := range own {
		s := &r.seats[i]
		for ; len(candidates) > 0 && !s.taken.Load(); candidates = candidates[1:] {
			s.run, s.number, s.helper = r, i+1, candidates[0]
			s.taken.Store(true)
			if !s.helper.callTo(s) {
				s.taken.Store(false)
			}
		}
	}
}

// A helper is a goroutine that takes seats.
type helper struct {
	call  atomic.Pointer[seat] // the seat that it is called to, nil if it is idle, or working or asleep
	wake  chan struct{}
	index int
	_     [104]byte // keeps two helpers' calls off one cache line
}

var working, asleep = new(seat), new(seat)

// patience is how long an idle helper spins.
const patience = 200 * time.Microsecond

// callTo offers a seat, and reports whether the helper was free.
func (h *helper) callTo(s *seat) bool {
	if h.call.CompareAndSwap(nil, s) {
		return true
	}
	if !h.call.CompareAndSwap(asleep, s) {
		return false
	}
	h.wake <- struct{}{}
	return true
}

func (h *helper) serve() {
	for {
		s := h.await()
		for r := s.run; ; {
			if own, all := r.allowance(); s.number > own || h.index >= all {
				break
			}
			t := r.next.Add(1) - 1
			if t >= r.tasks {
				break
			}
			r.job.Do(s.number, int(t))
		}
		h.call.Store(nil)
		s.taken.Store(false)
	}
}

// await returns the next seat that the helper is called to.
func (h *helper) await() *seat {
	since := time.Now()
	for spins := 1; ; spins++ {
		if s := h.call.Load(); s != nil && h.call.CompareAndSwap(s, working) {
			return s
		}
		if relax(spins) && time.Since(since) > patience && h.call.CompareAndSwap(nil, asleep) {
			<-h.wake
			since = time.Now()
		}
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
