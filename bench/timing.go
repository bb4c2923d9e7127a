package main

import (
	"context"
	"math"
	"runtime"
	"runtime/pprof"
	"time"
)

// A timing is one side's result. Peers print theirs as a line of JSON.
type timing struct {
	Name    string
	Seconds float64
	// Unfinished marks a run that was given up, so that its true time is longer.
	Unfinished bool
	Note       string
	// Values are what the run computed. The two sides must agree on them.
	Values []float64
	// Tolerance is where a peer's search ended.
	Tolerance float64
	Version   string

	atDefaults *timing
}

// best returns the shortest of several runs, in seconds. A slow job runs few times and a quick one many.
func best(run func() error) (float64, error) {
	least, total := math.Inf(1), 0.0
	runtime.GC()
	for n := 0; n == 0 || !*once && (total < 0.3 || n < 5 && total < 2 || n < 2 && total < 5); n++ {
		var err error
		var seconds float64
		pprof.Do(context.Background(), pprof.Labels("phase", "timed"), func(context.Context) { seconds, err = elapsed(run) })
		if err != nil {
			return seconds, err
		}
		least, total = min(least, seconds), total+seconds
	}
	return least, nil
}

func elapsed(run func() error) (float64, error) {
	start := time.Now()
	err := run()
	return time.Since(start).Seconds(), err
}

// bestOf is best for a call with a result, and returns the last one.
func bestOf[T any](run func() (T, error)) (result T, seconds float64, err error) {
	seconds, err = best(func() (err error) {
		result, err = run()
		return err
	})
	return result, seconds, err
}
