package main

import (
	"github.com/spf13/cobra"

	"github.com/expit-go/expit/eval"
)

func evalCommand(c *console) *cobra.Command {
	var r reading
	var asJSON bool
	results := newGroup("Results")
	results.BoolVar(&asJSON, "json", false, "print JSON in place of the tables")
	r.labelFlags(results)
	return withGroups(&cobra.Command{
		Use:     "eval MODEL FILE...",
		Short:   "Measure a model on labelled rows",
		Long:    "Measure a model on files that have its columns and its target. The file - is standard input.",
		Example: "  expit eval fraud.model test.csv",
		Args:    takes("MODEL", "FILE..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := r.check(&call{flags: cmd.Flags()}, args[1:]...); err != nil {
				return err
			}
			m, err := loadModel(c, args[0])
			if err != nil {
				return err
			}
			ds, err := r.like(m.Schema()).read(cmd.Context(), c, args[1:])
			if err != nil {
				return err
			}
			defer ds.Close()
			c.progress.begin("measuring", 0)
			scores, err := eval.Measure(cmd.Context(), m, ds)
			if err != nil {
				return err
			}
			if c.noteScores("", scores); asJSON {
				return c.printJSON(scoresJSON{scores})
			}
			return c.print(paragraphs(scoreTable([]string{""}, scores), classTable(scores)))
		},
	}, results, r.layoutFlags())
}
