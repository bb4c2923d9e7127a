package main

import (
	"context"
	"math"
	"runtime"
	"runtime/pprof"
	"time"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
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
func best(run func()) float64 {
	least, total := math.Inf(1), 0.0
	runtime.GC()
	for n := 0; n == 0 || !*once && (total < 0.3 || n < 5 && total < 2 || n < 2 && total < 5); n++ {
		var seconds float64
		pprof.Do(context.Background(), pprof.Labels("phase", "timed"), func(context.Context) { seconds = elapsed(run) })
		least, total = min(least, seconds), total+seconds
	}
	return least
}

func elapsed(run func()) float64 {
	start := time.Now()
	run()
	return time.Since(start).Seconds()
}

// bestOf is best for a call with a result, and returns the last one.
func bestOf[T any](run func() (T, error)) (result T, seconds float64) {
	seconds = best(func() { result = must(run()) })
	return result, seconds
}

func fit(spec expit.Fitter, ds *data.Dataset) *expit.Model {
	return must(spec.Fit(context.Background(), ds))
}

// timeFit is bestOf for a fit.
func timeFit(spec expit.Fitter, ds *data.Dataset) (*expit.Model, float64) {
	return bestOf(func() (*expit.Model, error) { return spec.Fit(context.Background(), ds) })
}
