package main

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// predicted returns the CSV with its numbers rounded, and standard error.
func predicted(t *testing.T, line string) (table, stderr string) {
	t.Helper()
	out, stderr := expect(t, 0, "predict "+line)
	records, err := csv.NewReader(strings.NewReader(out)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records {
		for j, cell := range record {
			if x, err := strconv.ParseFloat(cell, 64); err == nil {
				record[j] = fmt.Sprint(math.Round(x*1e4) / 1e4)
			}
		}
	}
	return fmt.Sprint(records), stderr
}

func TestPredictions(t *testing.T) {
	inFolder(t, "new.csv", "amount,x\n10,0\n0.1,1\n", "w.csv", "x,y,w\n0,0,3\n0,1,1\n1,0,1\n1,1,3\n", "gap.csv", "x,w\n0,\n1,\n",
		"labels.csv", strings.NewReplacer(",0\n", ",-1\n", ",1\n", ",=A1\n").Replace(d8))
	const plain = "[[prediction p_0 p_1] [0 0.75 0.25] [1 0.25 0.75]]"
	for _, c := range []struct{ fit, predict, want string }{
		{"d8.csv --prior none", "new.csv", plain},
		{"w.csv --prior none --weights w", "gap.csv", plain},
		{"labels.csv --prior none", "new.csv", "[[prediction p_-1 p_=A1] [-1 0.75 0.25] ['=A1 0.25 0.75]]"},
		{"d8.csv --prior none --costs 1:0=4", "new.csv", "[[prediction p_0 p_1] [1 0.75 0.25] [1 0.25 0.75]]"},
		{"d8.csv --prior none --class-weights 0=4", "new.csv", "[[prediction p_0 p_1] [0 0.75 0.25] [0 0.25 0.75]]"},
		{"d8.csv --prior none --base-rates 1=0.1", "new.csv", "[[prediction p_0 p_1] [0 0.9643 0.0357] [0 0.75 0.25]]"},
		{"d8.csv --prior none", "new.csv --cost-column amount", "[[prediction p_0 p_1] [1 0.75 0.25] [0 0.25 0.75]]"},
		// The logit is ∓log 3 ± 1.96·√(4/3).
		{"d8.csv --prior none", "new.csv --level 0.95", "[[prediction p_0 p_1 lower upper] [0 0.75 0.25 0.0335 0.7622] [1 0.25 0.75 0.2378 0.9665]]"},
		{"d8.csv --prior none --model regression", "new.csv", "[[prediction] [0.25] [0.75]]"},
		{"d8.csv --model svm --loss least-squares --prior l2:0", "new.csv", "[[prediction score] [0 -0.5] [1 0.5]]"},
		{"d8.csv --model nb --smoothing 0", "new.csv --log-density", "[[prediction p_0 p_1 log_density] [0 0.75 0.25 -0.6931] [1 0.25 0.75 -0.6931]]"},
	} {
		expect(t, 0, "fit --target y --out m "+c.fit)
		if got, _ := predicted(t, "m "+c.predict); got != c.want {
			t.Errorf("fit %s, predict %s:\n got %s\nwant %s", c.fit, c.predict, got, c.want)
		}
	}
}

func TestFlaggedRows(t *testing.T) {
	inFolder(t, "train.csv", "k,x,y\na,1,0\na,2,1\nb,3,0\nb,4,1\na,5,1\n", "new.csv", "x,k\n1,a\n2,z\n,b\n", "lacks.csv", "k,other\na,1\n")
	expect(t, 0, "fit train.csv --target y --out m")
	got, errs := predicted(t, "m new.csv --flags")
	has(t, got, "flags]", " unseen] ", " imputed]]")
	has(t, errs, "training did not have: row 2\n", "a missing cell: row 3\n")
	out, errs := expect(t, 1, "predict m lacks.csv")
	if has(t, errs, `"x"`); out != "" {
		t.Errorf("a failure printed %q", out)
	}
	for _, model := range []string{"logistic", "nb", "lda", "nb --bagging 2"} {
		expect(t, 0, "fit train.csv --target y --out m --refuse-unseen --model "+model)
		expect(t, 0, "predict m train.csv")
		expect(t, 1, "predict m new.csv")
	}
}

func TestLongFileKeepsItsOrder(t *testing.T) {
	const rows = 70_001
	var long, want strings.Builder
	for i := range int64(rows) {
		fmt.Fprintln(&long, i*i%7%2)
		fmt.Fprint(&want, i*i%7%2)
	}
	inFolder(t, "long.csv", "x\n"+long.String())
	expect(t, 0, "fit d8.csv --target y --prior none --out m")
	out, _ := expect(t, 0, "predict m long.csv")
	var got []byte
	for line := range strings.Lines(out) {
		got = append(got, line[0])
	}
	if string(got) != "p"+want.String() {
		t.Errorf("%d lines do not follow the %d rows", len(got), rows)
	}
}

// pipeToStdin returns the writing end of a pipe that is standard input until the test ends.
func pipeToStdin(t *testing.T) *os.File {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	old := os.Stdin
	os.Stdin = r
	t.Cleanup(func() {
		os.Stdin = old
		w.Close()
		r.Close()
	})
	return w
}

func TestSlowProducerGetsEachAnswer(t *testing.T) {
	rows := []string{"x\n0\n", "1\n", "\nNA\n", "1\n"}
	inFolder(t, "new.csv", strings.Join(rows, ""))
	expect(t, 0, "fit d8.csv --target y --prior none --out m")
	want, _ := expect(t, 0, "predict m new.csv")
	producer := pipeToStdin(t)
	answers, stdout := io.Pipe()
	var got, stderr strings.Builder
	status := make(chan int, 1)
	go func() {
		status <- run(t.Context(), []string{"predict", "m", "-"}, stdout, &stderr)
		stdout.Close()
	}()
	lines := bufio.NewReader(answers)
	for i, row := range rows {
		fmt.Fprint(producer, row)
		for strings.Count(got.String(), "\n") < i+2 {
			line, err := lines.ReadString('\n')
			if err != nil {
				t.Fatalf("%v after %q\n%s", err, &got, &stderr)
			}
			got.WriteString(line)
		}
	}
	producer.Close()
	rest, _ := io.ReadAll(lines)
	if <-status != 0 || got.String()+string(rest) != want {
		t.Errorf("got\n%s%s%s\nwant\n%s", &got, rest, &stderr, want)
	}
	has(t, stderr.String(), "a missing cell: row 3\n", "line 4: skipped an empty row")
}

func TestParquetOnAPipe(t *testing.T) {
	inFolder(t, "new.csv", "x\n0\n1\n")
	expect(t, 0, "fit d8.csv --target y --prior none --out m")
	want, _ := expect(t, 0, "predict m new.csv")
	producer := pipeToStdin(t)
	type row struct {
		X float64 `parquet:"x"`
	}
	if err := errors.Join(parquet.Write(producer, []row{{0}, {1}}), producer.Close()); err != nil {
		t.Fatal(err)
	}
	if got, _ := expect(t, 0, "predict m -"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
