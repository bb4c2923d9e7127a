package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/models"
)

// A check is a measurement of our side alone, with a figure that it must not exceed.
type check struct {
	name, about string
	workload    workload
	limit       float64
	unit        string
	measure     func(in *input) (figure float64, note string)
}

var checks = []check{
	{"accuracy", "test error of 784-128-10 on Fashion-MNIST after 20 epochs", fashion, 13, "%", testError(mlp.spec, 20)},
	{"accuracy-conv", "test error of a convolutional network with dropout after 4 epochs", fashion, 9, "%", testError(convWithDropout, 4)},
	{"pass", "one loss and gradient on tall, over the time to read X", tall, 2, "×", onePass},
	{"memory-tall", "memory that a fit adds to tall", tall, 10, "%", shareAdded},
	{"scale-rows", "time for ten times the rows", tall, 10, "×", tenfold},
	{"scale-nonzeros", "time for ten times the nonzeros", text, 10, "×", tenfold},
	{"scale-levels", "time of an epoch for ten times the levels", ratings(100_000, 20_000), 2, "×", tenfoldLevels},
	{"memory-poly", "memory that a fit adds to poly", cubic, 100, " MB", megabytesAdded},
	{"memory-read", "peak memory of reading a CSV, over the table's size", raw, 1.5, "×", readingPeak},
	{"auto-prior", "the default command, over one with a fixed prior", raw, 2, "×", autoPrior},
	{"streamed", "the command under --max-memory 64M, over the one in memory", raw, 2, "×", streamed},
}

// huge runs only when it is named.
var huge = check{"huge", "peak memory for a CSV of over 4 GB, under --max-memory 256M", raw, 512, " MB", hugeFile}

func quotient(a, b float64) (float64, string) { return a / b, duration(a) + " against " + duration(b) }

func testError(spec func(epochs int) models.Logistic, epochs int) func(*input) (float64, string) {
	return func(in *input) (float64, string) {
		wrong := 100 * must(eval.Measure(context.Background(), fit(spec(epochs), in.ds), fashionTest.make(*seed).ds)).ErrorRate
		return wrong, fmt.Sprintf("accuracy %.2f%%", 100-wrong)
	}
}

func onePass(in *input) (float64, string) {
	o := must(models.Logistic{}.Objective(context.Background(), in.ds))
	defer o.Close()
	theta := slices.Repeat([]float64{0.03}, len(o.Start()))
	grad := make([]float64, len(theta))
	return quotient(best(func() { must(o.Eval(grad, theta)) }), best(func() { touch(in.x) }))
}

// touch loads every cache line of x on all cores, and does next to nothing with it.
func touch(x []float64) {
	var all sync.WaitGroup
	for part := range slices.Chunk(x, len(x)/runtime.GOMAXPROCS(0)+1) {
		all.Go(func() {
			var bits uint64
			for i := 0; i < len(part); i += 8 {
				bits |= math.Float64bits(part[i])
			}
			runtime.KeepAlive(bits)
		})
	}
	all.Wait()
}

func fitAtDefaults(in *input, degree int) {
	spec, _ := convex{degree: degree}.fitter(0)
	fit(spec, in.ds)
}

func shareAdded(in *input) (float64, string) {
	added := growth(func() { fitAtDefaults(in, 1) })
	return 100 * added / float64(8*len(in.x)), fmt.Sprintf("%.0f MB", added/1e6)
}

func megabytesAdded(in *input) (float64, string) {
	return growth(func() { fitAtDefaults(in, 3) }) / 1e6, ""
}

func tenfold(in *input) (float64, string) {
	tenth := in.sized(in.rows/10, in.cols).make(*seed)
	short := best(func() { fitAtDefaults(tenth, 1) })
	return quotient(best(func() { fitAtDefaults(in, 1) }), short)
}

func readingPeak(in *input) (float64, string) {
	path := in.csv(1)
	added := growth(func() { must(data.ReadFile(path, data.Options{Target: "y"})) })
	size := float64(8 * (len(in.x) + len(in.y)))
	return added / size, fmt.Sprintf("%.0f MB against %.0f MB", added/1e6, size/1e6)
}

func autoPrior(in *input) (float64, string) {
	return quotient(timeCommand(in.csv(1)).Seconds, timeCommand(in.csv(1), "--prior", "l2:1").Seconds)
}

func streamed(in *input) (float64, string) {
	stream, memory := timeCommand(in.csv(1), "--prior", "l2:1", "--max-memory", "64M"), timeCommand(in.csv(1), "--prior", "l2:1")
	stream.Name = "the streamed fit"
	need(agreement(memory, []timing{stream}, 1e-9))
	return quotient(stream.Seconds, memory.Seconds)
}

func hugeFile(in *input) (float64, string) {
	const copies = 25
	path := in.csv(copies)
	defer os.Remove(path)
	cmd, most := fitCommand(path, "--prior", "l2:1", "--max-memory", "256M"), 0.0
	seconds := elapsed(func() { most = peakOf(cmd) })
	return most / 1e6, fmt.Sprintf("%.1f GB, %s rows, in %s", float64(must(os.Stat(path)).Size())/1e9, count(copies*in.rows), duration(seconds))
}
