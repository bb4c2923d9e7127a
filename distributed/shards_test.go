package distributed

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/table"
)

func TestMain(m *testing.M) {
	// Beam's loader copies a worker or its launcher to a new folder in /tmp, and leaves it there.
	for _, arg := range os.Args {
		if copied, _ := filepath.Match("/tmp/bin[0-9]*/worker", arg); copied {
			must(0, errors.Join(os.Remove(arg), os.Remove(filepath.Dir(arg))))
		}
	}
	flag.Parse()
	beam.Init()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	// Beam leaves an empty file behind for each pipeline.
	dir := must(os.MkdirTemp("", "expit-test"))
	defer os.RemoveAll(dir)
	os.Setenv("TMPDIR", dir)
	m.Run()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// writeFiles writes each text to a file of its own.
func writeFiles(t testing.TB, texts ...string) (paths []string) {
	dir := t.TempDir()
	for k, text := range texts {
		paths = append(paths, filepath.Join(dir, fmt.Sprintf("part-%d", k)))
		if err := os.WriteFile(paths[k], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

// writeShards writes three unequal tables. Each has a town of its own. The first
// lacks a class, has no gaps, and has only numbers for its grades.
func writeShards(t testing.TB, rows int) []string {
	rng := rand.New(rand.NewPCG(1, 2))
	texts := make([]string, 3)
	for k := range texts {
		var b strings.Builder
		b.WriteString("a,b,c,town,grade,gappy,w,two,three,amount\n")
		for range rows * (k + 1) / 6 {
			x, y, z := rng.NormFloat64()+float64(k)/2, 100+10*rng.NormFloat64(), rng.NormFloat64()
			town, grade, gappy := []int{0, 1, 2 + k}[rng.IntN(3)], rng.IntN(2+2*k), fmt.Sprintf("%.4f", rng.Float64())
			if k > 0 && rng.IntN(5) == 0 {
				gappy = ""
			}
			score := math.Sin(x) + (y-100)/20 + 0.2*float64(town-grade) + 1.5*rng.NormFloat64()
			fmt.Fprintf(&b, "%.5f,%.5f,%.5f,town %c,%c,%s,%d,%t,%c,%.5f\n", x, y, z, 'z'-town, "12ABCD"[grade], gappy, rng.IntN(4),
				score > 0, "rqp"[min(max(int(score+z+1), 0), 1+k, 2)], score)
		}
		texts[k] = b.String()
	}
	return writeFiles(t, texts...)
}

func open(t testing.TB, paths []string, o data.Options) *data.Dataset {
	t.Helper()
	ds, err := Open(t.Context(), paths, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ds.Close() })
	return ds
}

func clusterOf(ds *data.Dataset) *cluster { return (*table.Table)(ds).Remote().(*cluster) }

func pipelines(ds *data.Dataset) int64 { return clusterOf(ds).passes.Load() }

// setFlag sets one of Beam's flags until the test ends.
func setFlag(t *testing.T, name, value string) {
	set := func(value string) {
		must(0, flagLock.Acquire(context.Background(), 1))
		defer flagLock.Release(1)
		must(0, flag.Set(name, value))
	}
	old := flag.Lookup(name).Value.String()
	set(value)
	t.Cleanup(func() { set(old) })
}

// sameFit holds a model to the objective, standard errors and predictions of another.
func sameFit(t *testing.T, how string, got, want *expit.Model, ds *data.Dataset) {
	t.Helper()
	near := func(what string, got, want, tol float64) {
		t.Helper()
		if !(math.Abs(got-want) <= tol) {
			t.Fatalf("%s: %s = %.15g, but %.15g in memory", how, what, got, want)
		}
	}
	g, w := got.Report(), want.Report()
	if !g.Converged || g.Rows != w.Rows || len(g.Coefficients) != len(w.Coefficients) {
		t.Fatalf("%s:\n%v\nin memory:\n%v", how, g, w)
	}
	near("objective", g.Objective, w.Objective, 1e-9*math.Abs(w.Objective))
	for i, c := range w.Coefficients {
		if g.Coefficients[i].Term != c.Term {
			t.Fatalf("%s: term %q, but %q in memory", how, g.Coefficients[i].Term, c.Term)
		}
		if w.Uncertainty != "" {
			near("standard error of "+c.Term, g.Coefficients[i].StdError, c.StdError, 1e-6*c.StdError)
		}
	}
	p, q := must(got.Predict(ds)), must(want.Predict(ds))
	for i := range ds.Rows() {
		for c, proba := range q.Proba(i) {
			near("a probability", p.Proba(i)[c], proba, 1e-6)
		}
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("error %v, want one with %q", err, word)
		}
	}
}
