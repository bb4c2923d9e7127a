package main

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
)

// TestEveryCase runs each case on a small input. Where EXPIT_BENCH_PYTHON and its
// fellows name environments, the peers run too and must compute what we do.
func TestEveryCase(t *testing.T) {
	t.Chdir("..")
	*cache, *once = t.TempDir(), true
	for _, c := range slices.Concat(headline, untuned) {
		t.Run(c.name, func(t *testing.T) {
			if c.workload.name == fashion.name {
				c.workload = tall.with(10)
			}
			if c.workload.name != cancer.name {
				c.workload = c.workload.sized(min(c.workload.rows, 2048), min(c.workload.cols, 8)).with(min(c.workload.classes, 4))
			}
			if c.workload.name == text.name {
				c.workload.cols = 200
			}
			if net, ok := c.job.(convNet); ok {
				c.workload = c.workload.sized(128, net.channels*11*11)
			}
			if fit, ok := c.job.(convex); ok {
				fit.optimum = 0
				if fit.errors { // glum's leave out the prior, which matters on few rows.
					c.workload.rows = 100_000
				}
				c.job = fit
			}
			if _, ok := c.job.(additive); ok { // bam has another basis and penalty, which matter on few rows.
				c.workload.rows = 20_000
			}
			if net, ok := c.job.(network); ok { // JAX takes whole batches only.
				c.workload.rows = max(1, c.workload.rows/net.batch) * net.batch
			}
			if _, ok := c.job.(wholeCommand); ok && *python.dir == "" {
				t.Skip("building the command is slow, and it has tests of its own")
			}
			r := report{oursOnly: *python.dir == "", versions: map[string]bool{}}
			var ours timing
			var peers []timing
			if err := attempt(func() { ours, peers = r.race(c) }); err != nil || !(ours.Seconds > 0) {
				t.Errorf("took %v: %v", ours, err)
			}
			t.Log(footnote(c.name, ours, peers))
		})
	}
}

func TestObjectiveByHand(t *testing.T) {
	dense := &input{workload: workload{rows: 2, cols: 2}, x: []float64{2, 3, 0, -1}, y: []float64{1, 0}}
	sparse := &input{workload: dense.workload, x: []float64{2, 3, -1}, index: []int32{0, 1, 1}, starts: []int{0, 2, 3}, y: dense.y}
	softplus := func(z float64) float64 { return math.Log(1 + math.Exp(z)) }
	for _, c := range []struct {
		name string
		goal objective
		in   *input
		w, b []float64
		want float64
	}{
		{"logistic", objective{loss: crossEntropy, l2: 1}, dense, []float64{1, -2}, []float64{1}, softplus(3) + softplus(3) + 2.5},
		{"sparse lasso", objective{loss: crossEntropy, l1: 2}, sparse, []float64{1, -2}, []float64{1}, softplus(3) + softplus(3) + 6},
		{"softmax", objective{loss: crossEntropy}, dense, []float64{0, 1, 0, -2}, []float64{0, 1}, softplus(3) + softplus(3)},
		{"hinge", objective{loss: hinge}, dense, []float64{1, 0}, []float64{0}, 0 + 1},
		// The terms are 2 3 4 6 9 and 0 −1 0 0 1.
		{"quadratic", objective{loss: halfSquare, degree: 2}, dense, []float64{0, 1, 0, 1, -2}, []float64{0}, 100.0/2 + 9.0/2},
	} {
		if got, err := c.goal.at(c.w, c.b, c.in); err != nil || math.Abs(got-c.want) > 1e-12 {
			t.Errorf("%s: got %v, %v; want %v", c.name, got, err, c.want)
		}
	}
}

func TestLoosest(t *testing.T) {
	tolerance, reached := loosest(1e-6, func(tol float64) float64 { return tol * tol })
	if reached > 1e-6 || 4*tolerance*tolerance <= 1e-6 {
		t.Errorf("got tolerance %v, gap %v; want the last halving to cross 1e-6", tolerance, reached)
	}
	for _, stuck := range []float64{1e-5, -1e-5, math.NaN()} {
		if attempt(func() { loosest(1e-6, func(float64) float64 { return stuck }) }) == nil {
			t.Errorf("a gap of %v was accepted", stuck)
		}
	}
}

func TestAgreement(t *testing.T) {
	ours := timing{Values: []float64{1, 2}}
	if err := agreement(ours, []timing{{Values: []float64{1, 2.001}}, {Unfinished: true}}, 1e-3); err != nil {
		t.Error(err)
	}
	for _, values := range [][]float64{{1, 2.01}, {1}, {1, math.NaN()}} {
		if agreement(ours, []timing{{Values: values}}, 1e-3) == nil {
			t.Errorf("%v agrees with %v", values, ours.Values)
		}
	}
}

// fixed is a job that takes a second, beside the given peers.
type fixed []timing

func (f fixed) run(*input) (timing, request) {
	return timing{Seconds: 1, atDefaults: &timing{Seconds: 1.5}}, request{timed: f}
}

func TestTable(t *testing.T) {
	var out strings.Builder
	small := tall.sized(1000, 2)
	r := report{w: &out}
	r.races([]race{
		{"a", "win", small, 5, fixed{{Name: "slow", Seconds: 9}, {Name: "stuck", Seconds: 2, Unfinished: true}, {Name: "quick", Seconds: 4}}},
		{"b", "loss", small, 2, fixed{{Name: "quick", Seconds: 0.25}}},
		{"c", "bound", small, 2, fixed{{Name: "slow", Seconds: 60, Unfinished: true}}},
		{"d", "wrong", small, 2, fixed{{Name: "other", Seconds: 3, Values: []float64{1}}}},
	})
	for _, want := range []string{
		"| a: win | 1k × 2 | quick | 4.00 s | 1.00 s | 1.50 s | 4.0× | 5× |",
		"| b: loss | 1k × 2 | quick | 250 ms | 1.00 s | 1.50 s | **0.25×** | 2× |",
		"| c: bound | 1k × 2 | slow | > 60.0 s | 1.00 s | 1.50 s | > 60.0× | 2× |",
		"| d | 1k × 2 | **failed** |",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no line %s in\n%s", want, &out)
		}
	}
}

func TestSavedArrays(t *testing.T) {
	*cache = t.TempDir()
	stems := map[string]bool{}
	for _, seed := range []uint64{1, 2, 1} {
		in := tall.sized(3, 2).make(seed)
		stem := in.save()
		stems[stem] = true
		file, err := os.ReadFile(stem + ".x.npy")
		if err != nil {
			t.Fatal(err)
		}
		start := 10 + int(binary.LittleEndian.Uint16(file[8:]))
		x := make([]float64, 6)
		_, err = binary.Decode(file[start:], binary.LittleEndian, x)
		if err != nil || start != 128 || !bytes.Contains(file[:start], []byte("'shape': (6,)")) || !slices.Equal(x, in.x) {
			t.Errorf("seed %d: header %q, values %v, %v; want %v", seed, file[:start], x, err, in.x)
		}
	}
	if len(stems) != 2 {
		t.Errorf("two seeds gave the files %v", stems)
	}
}

func TestRealTable(t *testing.T) {
	t.Chdir("..")
	t.Setenv("EXPIT_DATA", "testdata")
	*cache, *splits = t.TempDir(), 1
	var out strings.Builder
	r := report{w: &out, oursOnly: *python.dir == "", versions: map[string]bool{}}
	r.tables([]realTable{{name: "iris", path: "iris.csv", target: "species"}})
	// A third for each species would lose log 3.
	if losses := strings.Count(out.String(), "| 0."); r.failed != nil || losses < len(tableForms) {
		t.Errorf("%d losses are below 1 in\n%s", losses, &out)
	}
	if test, err := os.ReadFile(*cache + "/iris-0.test.csv"); err != nil || bytes.Count(test, []byte("\n")) != 1+38 {
		t.Errorf("the test rows are %s: %v", test, err)
	}
}
