package export_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/export"
	"github.com/expit-go/expit/internal/model"
)

// A trial is a model and the rows on which onnxruntime must agree with it.
type trial struct {
	name   string
	model  *expit.Model
	rows   *data.Dataset
	offset []float64
	// relative asks for scores to 1e-9 of their own size, however small they are.
	relative bool
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func asText(values []float64) (texts []string) {
	for _, v := range values {
		texts = append(texts, fmt.Sprint(v))
	}
	return texts
}

// agree runs all trials in one Python process.
func agree(t *testing.T, trials []trial) {
	t.Helper()
	dir := t.TempDir()
	for _, c := range trials {
		var file bytes.Buffer
		check(t, export.ONNX(&file, c.model))
		columns := map[string][]string{"offset": asText(c.offset)}
		for _, name := range c.rows.Schema().Names() {
			numbers, err := c.rows.Numbers(name)
			if columns[name] = asText(numbers); err != nil {
				columns[name], err = c.rows.Strings(name)
			}
			check(t, err)
		}
		in, err := json.Marshal(columns)
		check(t, err)
		check(t, os.WriteFile(filepath.Join(dir, c.name+".onnx"), file.Bytes(), 0o600))
		check(t, os.WriteFile(filepath.Join(dir, c.name+".in.json"), in, 0o600))
	}
	python := os.Getenv("EXPIT_PYTHON")
	if python == "" {
		t.Skip("set EXPIT_PYTHON to a Python with onnx and onnxruntime")
	}
	if out, err := exec.Command(python, filepath.Join("testdata", "run_onnx.py"), dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, c := range trials {
		t.Run(c.name, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(dir, c.name+".out.json"))
			check(t, err)
			var got map[string][]string
			check(t, json.Unmarshal(text, &got))
			c.compare(t, got)
		})
	}
}

func (c trial) compare(t *testing.T, got map[string][]string) {
	ds := c.rows
	if c.offset != nil {
		ds = must(ds.WithOffset(c.offset))
	}
	pred, err := c.model.Predict(ds)
	check(t, err)
	want, labels := map[string][]float64{}, []string(nil)
	for i := range pred.Len() {
		want["scores"], want["probabilities"] = append(want["scores"], pred.Scores(i)...), append(want["probabilities"], pred.Proba(i)...)
		if (*model.Model)(c.model).Parts().Family != nil {
			want["value"] = append(want["value"], pred.Values(i)...)
		}
		if pred.Class(i) >= 0 {
			labels = append(labels, pred.Label(i))
		}
	}
	if !slices.Equal(got["label"], labels) || !slices.Equal(got["classes"], c.model.Classes()) {
		t.Errorf("labels %v of %v, want %v of %v", got["label"], got["classes"], labels, c.model.Classes())
	}
	for output, values := range want {
		if len(got[output]) != len(values) {
			t.Fatalf("%d %s, want %d", len(got[output]), output, len(values))
		}
		for i, w := range values {
			g, err := strconv.ParseFloat(got[output][i], 64)
			check(t, err)
			scale := max(1, math.Abs(w))
			if c.relative {
				scale = max(1e-300, math.Abs(w))
			}
			if g != w && !(math.Abs(g-w) <= 1e-9*scale) {
				t.Fatalf("%s[%d] = %v, want %v", output, i, g, w)
			}
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
