package main

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// An exported is files as some program wrote them, with the same options as flags and as fields.
type exported struct {
	files, test, flags string
	options            data.Options

	refusal [2]string // part of the error of the command, and of the library
	note    [2]string
	same    string // a file that has the same fit
	terms   string
	rows    int
	errors  float64 // at most, on the test file
}

func (c exported) byLibrary(t *testing.T) (m *expit.Model, notes string, errors float64, err error) {
	c.options.Target = cmp.Or(c.options.Target, "y")
	ds, err := data.ReadFiles(t.Context(), strings.Fields(c.files), c.options)
	if err != nil {
		return nil, "", 0, err
	}
	notes = strings.Join(ds.Notes(), "\n")
	if m, err = (models.Logistic{Prior: losses.L2(1)}).Fit(t.Context(), ds); err != nil || c.test == "" {
		return m, notes, 0, err
	}
	if ds, err = data.ReadFile(c.test, data.Options{Schema: m.Schema()}); err != nil {
		return nil, "", 0, err
	}
	scores, err := eval.Measure(t.Context(), m, ds)
	if err != nil {
		return nil, "", 0, err
	}
	return m, notes, scores.Errors, nil
}

func TestFilesAsPeopleExportThem(t *testing.T) {
	t.Chdir(filepath.Join("testdata", "files"))
	const withGaps = "age income region=south region=west missing(age)"
	text := data.Options{Text: []string{"text"}}
	for _, c := range []exported{
		{files: "cp1252.csv", refusal: [2]string{"--encoding", "set Encoding"}},
		{files: "cp1252.csv", flags: "--encoding windows-1252", options: data.Options{Encoding: "windows-1252"}, same: "base.csv", test: "cp1252.csv", errors: 109},
		{files: "spss_null.csv", terms: withGaps},
		{files: "stata_ext.csv", same: "spss_null.csv"},
		{files: "sentinel.csv", note: [2]string{"-999 comes more than once in \"age\", far from all other values; list it in --missing", "list it in Missing"}},
		{files: "sentinel.csv", flags: "--missing -999,#NULL!", options: data.Options{Missing: []string{"-999"}}, terms: withGaps, test: "sentinel.csv", errors: 106},
		{files: "qualtrics.csv", flags: "--target Q4", options: data.Options{Target: "Q4"}, refusal: [2]string{"--skip-rows", "in SkipRows"}},
		{files: "qualtrics.csv", flags: "--target Q4 --skip-rows 2-3", options: data.Options{Target: "Q4", SkipRows: []int{2, 3}}, same: "base.csv", test: "qualtrics.csv", errors: 109},
		{files: "na_target_yesno.csv", refusal: [2]string{"15 of the rows; fill it in, or set --drop-unlabelled", "set DropUnlabelled"}},
		{files: "na_target_yesno.csv", flags: "--drop-unlabelled", options: data.Options{DropUnlabelled: true}, rows: 285, note: [2]string{"left out 15 rows", "left out 15 rows"}},
		{files: "acct.csv", terms: "x city=München"},
		{files: "acct_neg.csv", terms: "amount z"},
		{files: "comma_zero.csv", terms: "amount z"},
		{files: "tod_train.csv", test: "tod_test.csv", terms: "time x", errors: 0.215 * 600},
		{files: "hindi_train.csv", flags: "--text text", options: text, test: "hindi_test.csv"},
		{files: "chinese_train.csv", flags: "--text text", options: text, test: "chinese_test.csv"},
		{files: "hive", same: "base.csv"},
		{files: "hive/*/*.parquet", same: "base.csv", test: "hive/region=west/part-0.parquet", errors: 50},
		{files: "idx_dup.parquet", terms: "x region=west"},
		{files: "idx_multi.parquet", same: "idx_dup.parquet"},
		{files: "codes_strcat.parquet", test: "codes_test_int.csv", errors: 29},
		{files: "dur_s.parquet", test: "dur_us.parquet", same: "dur_us.parquet", errors: 148},
		{files: "f32.parquet", flags: "--categorical code", options: data.Options{Categorical: []string{"code"}}, terms: "x region=west code=0.2 code=0.3"},
		{files: "base.csv.bz2", same: "base.csv"},
		{files: "base.csv.xz", refusal: [2]string{"packed with xz", "packed with xz"}},
		{files: "genotype.csv", terms: "genotype=Aa genotype=aa x"},
		{files: "store_id.csv", test: "store_id.csv", errors: 0.15 * 600},
	} {
		t.Run(c.files+c.flags, func(t *testing.T) {
			line := fmt.Sprint(c.files, " --target y --prior l2:1 ", c.flags)
			m, notes, errors, err := c.byLibrary(t)
			if c.refusal[0] != "" {
				if _, said := expect(t, 1, "fit "+line); !strings.Contains(said, c.refusal[0]) || err == nil || !strings.Contains(err.Error(), c.refusal[1]) {
					t.Errorf("the command said %q, and the library %v", said, err)
				}
				return
			} else if err != nil {
				t.Fatal(err)
			}
			saved := filepath.Join(t.TempDir(), "model")
			out, said := expect(t, 0, "fit --json "+line, "--out", saved)
			fit := decode[fitted](t, out)
			if !strings.Contains(said, c.note[0]) || !strings.Contains(notes, c.note[1]) {
				t.Errorf("the command noted %q, and the library %q", said, notes)
			}
			objective := fit.Objective
			if c.same != "" {
				objective = fitJSON(t, c.same+" --target y --prior l2:1").Objective
			}
			if max(math.Abs(fit.Objective-objective), math.Abs(m.Report().Objective-objective)) > 1e-6 {
				t.Errorf("objectives %v and %v, want %v", fit.Objective, m.Report().Objective, objective)
			}
			var terms []string
			for _, row := range m.Report().Coefficients[1:] {
				terms = append(terms, row.Term)
			}
			if got := strings.Join(terms, " "); c.terms != "" && got != c.terms || c.rows > 0 && fit.Rows != c.rows {
				t.Errorf("%d rows with the terms %s", fit.Rows, got)
			}
			if c.test != "" {
				out, _ := expect(t, 0, "eval --json", saved, c.test)
				if got := decode[scored](t, out).Errors; got != errors || errors > c.errors {
					t.Errorf("%v and %v errors, want at most %v", got, errors, c.errors)
				}
			}
		})
	}
}

func TestCellsOfExportedFiles(t *testing.T) {
	t.Chdir(filepath.Join("testdata", "files"))
	for _, c := range []struct {
		file, column string
		row          int
		want         string
	}{
		{"acct.csv", "x", 0, "0"},
		{"acct_neg.csv", "amount", 3, "-764.54"},
		{"comma_zero.csv", "amount", 3, "0"},
		{"yy.csv", "born", 0, "1950-01-15"},
		{"yy.csv", "born", 49, "1999-01-15"},
		{"tod_train.csv", "time", 0, fmt.Sprint(18*3600 + 38*60)},
		{"dur_us.parquet", "wait", 0, "1013"},
	} {
		ds, err := data.ReadFile(c.file, data.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if cells, err := ds.Strings(c.column); err != nil || cells[c.row] != c.want {
			t.Errorf("%s: row %d is not %s: %v", c.file, c.row, c.want, err)
		}
	}
	out, _ := expect(t, 0, "fit yy.csv --target y --model regression --json")
	if r2 := decode[struct{ Train struct{ R2 float64 } }](t, out).Train.R2; r2 < 0.9999 {
		t.Errorf("R² is %v", r2)
	}
	saved := filepath.Join(t.TempDir(), "model")
	expect(t, 0, "fit f32.parquet --target y --categorical code --prior l2:1 --out", saved)
	if out, _ := expect(t, 0, "predict --flags", saved, "f32.csv"); strings.Contains(out, "unseen") {
		t.Error("the levels of a float32 column are unseen in a CSV file")
	}
}

func TestReleasedModelsPredictAsTheyDid(t *testing.T) {
	for name, file := range map[string]string{
		"hindi": "hindi_test.csv", "chinese": "chinese_test.csv", "yy": "yy.csv", "genotype": "genotype.csv", "shifts": "shifts.csv",
		"dur": "dur_s.parquet", "f32": "f32.parquet", "index": "idx_multi.parquet", "dashes": "comma_zero.csv",
		"na": "na_target_yesno.csv", "codes": "codes_strcat.parquet", "stores": "store_id.csv",
	} {
		path, again := filepath.Join("testdata", "released", name), filepath.Join(t.TempDir(), name)
		m, err := expit.LoadFile(path + ".expit")
		if err == nil {
			err = m.SaveFile(again)
		}
		if err != nil {
			t.Fatal(err)
		}
		cells := func(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }
		want := cells(contents(t, path+".csv"))
		for _, model := range []string{path + ".expit", again} {
			out, _ := expect(t, 0, "predict", model, filepath.Join("testdata", "files", file))
			same := len(want) > 20 && slices.EqualFunc(cells(out)[:len(want)], want, func(got, want string) bool {
				a, _ := strconv.ParseFloat(got, 64)
				b, err := strconv.ParseFloat(want, 64)
				return got == want || err == nil && math.Abs(a-b) <= 1e-12*max(1, math.Abs(b)) // processors round sums differently
			})
			if !same {
				t.Errorf("%s: got %.200s", model, out)
			}
		}
	}
}

func TestAHighIndexCostsNothing(t *testing.T) {
	const rows = "1 %d:1\n0 1:1\n1 2:1\n0 1:2\n"
	inFolder(t, "high.svm", fmt.Sprintf(rows, 1<<24), "low.svm", fmt.Sprintf(rows, 3))
	for _, model := range []string{"logistic", "svm", "nb", "regression"} {
		out, _ := expect(t, 0, "fit high.svm --json --out high --model "+model)
		if got := fmt.Sprint(decode[struct{ Columns []string }](t, out).Columns); got != "[x1 x2 x16777216]" {
			t.Errorf("%s has the columns %.100s", model, got)
		}
		expect(t, 0, "fit low.svm --out low --model "+model)
		high, _ := expect(t, 0, "predict high high.svm")
		if low, _ := expect(t, 0, "predict low low.svm"); high != low {
			t.Errorf("%s predicts\n%s in place of\n%s", model, high, low)
		}
	}
}
