package main

import (
	"encoding/json"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/testfile"
)

// d8 has the maximum-likelihood fit logit p = −log 3 + 2·log 3·x, so p is 0.25 and 0.75.
const d8 = "x,y\n0,0\n0,0\n0,0\n0,1\n1,0\n1,1\n1,1\n1,1\n"

// inFolder moves the test to a new folder that has d8.csv, the shipped data, and files given as name, text.
func inFolder(t *testing.T, files ...string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(testfile.Shipped(""))); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	files = append(files, "d8.csv", d8)
	for i := 0; i < len(files); i += 2 {
		write(t, files[i], files[i+1])
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func contents(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// expect runs a command line, split at spaces and followed by more, that must end with the status.
func expect(t *testing.T, status int, line string, more ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	if got := run(t.Context(), append(strings.Fields(line), more...), &out, &errs); got != status {
		t.Fatalf("expit %s: status %d, want %d\n%s%s", line, got, status, &out, &errs)
	}
	return out.String(), errs.String()
}

type scored struct {
	Rows    int
	Errors  float64
	LogLoss float64 `json:"log_loss"`
}

type fitted struct {
	Rows, Iterations int
	Classes          []string
	Objective        float64
	LogLikelihood    float64 `json:"log_likelihood"`
	Converged        bool
	Prior, Method    string
	Uncertainty      string
	Train, Test      scored
	Coefficients     []struct {
		Term, Class string
		Estimate    float64
		StdError    float64 `json:"std_error"`
	}
}

func decode[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return v
}

func fitJSON(t *testing.T, line string, more ...string) fitted {
	t.Helper()
	out, _ := expect(t, 0, "fit --json "+line, more...)
	return decode[fitted](t, out)
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.10g, want %.10g", what, got, want)
	}
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestWrongCalls(t *testing.T) {
	inFolder(t)
	const fit = "fit d8.csv --target y "
	for line, want := range map[string]string{
		"": "Usage", "fitt": "fit", "fit": "FILE is missing", "fit d8.csv": "--target is missing", "compare d8.csv": "--target is missing",
		"predict m": "FILE is missing", "show a b": "too many", "export m": "--onnx", "eval m d8.csv --degree 2": "--degree",
		"fit - - --target y": "only once",

		fit + "--bogus": "--bogus", fit + "--model forest": "logistic", fit + "--prior l2": "l2:1", fit + "--prior l2:-1": "0 or more",
		fit + "--prior l2:nan": "nan", fit + "--steps 0": "1 or more", fit + "--hidden 8,0": "--hidden", fit + "--max-memory lots": "512M",
		fit + "--degree 2 --hidden 4": "together", fit + "--features x --ignore x": "together", fit + "--steps 5 --max-iter 9": "together",
		fit + "--rate 0.1": "--optimizer", fit + "--optimizer gd --batch 4": "--batch", fit + "--optimizer newton --rate 1": "--rate",
		fit + "--optimizer sgd --schedule cosine": "--steps", fit + "--activation tanh": "--hidden", fit + "--tfidf": "--text",
		fit + "--model nb --degree 2": "does not apply", fit + "--components 2": "does not apply", fit + "--model regression --positive 1": "does not apply",
		fit + "--model lda --offset x": "--offset", fit + "--model svm --prior none": "margin", fit + "--model svm --costs 1:0=2": "--calibrate",
		fit + "--model regression --prior firth": "firth", fit + "--model perceptron --prior auto": "perceptron",
		fit + "--prior none --folds 3": "--prior auto", fit + "--bounds x=2:1": "range", fit + "--class-weights 1": "NAME=VALUE",
		fit + "--balanced --costs 1:0=2": "together", fit + "--out=": "empty", fit + "--ignore y": "another flag", fit + "--separator 5": "one sign",
		fit + "--out ./d8.csv": "overwrite", fit + "--test iris.csv --report iris.csv": "overwrite", fit + "--out a --report ./a": "same file",
		"export d8.csv --onnx d8.csv": "overwrite",
	} {
		out, errs := expect(t, 2, line)
		if has(t, errs, want); out != "" {
			t.Errorf("expit %s printed %q", line, out)
		}
	}
	if contents(t, "d8.csv") != d8 {
		t.Error("the input was changed")
	}
}

func TestHelp(t *testing.T) {
	expect(t, 0, "help")
	expect(t, 0, "help fit")
	expect(t, 2, "help nope")
	for _, command := range []string{"", "fit", "predict", "eval", "compare", "show", "export"} {
		out, _ := expect(t, 0, command+" --help")
		has(t, out, "Usage:", "Examples:", "expit "+command)
	}
}

func TestHelpStartsWithTheCommonFlags(t *testing.T) {
	out, _ := expect(t, 0, "fit --help")
	firstScreen := strings.Join(strings.Split(out, "\n")[:32], "\n")
	has(t, firstScreen, "Common flags:\n      --target COL", "--out MODEL", "--form FORM", "--prior PRIOR")
	if n := strings.Count(out, "--prior PRIOR"); n != 1 {
		t.Errorf("--prior is listed %d times", n)
	}
}

func TestManualListsEveryFlag(t *testing.T) {
	manual := contents(t, filepath.Join("..", "..", "docs", "command.md"))
	for _, command := range []string{"fit", "predict", "eval", "compare", "show", "export"} {
		out, _ := expect(t, 0, command+" --help")
		for line := range strings.Lines(out) {
			if strings.HasPrefix(line, "      --") && !strings.Contains(manual, "`"+strings.Fields(line)[0]) {
				t.Errorf("docs/command.md lacks %s", strings.Fields(line)[0])
			}
		}
	}
}

func TestFailuresNameFlags(t *testing.T) {
	inFolder(t, "word.csv", "x,y\n"+strings.Repeat("1.5,0\n2.5,1\n3.5,1\n", 20)+"oops,1\n", "dot.csv", "x,y\n1,no\n2,yes\n3,no\n4,yes.\n", "date.csv", "d,y\n01/02/2024,0\n03/04/2024,1\n")
	for line, want := range map[string]string{
		"fit nowhere.csv --target y":                                "nowhere.csv",
		"fit d8.csv --target z":                                     `--target names "z"`,
		"fit word.csv --target y":                                   "--categorical or --ignore",
		"fit date.csv --target y":                                   "set --date-order",
		"fit iris.csv --target species --prior none":                "(--prior auto, ",
		"fit iris.csv --target petal_width --model logistic":        "--model regression",
		"fit iris.csv --target 1 --model regression --optimizer gd": "smaller --rate",
		"fit d8.csv --target y --costs 1:7=3":                       `"1:7"`,
		"fit nowhere.csv --target y --out no/such/m":                "--out no/such/m cannot be written",
		"fit d8.csv --target y --report .":                          "directory",
		"fit dot.csv --target y":                                    `"yes" and "yes."`,
		"show d8.csv":                                               "model",
	} {
		out, errs := expect(t, 1, line)
		if has(t, errs, want); out != "" {
			t.Errorf("expit %s printed %q", line, out)
		}
	}
}

func TestEverySettingHasAFlag(t *testing.T) {
	var help strings.Builder
	for _, command := range []string{"fit", "predict", "eval", "compare"} {
		out, _ := expect(t, 0, command+" --help")
		help.WriteString(out)
	}
	setting, found := regexp.MustCompile(`advice\.Setting\("([^"]+)"\)`), 0
	err := filepath.WalkDir(filepath.Join("..", ".."), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || path == filepath.Join("..", "..", "predict.go") { // whose options the command sets itself
			return err
		}
		for _, match := range setting.FindAllStringSubmatch(contents(t, path), -1) {
			if found++; !regexp.MustCompile(`(?m)^ +` + regexp.QuoteMeta(strings.Fields(flagFor(advice.Setting(match[1])))[0]) + ` `).MatchString(help.String()) {
				t.Errorf("%s names %s, for which there is no flag", path, match[1])
			}
		}
		return nil
	})
	if err != nil || found == 0 {
		t.Errorf("found %d settings: %v", found, err)
	}
}

func TestControlCharactersAreSpelledOut(t *testing.T) {
	const bad = "\x1b[2J\u009b\u202e"
	inFolder(t, "bad.csv", strings.ReplaceAll("k,x~,y\nu~,0,no\nu~,1,no\nv,0,no\nu~,0,yes~\nv,1,yes~\nv,1,yes~\n", "~", bad))
	var all strings.Builder
	for _, line := range []string{"fit bad.csv --target y --out m", "fit bad.csv --target y --json", "show m", "eval m bad.csv", "predict m bad.csv"} {
		out, errs := expect(t, 0, line)
		has(t, out, `\u001b[2J\u009b\u202e`)
		all.WriteString(out + errs)
	}
	_, errs := expect(t, 1, "fit --target y", bad)
	if strings.ContainsAny(all.String()+errs, "\x1b\u009b\u202e") {
		t.Errorf("a control character got through: %q", all.String()+errs)
	}
}
