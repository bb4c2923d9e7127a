package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/models"
)

// A check is a measurement of our side alone, with a figure that it must not exceed.
type check struct {
	name, about string
	workload    workload
	limit       float64
	unit        string
	measure     func(in *input) (figure float64, note string, err error)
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

func quotient(a, b float64) string { return duration(a) + " against " + duration(b) }

func testError(spec func(epochs int) models.Logistic, epochs int) func(*input) (float64, string, error) {
	return func(in *input) (float64, string, error) {
		m, err := spec(epochs).Fit(context.Background(), in.ds)
		if err != nil {
			return 0, "", err
		}
		return fashionError(m)
	}
}

func fashionError(m *expit.Model) (float64, string, error) {
	test, err := fashionTest.make(*seed)
	if err != nil {
		return 0, "", err
	}
	p, err := m.Predict(test.ds)
	if err != nil {
		return 0, "", err
	}
	wrong := 0.0
	for i, y := range test.y {
		if p.Class(i) != int(y) {
			wrong += 100 / float64(test.rows)
		}
	}
	return wrong, fmt.Sprintf("accuracy %.2f%%", 100-wrong), nil
}

func onePass(in *input) (float64, string, error) {
	o, err := models.Logistic{}.Objective(context.Background(), in.ds)
	if err != nil {
		return 0, "", err
	}
	defer o.Close()
	theta := slices.Repeat([]float64{0.03}, len(o.Start()))
	grad := make([]float64, len(theta))
	_, pass, errPass := bestOf(func() (float64, error) { return o.Eval(grad, theta) })
	read, errRead := best(func() error { touch(in.x); return nil })
	return pass / read, quotient(pass, read), errors.Join(errPass, errRead)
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

func fitAtDefaults(in *input, degree int) (*expit.Model, error) {
	spec, _ := convex{degree: degree}.fitter(0)
	return spec.Fit(context.Background(), in.ds)
}

func shareAdded(in *input) (float64, string, error) {
	added, err := growth(func() error { _, err := fitAtDefaults(in, 1); return err })
	return 100 * added / float64(8*len(in.x)), fmt.Sprintf("%.0f MB", added/1e6), err
}

func megabytesAdded(in *input) (float64, string, error) {
	added, err := growth(func() error { _, err := fitAtDefaults(in, 3); return err })
	return added / 1e6, "", err
}

func tenfold(in *input) (float64, string, error) {
	tenth, err := in.sized(in.rows/10, in.cols).make(*seed)
	if err != nil {
		return 0, "", err
	}
	_, short, errShort := bestOf(func() (*expit.Model, error) { return fitAtDefaults(tenth, 1) })
	_, long, errLong := bestOf(func() (*expit.Model, error) { return fitAtDefaults(in, 1) })
	return long / short, quotient(long, short), errors.Join(errShort, errLong)
}

func readingPeak(in *input) (float64, string, error) {
	path, err := in.csv(*cache, 1)
	if err != nil {
		return 0, "", err
	}
	added, err := growth(func() error { _, err := data.ReadFile(path, data.Options{Target: "y"}); return err })
	size := float64(8 * (len(in.x) + len(in.y)))
	return added / size, fmt.Sprintf("%.0f MB against %.0f MB", added/1e6, size/1e6), err
}

// besideFixedPrior times the command with the given flags, and with only a fixed prior.
func besideFixedPrior(in *input, flags ...string) (given, fixed timing, err error) {
	path, err := in.csv(*cache, 1)
	if err == nil {
		given, err = timeCommand(path, flags...)
	}
	if err == nil {
		fixed, err = timeCommand(path, "--prior", "l2:1")
	}
	return given, fixed, err
}

func autoPrior(in *input) (float64, string, error) {
	auto, fixed, err := besideFixedPrior(in)
	return auto.Seconds / fixed.Seconds, quotient(auto.Seconds, fixed.Seconds), err
}

func streamed(in *input) (float64, string, error) {
	stream, memory, err := besideFixedPrior(in, "--prior", "l2:1", "--max-memory", "64M")
	if err == nil {
		stream.Name = "the streamed fit"
		err = agreement(memory, []timing{stream}, 1e-9)
	}
	return stream.Seconds / memory.Seconds, quotient(stream.Seconds, memory.Seconds), err
}

func hugeFile(in *input) (float64, string, error) {
	const copies = 25
	program, err := command()
	if err != nil {
		return 0, "", err
	}
	path, err := in.csv(*cache, copies)
	if err != nil {
		return 0, "", err
	}
	defer os.Remove(path)
	info, err := os.Stat(path)
	if err != nil {
		return 0, "", err
	}
	var most float64
	seconds, err := elapsed(func() (err error) {
		most, err = peakOf(fitCommand(program, path, "--prior", "l2:1", "--max-memory", "256M"))
		return err
	})
	return most / 1e6, fmt.Sprintf("%.1f GB, %s rows, in %s", float64(info.Size())/1e9, count(copies*in.rows), duration(seconds)), err
}
