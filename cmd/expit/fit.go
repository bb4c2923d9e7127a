package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/eval/plot"
	"github.com/expit-go/expit/internal/emit"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// A fit is one run of expit fit.
type fit struct {
	*console
	reading            reading
	modelling          modelling
	deciding           deciding
	tests              []string
	out, report, draws string
	json, refuseUnseen bool
}

func fitCommand(c *console) *cobra.Command {
	f := &fit{console: c, modelling: modelling{model: "logistic"}}
	results := newGroup("Further results")
	results.StringArrayVar(&f.tests, "test", nil, "also measure the model on this `FILE`; repeat it for several")
	value(results, &f.out, "out", notEmpty, "save the `MODEL` to this file")
	results.BoolVar(&f.json, "json", false, "print JSON in place of the summary")
	value(results, &f.report, "report", notEmpty, "write an HTML page with pictures to this `FILE`")
	value(results, &f.draws, "draws", notEmpty, "write the draws of --posterior to this CSV `FILE`")
	results.BoolVar(&f.refuseUnseen, "refuse-unseen", false, "make it an error to predict for a level that training did not have")
	groups := slices.Concat([]group{results, f.reading.columnFlags()}, f.modelling.flags(), []group{f.deciding.flags(), f.reading.layoutFlags()})
	return withGroups(&cobra.Command{
		Use:   "fit FILE... --target COL",
		Short: "Fit a model to data files",
		Long:  "Fit a model to the rows of CSV, TSV, LIBSVM or Parquet files, gzipped or not.\nThe file - is standard input. Only --target is needed, and most fits use only the common flags.",
		Example: `  expit fit train.csv --target fraud --test test.csv --out fraud.model
  expit fit train.csv --target fraud --form best --report fraud.html
  expit fit train.csv --target fraud --prior none --json
  expit fit messages.tsv --target 1 --text 2 --model nb`,
		Args: takes("FILE..."),
		RunE: func(cmd *cobra.Command, paths []string) error {
			return f.run(cmd.Context(), &call{flags: cmd.Flags()}, groups, paths)
		},
	}, commonFirst(groups, "target", "ignore", "test", "out", "report", "json", "model", "family", "form", "prior")...)
}

// prepare finds every fault that needs no data, and returns the model's specification.
func (f *fit) prepare(c *call, groups []group, paths []string) (expit.Fitter, error) {
	inputs := slices.Concat(paths, f.tests)
	f.modelling.followFamily(c)
	c.suits(f.modelling.model, groups)
	if err := cmp.Or(f.reading.check(c, inputs...), f.deciding.check(c, f.modelling.model)); err != nil {
		return nil, err
	}
	f.modelling.sampling.Progress = f.progress.draws
	c.needs(f.modelling.posterior, "--posterior", "effective-draws", "draws")
	fitter, notes, err := f.modelling.fitter(c, f.progress.step)
	if err != nil {
		return nil, err
	}
	f.note(notes...)
	return fitter, checkOutputs(append(inputs, f.modelling.start), output{"out", f.out}, output{"report", f.report}, output{"draws", f.draws}, output{"checkpoint", f.modelling.checkpoint.Path})
}

func (f *fit) run(ctx context.Context, c *call, groups []group, paths []string) error {
	if err := f.loadEarlier(c); err != nil {
		return err
	}
	fitter, err := f.prepare(c, groups, paths)
	if err != nil {
		return err
	}
	if m := f.modelling.earlier; m != nil {
		f.reading = f.reading.like(m.Schema())
	}
	read := f.reading.readLabelled
	if _, alone := fitter.(models.Mixture); alone {
		read = f.reading.read
	}
	train, err := read(ctx, f.console, paths)
	if err != nil {
		return err
	}
	defer train.Close()
	if note, err := f.followTarget(ctx, c, groups, train); err != nil {
		return err
	} else if note != "" {
		f.note(note)
		if fitter, err = f.prepare(c, groups, paths); err != nil {
			return err
		}
	}
	// The test files are read first, so that a fault in them costs no long fit.
	var test *data.Dataset
	if f.tests != nil {
		r := f.reading.like(train.Schema())
		r.MaxMemory /= 8 // the training rows have the rest
		if test, err = r.read(ctx, f.console, f.tests); err != nil {
			return err
		}
		defer test.Close()
	}
	if err := f.deciding.rehearse(ctx, train); err != nil {
		return err
	}

	f.progress.begin("fitting", f.modelling.totalSteps())
	m, unfinished := fitter.Fit(ctx, train)
	if unwritten, ok := errors.AsType[*os.PathError](unfinished); ok && ctx.Err() != nil {
		unfinished = fmt.Errorf("%w, and the checkpoint is not saved: %w", errInterrupted, unwritten)
	} else if unfinished != nil && ctx.Err() != nil {
		unfinished = errInterrupted
	}
	if m == nil {
		if errors.Is(unfinished, errInterrupted) && f.out != "" {
			return fmt.Errorf("%w before there was a model to save", unfinished)
		}
		return unfinished
	}
	if m, err = f.deciding.apply(m); err != nil {
		return err
	}
	if m, err = m.WithRefuseUnseen(f.refuseUnseen); err != nil {
		return err
	}
	saved := f.save(m, unfinished == nil)
	if errors.Is(unfinished, errInterrupted) {
		return errors.Join(unfinished, saved)
	}
	return errors.Join(unfinished, saved, f.saveDraws(m), f.present(ctx, m, paths[0], train, test))
}

// loadEarlier loads the model that --update names, whose kind is then the default.
func (f *fit) loadEarlier(c *call) (err error) {
	m := &f.modelling
	if m.update == "" {
		return nil
	}
	if m.earlier, err = loadModel(f.console, m.update); err != nil {
		return fmt.Errorf("--update: %w", err)
	}
	if m.earlier.Classes() == nil && !c.has("model") {
		m.model = "regression"
	}
	return nil
}

// followTarget changes the model if the target holds shares or a quantity, and then returns a note. The flags may have settled it.
func (f *fit) followTarget(ctx context.Context, c *call, groups []group, train *data.Dataset) (note string, _ error) {
	m, asRegression := &f.modelling, *c
	asRegression.suits("regression", groups)
	onlyForClasses := asRegression.err != nil
	_, probit := m.likelihood.(losses.Probit)
	switch {
	case c.has("model") || c.has("update") || onlyForClasses || m.model == "regression":
		return "", nil //nolint:nilerr // flags that a regression refuses are no fault here
	case m.likelihood == nil && train.Schema().Targets() != nil:
		if labels, err := holdsLabels(ctx, train); labels || err != nil {
			return "", err
		}
		m.model = "regression"
		return "the targets are not all 0 or 1, so they are taken for quantities, and get a regression", nil
	case (m.likelihood == nil || probit) && holdsShares(train):
		m.shares = true
		return "the target is taken for shares of as many trials as the weights say, and gets a binomial fit; for least squares, add --model regression", nil
	case m.likelihood != nil:
		return "", nil
	}
	if quantity, err := isQuantity(train, "--model logistic or --model regression"); !quantity {
		return "", err
	}
	m.model = "regression"
	return "the target is taken for a quantity, and gets a regression; if it holds classes, add --model logistic", nil
}

// save writes the model if --out asks for it. An unfinished one replaces no earlier file.
func (f *fit) save(m *expit.Model, finished bool) error {
	path := f.out
	switch _, err := os.Stat(path); {
	case path == "":
		return nil
	case finished:
		return m.SaveFile(path)
	case err == nil:
		path += ".unfinished"
	}
	if err := m.SaveFile(path); err != nil {
		return err
	}
	f.note("the model so far is saved in " + path + ", marked as not converged")
	return nil
}

func (f *fit) saveDraws(m *expit.Model) error {
	if f.draws == "" {
		return nil
	}
	return emit.Save("", f.draws, m.WriteDraws)
}

// present measures the model and prints the results. It prints what it has even if the test rows fail.
func (f *fit) present(ctx context.Context, m *expit.Model, title string, train, test *data.Dataset) error {
	s := newSummary(m)
	f.note(notesOf(m)...)
	measure := func(name string, ds *data.Dataset) (*eval.Metrics, error) {
		if ds == nil {
			return nil, nil
		}
		f.progress.begin("measuring", 0)
		scores, err := eval.Measure(ctx, m, ds)
		if err != nil {
			return nil, fmt.Errorf("%s rows: %w", name, err)
		}
		f.noteScores(name+" rows: ", scores)
		return scores, nil
	}
	var badTrain, badTest, err error
	s.train, badTrain = measure("training", train)
	s.test, badTest = measure("test", test)
	if f.json {
		err = f.printJSON(s)
	} else {
		err = f.print(s.text(false))
	}
	if err := cmp.Or(badTrain, badTest, err); err != nil || f.report == "" {
		return err
	}
	f.progress.begin("drawing", 0)
	return plot.Report{Title: filepath.Base(title), Model: m, Train: train, Test: test}.SaveFile(ctx, f.report)
}
