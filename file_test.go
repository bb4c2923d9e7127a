package expit_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/export"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/model"
	ft "github.com/expit-go/expit/internal/model/modeltest"
)

func saved(t testing.TB, m *expit.Model) string {
	t.Helper()
	var file bytes.Buffer
	check(t, m.Save(&file))
	return file.String()
}

func load(file string) (*expit.Model, error) { return expit.Load(strings.NewReader(file)) }

func reload(t *testing.T, m *expit.Model) *expit.Model {
	t.Helper()
	loaded, err := load(saved(t, m))
	check(t, err)
	return loaded
}

// body and seal take a file apart and put it together, as docs/serving.md describes.
func body(file string) string {
	_, rest, _ := strings.Cut(file, `"model":`)
	return strings.TrimSuffix(rest, "}\n")
}

func seal(body string) string {
	return fmt.Sprintf(`{"format":"expit model","version":1,"sha256":"%x","model":%s}`, sha256.Sum256([]byte(body)), body)
}

// everything has each optional part of a model.
func everything(t testing.TB) *expit.Model {
	d := ft.New(ft.Learn(t, ft.Table(60, 1), encode.Options{DropFirst: true}))
	d.Parts.Variance, d.Parts.Freedom = d.Build(d.Sum(d.Map(ir.Square, d.X))), 4
	d.Parts.Estimates = &model.Estimates{Name: func(int) (string, string) { return "<a>", "yes" }, Values: []float64{1}, StdErrors: []float64{2}}
	m := must(ft.Assemble(d.Finish(d.Dense(d.X, 1)), model.Report{Model: "logistic", Notes: []string{"a & b"}, History: []float64{2, 1}}))
	parts, report := (*model.Model)(must(must(m.WithBaseRates([]float64{0.8, 0.2})).WithCosts([][]float64{{0, 1}, {2, 0}}))).Disassemble()
	parts.LogDensity = parts.Variance
	return must(ft.Assemble(parts, report))
}

func TestLoadingGivesTheSameBits(t *testing.T) {
	all := zoo()
	all["everything"] = everything(t)
	for name, m := range all {
		ds, loaded := dense(cols, ft.Normal(30*cols, 2)...), reload(t, m)
		if name == "everything" {
			ds = ft.Table(30, 2)
		}
		before, after := must(m.Predict(ds)), must(loaded.Predict(ds))
		for i := range before.Len() {
			near(t, name, after.Scores(i), 0, before.Scores(i)...)
			near(t, name, after.Proba(i), 0, before.Proba(i)...)
		}
		if saved(t, m) != saved(t, loaded) || fmt.Sprint(m.Report()) != fmt.Sprint(loaded.Report()) || !reflect.DeepEqual(m.Schema(), loaded.Schema()) {
			t.Errorf("%s changed", name)
		}
	}
}

func TestDamagedFilesGetClearErrors(t *testing.T) {
	file := saved(t, everything(t))
	for n := 1; n < len(file)-1; n += 7 {
		refused(t, errOf(load(file[:n])), "cut off")
	}
	for n := strings.Index(file, `"sha256"`); n < len(file)-1; n += 5 {
		edited := []byte(file)
		edited[n] ^= 1
		if _, err := load(string(edited)); err == nil || !strings.Contains(err.Error(), "damaged") && !strings.Contains(err.Error(), "cut off") {
			t.Errorf("byte %d: %v", n, err)
		}
	}
	for text, want := range map[string]string{
		"": "empty", "x,y\n1,2\n": "not an expit model", `{"a":1}`: "not an expit model", "[1]": "not an expit model", file + file: "follows",
		strings.Replace(file, `"version":2`, `"version":3`, 1):            "format 3",
		seal(strings.Replace(body(file), `"matmul"`, `"system"`, 1)):      `unknown op "system"`,
		seal(strings.Replace(body(file), `"square"`, `"custom"`, 1)):      "custom",
		seal(strings.Replace(body(file), `"link":"own"`, `"link":""`, 1)): "unknown link",
		seal("null"): "encoding is missing",
	} {
		refused(t, errOf(load(text)), want)
	}
	must(load(strings.TrimSpace(file) + "\r\n"))
	broken := errors.New("broken")
	if _, err := expit.Load(iotest.ErrReader(broken)); !errors.Is(err, broken) {
		t.Error(err)
	}
}

func TestASmallFileCannotAskForMuch(t *testing.T) {
	body := func(columns int, nodes string, output int) string {
		return seal(fmt.Sprintf(`{"encoding":{"task":1,"columns":%d},"link":"identity","scores":{"nodes":[%s],"outputs":[%d]}}`, columns, nodes, output))
	}
	const one = `{"op":"const","size":1,"data":"AAAAAAAA8D8="}`
	must(load(body(1, one, 0)))
	refused(t, errOf(load(body(1<<30, one, 0))), "would hold")
	refused(t, errOf(load(body(1, one+`,{"op":"spread","args":[0],"size":200000000}`, 0))), "would hold")
	refused(t, errOf(load(body(1, one+`,{"op":"spread","args":[0],"size":1000000},{"op":"matmul","args":[1,1],"size":1000000,"dims":[1000,1000,1000]}`, 0))), "operations")
	refused(t, errOf(load(body(1, one+strings.Repeat(`,{"op":"neg","args":[0],"size":1}`, model.MaxSteps), 0))), "steps")

	d := ft.New(ft.Numeric(1, 0))
	refused(t, assemble(d.Finish(d.Sum(d.Concat(d.X, d.Spread(d.X, 1<<24))))).Save(io.Discard), "would hold")
}

func TestSaveFileReplacesWholeOrNotAtAll(t *testing.T) {
	dir, m := t.TempDir(), everything(t)
	path := filepath.Join(dir, "model.expit")
	check(t, os.WriteFile(path, []byte("old"), 0o600))
	mode := must(os.Stat(path)).Mode()
	d := ft.New(ft.Numeric(1, 0))
	refused(t, assemble(d.Finish(d.Custom(&ir.Func{Name: "own"}, 1, d.X))).SaveFile(path), `"own"`)
	if string(must(os.ReadFile(path))) != "old" {
		t.Error("a failed save changed the file")
	}
	check(t, m.SaveFile(path))
	if saved(t, must(expit.LoadFile(path))) != saved(t, m) || len(must(os.ReadDir(dir))) != 1 || must(os.Stat(path)).Mode() != mode {
		t.Error("the folder does not hold just the model, with the old file's mode")
	}
	refused(t, m.SaveFile(filepath.Join(dir, "absent", "m")), "absent")
	refused(t, errOf(expit.LoadFile(filepath.Join(dir, "absent"))), "absent")
}

func FuzzLoad(f *testing.F) {
	f.Add(saved(f, everything(f)))
	f.Fuzz(func(t *testing.T, file string) { use(t, file) })
}

// FuzzLoadPastTheChecksum changes the model and seals it again.
func FuzzLoadPastTheChecksum(f *testing.F) {
	f.Add(body(saved(f, everything(f))))
	for name, m := range zoo() {
		if strings.HasSuffix(name, "4 false") || strings.HasSuffix(name, "2 true") {
			f.Add(body(saved(f, m)))
		}
	}
	f.Fuzz(func(t *testing.T, body string) { use(t, seal(body)) })
}

// use does all that can be done with a file that loads. Errors are fine; panics and outsized costs are not.
func use(t *testing.T, file string) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	watchdog := time.AfterFunc(time.Minute, func() { panic("hang") })
	defer watchdog.Stop()
	m, err := load(file)
	if err != nil {
		return
	}
	m.Report()
	for _, name := range m.ParamNames() {
		must(m.Param(name))
	}
	row := make([]float64, m.Schema().Width())
	var r expit.Result
	if m.PredictRow(&r, expit.NumberRow(row)) == nil && strings.Contains(fmt.Sprint(r.Scores, r.Proba), "NaN") {
		t.Errorf("NaN in %v", r)
	}
	_ = m.Probabilities(make([]float64, len(m.Classes())), row)
	_, _ = m.Contributions(expit.NumberRow(row))
	ds := ft.Table(3, 1)
	if parts, _ := (*model.Model)(m).Disassemble(); parts.Encoding.Inputs == nil {
		ds = dense(len(row), append(row, row...)...)
	}
	for _, o := range []expit.PredictOptions{{}, {Level: 0.9}, {LogDensity: true}} {
		if pred, err := m.PredictContext(t.Context(), ds, o); err == nil {
			pred.Label(1)
			pred.LogProba(1)
		}
	}
	_ = export.ONNX(io.Discard, m)
	_ = m.Save(io.Discard)
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 2<<30 {
		t.Errorf("%d bytes of file took %d of memory", len(file), after.TotalAlloc-before.TotalAlloc)
	}
}
