package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
)

func predictCommand(c *console) *cobra.Command {
	var r reading
	var o expit.CSVOptions
	more := newGroup("Results")
	value(more, &o.Level, "level", fraction, "add an interval that holds with this `CHANCE`, such as 0.95")
	more.BoolVar(&o.LogDensity, "log-density", false, "add log p(x) under a generative model")
	more.BoolVar(&o.Flags, "flags", false, "add a column that marks rows with unseen levels or missing cells")
	value(more, &o.CostColumn, "cost-column", notEmpty, "the `COL` that holds each row's cost of missing the positive class")
	return withGroups(&cobra.Command{
		Use:   "predict MODEL FILE...",
		Short: "Write a model's predictions as CSV",
		Long: `Write CSV with a row for each row of the files: the prediction, then p_<class> for each class.
Columns are matched by name. The file - is standard input. Rows from a pipe are answered as they arrive.`,
		Example: "  expit predict fraud.model new.csv > predictions.csv",
		Args:    takes("MODEL", "FILE..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := r.check(&call{flags: cmd.Flags()}, args[1:]...); err != nil {
				return err
			}
			m, err := loadModel(c, args[0])
			if err != nil {
				return err
			}
			r := r.like(m.Schema())
			if weights := m.Schema().Weights(); weights != "" && (o.Level == 0 || !takesShares(m)) {
				r.Ignore = []string{weights} // new rows may leave the column blank
			}
			if o.CostColumn != "" {
				r.Extra = []string{o.CostColumn}
			}
			var unseen, imputed flagged
			written := 0
			o.Flagged = func(row int, flags expit.Flags) {
				unseen.add(written+row, flags&expit.Unseen != 0)
				imputed.add(written+row, flags&expit.Imputed != 0)
			}
			err = r.readBatches(cmd.Context(), c, args[1:], func(ds *data.Dataset) error {
				o.NoHeader = written > 0
				err := m.WriteCSV(cmd.Context(), c.stdout, ds, o)
				written += ds.Rows()
				return err
			})
			if err != nil {
				return err
			}
			unseen.report(c, "a level or index that training did not have")
			imputed.report(c, "a missing cell")
			return nil
		},
	}, more, r.layoutFlags())
}

// flagged counts the rows with one flag, and keeps the numbers of the first few.
type flagged struct {
	rows  int
	first []string
}

const mostFlagged = 10

func (f *flagged) add(row int, has bool) {
	if !has {
		return
	}
	f.rows++
	if f.rows <= mostFlagged {
		f.first = append(f.first, fmt.Sprint(row+1))
	}
}

func (f *flagged) report(c *console, what string) {
	list := strings.Join(f.first, ", ")
	if f.rows > mostFlagged {
		list += ", …; --flags marks them all"
	}
	if f.rows > 0 {
		c.note(fmt.Sprintf("%s had %s: row %s", count(f.rows, "row"), what, list))
	}
}
