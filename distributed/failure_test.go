package distributed

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

var plain = data.Options{Target: "two", Features: numbers}

func TestBadShardIsNamed(t *testing.T) {
	good := "x,y\n" + strings.Repeat("1.5,0\n2.25,1\n", 20)
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	must(w.Write([]byte(good)))
	w.Close()
	for name, c := range map[string][2]string{
		"cut-off gzip":   {zipped.String()[:zipped.Len()-6], "EOF"},
		"ragged row":     {good + "1,0,7\n", "line 42"},
		"stray cell":     {good + "oops,1\n", "oops"},
		"other columns":  {"z,y\n1,0\n2,1\n", `column "x"`},
		"words for 1.5":  {"x,y\nlow,0\nhigh,1\n", `column "x" is number`},
		"broken Parquet": {"PAR1\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00", "Parquet"},
		"no label":       {good + "1.5,\n", "line 42 has no label"},
	} {
		t.Run(name, func(t *testing.T) {
			paths := writeFiles(t, good, c[0], good)
			ds, err := Open(t.Context(), paths, data.Options{Target: "y"})
			if err == nil {
				defer ds.Close()
				_, err = logistic.Fit(t.Context(), ds)
			}
			wantError(t, err, paths[1], c[1])
		})
	}
	_, err := Open(t.Context(), []string{filepath.Join(t.TempDir(), "none-*")}, plain)
	wantError(t, err, "no file matches", "none-*")
}

func TestShardThatChangesBetweenPasses(t *testing.T) {
	flip := func(path string, modified time.Time) error {
		text := bytes.Replace(must(os.ReadFile(path)), []byte("0."), []byte("1."), 1)
		return errors.Join(os.WriteFile(path, text, 0o600), os.Chtimes(path, modified, modified))
	}
	for name, c := range map[string]struct {
		change func(path string) error
		want   string
	}{
		"edited":             {func(path string) error { return flip(path, time.Now().Add(time.Hour)) }, "has changed"},
		"emptied":            {func(path string) error { return os.Truncate(path, 0) }, "has changed"},
		"removed":            {os.Remove, "part-1"},
		"same size and time": {func(path string) error { return flip(path, must(os.Stat(path)).ModTime()) }, "has changed"},
	} {
		t.Run(name, func(t *testing.T) {
			paths := writeShards(t, 600)
			m, err := models.Logistic{Progress: func(step int, _ float64) {
				if step == 1 {
					must(0, c.change(paths[1]))
				}
			}}.Fit(t.Context(), open(t, paths, plain))
			if wantError(t, err, paths[1], c.want); m != nil {
				t.Error("there is a model")
			}
		})
	}
}

func TestWhatCannotBeDoneRemotely(t *testing.T) {
	paths := writeShards(t, 600)
	ds := open(t, paths, plain)
	_, err := models.Logistic{Optimizer: optimizers.Adam{Batch: 32}}.Fit(t.Context(), ds)
	wantError(t, err, "mini-batches")
	_, err = models.Logistic{Stop: optimizers.Stop{HoldOut: 0.2}}.Fit(t.Context(), ds)
	wantError(t, err, "other machines")
	_, err = models.Bagging{Member: logistic}.Fit(t.Context(), ds)
	wantError(t, err, "other machines")
	_, err = must(logistic.Fit(t.Context(), must(data.ReadFiles(t.Context(), paths, plain)))).Predict(ds)
	wantError(t, err, "other machines")
	_, err = models.Logistic{F: withOwnOp}.Fit(t.Context(), ds)
	wantError(t, err, `op "twice"`, "only in this process")

	setFlag(t, "environment_type", "DOCKER")
	_, err = Open(t.Context(), paths, plain)
	wantError(t, err, "--temp_location")
}

func TestInterruptKeepsTheModel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m, err := models.Logistic{Progress: func(int, float64) { time.AfterFunc(time.Millisecond, cancel) }}.Fit(ctx, open(t, writeShards(t, 600), plain))
	if !errors.Is(err, context.Canceled) || m == nil || m.Report().Converged {
		t.Fatalf("model %v, error %v", m, err)
	}
}

func TestNothingIsLeftBehind(t *testing.T) {
	o := plain
	o.MaxMemory, o.TempDir = 400_000, t.TempDir()
	ds := open(t, writeShards(t, 6000), o)
	must(models.QDA{}.Fit(t.Context(), ds))
	ds.Close()
	if left := must(os.ReadDir(o.TempDir)); len(left) > 0 {
		t.Errorf("after Close: %v", left)
	}
	_, err := logistic.Fit(t.Context(), ds)
	wantError(t, err, "closed")
}

// A checkpoint knows its data by content, so a fit can move between a cluster and one machine.
func TestResumeOnBeam(t *testing.T) {
	paths := writeShards(t, 600)
	memory := must(data.ReadFiles(t.Context(), paths, plain))
	l := logistic
	l.Stop.MaxIter, l.Checkpoint = 2, models.Checkpoint{Path: filepath.Join(t.TempDir(), "state"), Resume: true}
	_, err := l.Fit(t.Context(), memory)
	wantError(t, err, "MaxIter")
	l.Stop.MaxIter = 0
	m := must(l.Fit(t.Context(), open(t, paths, plain)))
	if sameFit(t, "resumed", m, must(logistic.Fit(t.Context(), memory)), memory); !strings.Contains(strings.Join(m.Report().Notes, ""), "resumed") {
		t.Error("the fit started afresh")
	}
}
