package main

import (
	"github.com/spf13/cobra"

	"github.com/expit-go/expit"
)

func showCommand(c *console) *cobra.Command {
	var asJSON bool
	results := newGroup("Results")
	results.BoolVar(&asJSON, "json", false, "print JSON in place of the tables")
	return withGroups(&cobra.Command{
		Use:     "show MODEL",
		Short:   "Describe a saved model: its fit, coefficients and columns",
		Example: "  expit show fraud.model",
		Args:    takes("MODEL"),
		RunE: func(_ *cobra.Command, args []string) error {
			m, err := expit.LoadFile(args[0])
			if err != nil {
				return err
			}
			s := newSummary(m)
			if c.note(s.report.Notes...); asJSON {
				return c.printJSON(s)
			}
			return c.print(paragraphs(s.text(true), "columns:\n"+m.Schema().String()))
		},
	}, results)
}
