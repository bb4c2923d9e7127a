package models_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// longRows gives rows of four columns, with labels that no line separates.
func longRows(n int) (x, y []float64) {
	rng := rand.New(rand.NewPCG(8, 9))
	for range n {
		a, b, c := rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()
		x, y = append(x, a, b, 3+c, a+0.3*rng.NormFloat64()), append(y, 0)
		if 2*a-b+a*c+rng.NormFloat64() > 0 {
			y[len(y)-1] = 1
		}
	}
	return x, y
}

func longSet() *data.Dataset {
	x, y := longRows(600)
	return dense(x, y...)
}

// A longFit is a spec, given its checkpoint and a function to call after each step.
type longFit struct {
	spec func(c models.Checkpoint, progress func(int, float64)) expit.Fitter
	stop int // steps before it is stopped
	// exact is set where the method's whole state is saved. The others measure their curvature anew.
	exact bool
}

func withCheckpoint[S models.Logistic | models.SVM | models.Perceptron](l models.Logistic) func(models.Checkpoint, func(int, float64)) expit.Fitter {
	return func(c models.Checkpoint, progress func(int, float64)) expit.Fitter {
		l.Checkpoint, l.Progress = c, progress
		return any(S(l)).(expit.Fitter)
	}
}

func longFits() map[string]longFit {
	logistic, net := withCheckpoint[models.Logistic], layers.Chain(layers.Dense(4), layers.Tanh, layers.Output())
	adam, steps := optimizers.Adam{Rate: 0.02, Batch: 32, Schedule: optimizers.InverseTime(0.1)}, optimizers.Stop{Steps: 20}
	return map[string]longFit{
		"adam":           {logistic(models.Logistic{F: net, Optimizer: adam, Stop: steps, Seed: 3}), 7, true},
		"momentum":       {logistic(models.Logistic{Optimizer: optimizers.SGD{Momentum: 0.9, Batch: 16}, Stop: steps, Precision: graph.Float32}), 7, true},
		"early stopping": {logistic(models.Logistic{F: net, Optimizer: adam, Stop: optimizers.Stop{HoldOut: 0.3, Steps: 60}}), 7, true},
		"lbfgs":          {logistic(models.Logistic{F: net, Prior: losses.L2(1), Stop: steps}), 7, true},
		"auto network":   {logistic(models.Logistic{F: net, Prior: models.AutoPrior{Folds: 2}, Optimizer: adam, Stop: steps}), 7, true},
		"perceptron":     {withCheckpoint[models.Perceptron](models.Logistic{Stop: optimizers.Stop{Patience: 10}}), 7, true},
		"newton":         {logistic(models.Logistic{Uncertainty: models.StandardErrors}), 2, false},
		"auto lasso":     {logistic(models.Logistic{Prior: models.AutoPrior{L1: true}}), 1, false},
		"firth":          {logistic(models.Logistic{Prior: models.Firth{}}), 2, false},
		"hinge":          {withCheckpoint[models.SVM](models.Logistic{}), 12, false},
		"mixture": {func(c models.Checkpoint, progress func(int, float64)) expit.Fitter {
			return models.Mixture{MaxComponents: 3, Restarts: 1, Stop: steps, Checkpoint: c, Progress: progress}
		}, 50, true},
		"mixture classifier": {func(c models.Checkpoint, progress func(int, float64)) expit.Fitter {
			return models.MixtureClassifier{Components: 2, Stop: steps, Checkpoint: c, Progress: progress}
		}, 30, true},
		"regression": {func(c models.Checkpoint, progress func(int, float64)) expit.Fitter {
			return models.Regression{F: net, Stop: steps, Checkpoint: c, Progress: progress}
		}, 7, true},
	}
}

// TestFitToBeKilled is the child process of the test below.
func TestFitToBeKilled(t *testing.T) {
	fit, ok := longFits()[os.Getenv("EXPIT_FIT")]
	if !ok {
		t.Skip("runs only as a child")
	}
	steps := 0
	must(fit.spec(models.Checkpoint{Path: os.Getenv("EXPIT_CHECKPOINT"), Every: time.Nanosecond}, func(int, float64) {
		// The kill may land in the next step or in its write, but not after the fit.
		if steps++; steps == fit.stop {
			fmt.Println("kill me")
		} else if steps > fit.stop {
			time.Sleep(time.Minute)
		}
	}).Fit(t.Context(), longSet()))
}

func TestKilledFitResumes(t *testing.T) {
	for name, fit := range longFits() {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "fit.checkpoint")
			child := exec.Command(os.Args[0], "-test.run=^TestFitToBeKilled$")
			child.Env = append(os.Environ(), "EXPIT_FIT="+name, "EXPIT_CHECKPOINT="+path)
			out := bufio.NewReader(must(child.StdoutPipe()))
			must(0, child.Start())
			line, _ := out.ReadString('\n')
			_ = child.Process.Kill()
			if err := child.Wait(); line != "kill me\n" || err == nil {
				t.Fatalf("the child said %q and ended with %v", line, err)
			}
			var whole, rest int
			want := must(fit.spec(models.Checkpoint{}, func(int, float64) { whole++ }).Fit(t.Context(), longSet()))
			got := must(fit.spec(models.Checkpoint{Path: path, Resume: true}, func(int, float64) { rest++ }).Fit(t.Context(), longSet()))
			// EM repeats the last step of each run that had ended, and the one in hand.
			if rest >= whole || fit.exact && rest > whole-fit.stop+3 {
				t.Errorf("resuming after %d of %d steps took %d more", fit.stop, whole, rest)
			}
			sameResult(t, got, want, fit.exact)
			if _, err := os.Stat(path); err == nil {
				t.Error("the checkpoint outlives the fit")
			}
		})
	}
}

func sameResult(t *testing.T, got, want *expit.Model, exact bool) {
	t.Helper()
	g, w, tol := got.Report(), want.Report(), 1e-6
	if exact {
		if tol = 0; !slices.Equal(g.History, w.History) {
			t.Errorf("history %v, want %v", g.History, w.History)
		}
	}
	if g.Converged != w.Converged || len(g.Notes) != len(w.Notes)+1 {
		t.Errorf("report %+v, want %+v", g, w)
	}
	near(t, "objective", g.Objective, w.Objective, 1e-3*tol*math.Abs(w.Objective))
	for _, name := range want.ParamNames() {
		for i, x := range must(want.Param(name)).Values {
			near(t, name, must(got.Param(name)).Values[i], x, tol)
		}
	}
}

// interrupt fits until a step, and returns the model so far.
func interrupt(t *testing.T, l models.Logistic, ds *data.Dataset, at int) *expit.Model {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	l.Progress = func(step int, _ float64) {
		if step == at {
			cancel()
		}
	}
	m, err := l.Fit(ctx, ds)
	if !errors.Is(err, context.Canceled) || m == nil || m.Report().Converged {
		t.Fatalf("an interrupt gave model %v and error %v", m, err)
	}
	return m
}

func TestInterruptKeepsTheBestModel(t *testing.T) {
	// After step 5 the rate is far too large, and the loss climbs.
	schedule := func(step int) float64 { return []float64{1, 300}[min(step/5, 1)] }
	for _, method := range []optimizers.Optimizer{optimizers.GD{Rate: 0.1, Schedule: schedule}, optimizers.SGD{Batch: 50, Schedule: schedule}} {
		l, ds := models.Logistic{Optimizer: method, Stop: optimizers.Stop{Steps: 5}}, longSet()
		best := must(l.Fit(t.Context(), ds))
		l.Stop.Steps, l.Checkpoint.Path = 20, filepath.Join(t.TempDir(), "fit.checkpoint")
		m := interrupt(t, l, ds, 8)
		if history := m.Report().History; slices.Min(history) != history[4] || len(history) != 8 {
			t.Fatalf("history %v", history)
		}
		for _, name := range best.ParamNames() {
			if got, want := must(m.Param(name)).Values, must(best.Param(name)).Values; !slices.Equal(got, want) {
				t.Errorf("%T: %s = %v, but the best step had %v", method, name, got, want)
			}
		}
		// No write was due, but the interrupt made one.
		l.Checkpoint.Resume = true
		resumed := must(l.Fit(t.Context(), ds))
		l.Checkpoint = models.Checkpoint{}
		if sameResult(t, resumed, must(l.Fit(t.Context(), ds)), true); !strings.Contains(fmt.Sprint(resumed.Report().Notes), "resumed") {
			t.Error("the interrupt left no checkpoint")
		}
	}
}

func TestResumeAfterMaxIter(t *testing.T) {
	l := models.Logistic{Stop: optimizers.Stop{MaxIter: 2}, Checkpoint: models.Checkpoint{Path: filepath.Join(t.TempDir(), "c"), Resume: true}}
	if _, err := l.Fit(t.Context(), longSet()); !errors.As(err, new(*optimizers.NotConvergedError)) {
		t.Fatal(err)
	}
	l.Stop.MaxIter, l.Progress = 0, func(step int, _ float64) {
		if step <= 2 {
			t.Errorf("step %d ran again", step)
		}
	}
	sameResult(t, must(l.Fit(t.Context(), longSet())), must(models.Logistic{}.Fit(t.Context(), longSet())), false)
}

func TestResumedFitStillSeesSeparation(t *testing.T) {
	x, y := longRows(200)
	for i, label := range y {
		x[4*i+3] = label * float64(i%2) // 1 only in some rows of one class
	}
	ds, steps := dense(x, y...), 0
	_, want := models.Logistic{Progress: func(int, float64) { steps++ }}.Fit(t.Context(), ds)
	if want == nil {
		t.Fatal("no separation")
	}
	for _, at := range []int{1, steps / 2, steps - 1} {
		l := models.Logistic{Checkpoint: models.Checkpoint{Path: filepath.Join(t.TempDir(), "c"), Resume: true}}
		interrupt(t, l, ds, at)
		if _, err := l.Fit(t.Context(), ds); err == nil || err.Error() != want.Error() {
			t.Errorf("resumed after step %d of %d: error %v, want %v", at, steps, err, want)
		}
	}
}

func TestWrongCheckpointIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fit.checkpoint")
	base := models.Logistic{Prior: losses.L2(1), Optimizer: optimizers.Adam{Batch: 32}, Checkpoint: models.Checkpoint{Path: path, Resume: true}}
	interrupt(t, base, longSet(), 3)
	saved := must(os.ReadFile(path))
	refused := func(name string, spec expit.Fitter, ds *data.Dataset, file []byte, want string) {
		must(0, os.WriteFile(path, file, 0o600))
		m, err := spec.Fit(t.Context(), ds)
		if m != nil || err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: error %v, want one with %q and the path", name, err, want)
		}
		if !slices.Equal(must(os.ReadFile(path)), file) {
			t.Errorf("%s: the file was changed", name)
		}
	}
	for want, change := range map[string]func(*models.Logistic){
		"already exists": func(l *models.Logistic) { l.Checkpoint.Resume = false },
		"or prior":       func(l *models.Logistic) { l.Prior = losses.L2(1.001) },
		"another f":      func(l *models.Logistic) { l.F = layers.Chain(layers.Tanh, layers.Output()) },
		"settings":       func(l *models.Logistic) { l.Seed = 1 },
		"other settings": func(l *models.Logistic) {
			l.Optimizer = optimizers.Adam{Batch: 32, Schedule: optimizers.InverseTime(1)}
		},
		"classes": func(l *models.Logistic) { l.Positive = "0" },
	} {
		l := base
		change(&l)
		refused(want, l, longSet(), saved, want)
	}
	refused("another model", models.SVM(base), longSet(), saved, "another model")
	refused("a mixture", models.MixtureClassifier{Checkpoint: base.Checkpoint}, longSet(), saved, "another model")
	x, y := longRows(600)
	refused("fewer rows", base, dense(x[4:], y[1:]...), saved, "600 rows, not 599")
	x[1000] += 1e-3
	refused("one cell", base, dense(x, y...), saved, "other data")
	for _, n := range []int{0, 10, 30, len(saved) / 2, len(saved) - 1} {
		refused("cut off", base, longSet(), saved[:n], "damaged")
	}
	saved[len(saved)-20] ^= 1
	refused("one bit", base, longSet(), saved, "damaged")

	base.Checkpoint.Path, base.Progress = filepath.Join(path+".missing", "c"), func(int, float64) { t.Error("the fit began") }
	if _, err := base.Fit(t.Context(), longSet()); err == nil || !strings.Contains(err.Error(), "cannot write checkpoint") {
		t.Errorf("a folder that is not there: %v", err)
	}
}

func TestInterruptBeforeStandardErrorsKeepsTheFit(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	want := must(models.Logistic{}.Fit(ctx, longSet())).Report()
	m, err := models.Logistic{Uncertainty: models.StandardErrors, Progress: func(step int, _ float64) {
		if step == want.Iterations {
			cancel()
		}
	}}.Fit(ctx, longSet())
	if !errors.Is(err, context.Canceled) || m == nil || m.Report().Objective != want.Objective {
		t.Errorf("model %v, error %v", m, err)
	}
}

func TestInterruptedMixtureKeepsItsBestRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	spec := models.Mixture{Components: 3, Stop: optimizers.Stop{Steps: 30}}
	first, steps := must(spec.Fit(ctx, longSet())), 0
	spec.Restarts, spec.Checkpoint.Path, spec.Progress = 2, filepath.Join(t.TempDir(), "c"), func(int, float64) {
		if steps++; steps == 31 {
			cancel()
		}
	}
	m, err := spec.Fit(ctx, longSet())
	if !errors.Is(err, context.Canceled) || m == nil || m.Report().Converged {
		t.Fatalf("model %v, error %v", m, err)
	}
	if got, want := must(m.Param("means")).Values, must(first.Param("means")).Values; !slices.Equal(got, want) {
		t.Errorf("means %v, but the first run ended at %v", got, want)
	}
	x, y := longRows(600)
	x[1000] += 1e-3
	spec.Checkpoint.Resume = true
	if _, err := spec.Fit(t.Context(), dense(x, y...)); err == nil || !strings.Contains(err.Error(), "other data") {
		t.Errorf("resuming on other data: %v", err)
	}
}

func TestAnInterruptedFitSaysSo(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ds := must(data.FromDense([]float64{0, 1, 2, 3}, 1, []float64{0, 1, 0, 1}))
	m, err := models.Logistic{Optimizer: optimizers.GD{Rate: 0.01}, Progress: func(int, float64) { cancel() }}.Fit(ctx, ds)
	if r := m.Report(); !errors.Is(err, context.Canceled) || r.Reason != "interrupted" || r.Converged {
		t.Errorf("%q, %v", r.Reason, err)
	}
}
