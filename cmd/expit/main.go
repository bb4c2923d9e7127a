// Expit fits probabilistic models to data files, and predicts from them.
//
//	expit fit FILE --target COL [--test FILE] [--out MODEL]
//	expit predict MODEL FILE
//	expit eval MODEL FILE
//	expit compare FILE --target COL
//	expit show MODEL
//	expit export MODEL --onnx FILE
//
// Results go to standard output, and progress and notes to standard error. The exit
// status is 0, 1 for a failure, or 2 for a wrong call. Each command has --help.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	_ "github.com/expit-go/expit/data/parquet"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// A wrongCall is a fault of the command line itself.
type wrongCall struct{ error }

func wrongCallf(format string, args ...any) error { return wrongCall{fmt.Errorf(format, args...)} }

// run carries out one command line, and returns the exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	c := newConsole(stdout, stderr)
	accepted := false
	root := &cobra.Command{
		Use:   "expit",
		Short: "Fit probabilistic models to data files, and predict from them",
		Example: `  expit fit train.csv --target fraud --test test.csv --out fraud.model
  expit predict fraud.model new.csv > predictions.csv`,
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { accepted = true },
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = info.Main.Version
	}
	root.AddCommand(fitCommand(c), predictCommand(c), evalCommand(c), compareCommand(c), showCommand(c), exportCommand(c))
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = func(_ *cobra.Command, topic []string) error {
			_, _, err := root.Find(topic)
			return err
		}
	}
	root.SetArgs(append([]string{}, args...)) // nil would mean os.Args
	root.SetOut(stdout)
	root.SetErr(stderr)
	if len(args) == 0 {
		fmt.Fprint(stderr, root.UsageString())
		return 2
	}
	cmd, err := root.ExecuteContextC(ctx)
	c.progress.end()
	switch {
	case err == nil:
		return 0
	case !accepted || errors.As(err, new(wrongCall)):
		c.fail(err)
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return 2
	case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		err = errInterrupted
	}
	c.fail(err)
	return 1
}

var errInterrupted = errors.New("interrupted")

// takes accepts the named arguments, and any number more of the last if it ends in "...".
func takes(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < len(names) {
			return fmt.Errorf("%s is missing", strings.TrimSuffix(names[len(args)], "..."))
		}
		if len(args) > len(names) && !strings.HasSuffix(names[len(names)-1], "...") {
			return fmt.Errorf("%q is one argument too many", args[len(names)])
		}
		return nil
	}
}
