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
var command = sync.OnceValues(func() (string, error) {
	path := filepath.Join(*cache, "expit.exe")
	_, err := output(exec.Command("go", "build", "-o", path, "./cmd/expit"))
	return path, err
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

func fitCommand(program, path string, flags ...string) *exec.Cmd {
	return exec.Command(program, append([]string{"fit", path, "--target", "y", "--json"}, flags...)...)
}

// timeCommand times the whole of expit fit. Its value is the objective.
func timeCommand(path string, flags ...string) (timing, error) {
	program, err := command()
	if err != nil {
		return timing{}, err
	}
	out, seconds, err := bestOf(func() ([]byte, error) { return output(fitCommand(program, path, flags...)) })
	if err != nil {
		return timing{}, err
	}
	var report struct {
		Objective  float64
		Iterations int
	}
	err = json.Unmarshal(out, &report)
	return timing{Seconds: seconds, Note: fmt.Sprintf("%d iterations", report.Iterations), Values: []float64{report.Objective}}, err
}

// wholeCommand times the way from a file to a fitted model, at the command's own tolerance.
type wholeCommand struct {
	file func(*input) (path string, err error)
}

func csvFile(in *input) (string, error) { return in.csv(*cache, 1) }

func (c wholeCommand) run(in *input) (timing, request, error) {
	path, err := c.file(in)
	if err != nil {
		return timing{}, request{}, err
	}
	ours, err := timeCommand(path, "--prior", "l2:1")
	optimum := ours.Values
	ours.Values = nil // The peers check the gap instead.
	if info, err := os.Stat(path); err == nil {
		ours.Note += fmt.Sprintf(", %d MB", info.Size()/1e6)
	}
	return ours, request{Job: "file", Solvers: "newton-cholesky glum", File: path, Gap: 1e-6, Optima: optimum}, err
}
