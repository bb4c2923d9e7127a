package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// command builds cmd/expit, once, and returns its path.
var command = sync.OnceValue(func() string {
	path := filepath.Join(*cache, "expit.exe")
	must(output(exec.Command("go", "build", "-o", path, "./cmd/expit")))
	return path
})

// output returns what a program prints. If it fails, the error has the end of its complaint.
func output(cmd *exec.Cmd) ([]byte, error) {
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		lines := strings.Split(strings.TrimSpace(complaint.String()), "\n")
		err = fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, strings.Join(lines[max(0, len(lines)-6):], "\n"))
	}
	return out, err
}

func fitCommand(path string, flags ...string) *exec.Cmd {
	return exec.Command(command(), append([]string{"fit", path, "--target", "y", "--json"}, flags...)...)
}

// timeCommand times the whole of expit fit. Its value is the objective.
func timeCommand(path string, flags ...string) timing {
	command() // so that building it is not timed
	out, seconds := bestOf(func() ([]byte, error) { return output(fitCommand(path, flags...)) })
	var report struct {
		Objective  float64
		Iterations int
	}
	need(json.Unmarshal(out, &report))
	return timing{Seconds: seconds, Note: fmt.Sprintf("%d iterations", report.Iterations), Values: []float64{report.Objective}}
}

// wholeCommand times the way from a file to a fitted model, at the command's own tolerance.
type wholeCommand struct{ file func(*input) (path string) }

func csvFile(in *input) string { return in.csv(1) }

func (c wholeCommand) run(in *input) (timing, request) {
	path := c.file(in)
	ours := timeCommand(path, "--prior", "l2:1")
	optimum := ours.Values
	ours.Values = nil // The peers check the gap instead.
	ours.Note += fmt.Sprintf(", %d MB", must(os.Stat(path)).Size()/1e6)
	return ours, request{Job: "file", Solvers: "newton-cholesky glum", File: path, Gap: 1e-6, Optima: optimum}
}
