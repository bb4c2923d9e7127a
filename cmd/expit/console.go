package main

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/expit-go/expit/internal/advice"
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
			fmt.Fprintln(c.stderr, "note:", emit.Printable(inFlags(note), ""))
		}
	}
}

func (c *console) fail(err error) {
	fmt.Fprintln(c.stderr, "expit:", emit.Printable(inFlags(strings.TrimPrefix(advice.Word(err, flagFor), "expit: ")), "\n"))
}

// fieldFlags gives the flag for each name that the library's messages use.
var fieldFlags = map[string]string{
	"Target": "--target", "Weights": "--weights", "Offset": "--offset", "Features": "--features", "Ignore": "--ignore",
	"Categorical": "--categorical", "Numeric": "--numeric", "Dates": "--dates", "Text": "--text", "TFIDF": "--tfidf",
	"Format": "--format", "Separator": "--separator", "Header": "--header or --no-header", "Decimal": "--decimal",
	"DateOrder": "--date-order", "NoQuotes": "--no-quotes", "MaxMemory": "--max-memory", "TempDir": "--temp-dir",
	"Steps": "--steps", "MaxIter": "--max-iter", "GradTol": "--grad-tol", "LossTol": "--loss-tol", "HoldOut": "--hold-out",
	"Positive": "--positive", "ClassPriors": "--class-priors", "Shrink": "--shrink", "Floor": "--floor",
	"Smoothing": "--smoothing", "Distribution": "--distribution", "Components": "--components",
	"MaxComponents": "--max-components", "Covariance": "--covariance", "Restarts": "--restarts",
	"WithCosts": "--costs", "Regression": "--model regression", "NaiveBayes": "--model nb",
}

// phraseFlags does the same for advice in words.
var phraseFlags = strings.NewReplacer(
	"set a prior (automatic, L2, or Firth for two classes)", "set --prior to auto, l2:1, or firth for two classes",
	"set a prior", "set --prior",
	"use an L2 prior", "use --prior l2:1",
	"context canceled", "interrupted",
	"a smaller rate", "a smaller --rate",
	"change the rate", "change --rate",
	"standardise the columns", "add --standardize",
	"let the fit choose its optimiser", "leave --optimizer out",
)

// inFlags rewords a message of the library for a user of the command. A field
// counts only where advice would name it, since a file or a column may be called Text too.
func inFlags(message string) string {
	pieces := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[^"]+`)
	field := regexp.MustCompile(`\b((?:set|raise|use|fit|in|or|but|a|the) )([A-Z]\w+)($|[,;]| )|(^|[:;] )([A-Z]\w+)( names| sets| is| of)`)
	return pieces.ReplaceAllStringFunc(message, func(piece string) string {
		if piece[0] == '"' {
			return piece
		}
		piece = phraseFlags.Replace(piece)
		for range 2 { // matches in "Ignore or Text" share a space
			piece = field.ReplaceAllStringFunc(piece, func(match string) string {
				m := field.FindStringSubmatch(match)
				if flag, ok := fieldFlags[m[2]+m[5]]; ok {
					return m[1] + m[4] + flag + m[3] + m[6]
				}
				return match
			})
		}
		return piece
	})
}
