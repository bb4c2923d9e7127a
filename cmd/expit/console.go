package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/expit-go/expit/internal/emit"
)

// A console is the command's two streams. No control character from data gets through it.
type console struct {
	stdout, stderr io.Writer
	progress       *progress
	noted          map[string]bool
}

func newConsole(stdout, stderr io.Writer) *console {
	return &console{stdout: stdout, stderr: stderr, progress: &progress{to: stderr}, noted: map[string]bool{}}
}

// print writes a result.
func (c *console) print(text string) error {
	c.progress.end()
	_, err := io.WriteString(c.stdout, emit.Printable(text, "\n"))
	return err
}

func (c *console) printJSON(v any) error {
	text, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return c.print(string(text) + "\n")
}

// note tells the user each thing once.
func (c *console) note(notes ...string) {
	for _, note := range notes {
		if !c.noted[note] {
			c.noted[note] = true
			c.progress.end()
			fmt.Fprintln(c.stderr, "note:", emit.Printable(note, ""))
		}
	}
}

func (c *console) fail(err error) {
	fmt.Fprintln(c.stderr, "expit:", emit.Printable(strings.TrimPrefix(inFlags(err), "expit: "), "\n"))
}
