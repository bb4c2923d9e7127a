package main

import (
	"github.com/spf13/cobra"

	"github.com/expit-go/expit/export"
)

func exportCommand(c *console) *cobra.Command {
	var path string
	results := newGroup("Results")
	value(results, &path, "onnx", notEmpty, "write the model, with its imputing and categories, to this ONNX `FILE`")
	return withGroups(&cobra.Command{
		Use:     "export MODEL --onnx FILE",
		Short:   "Write a saved model in the ONNX format",
		Example: "  expit export fraud.model --onnx fraud.onnx",
		Args:    takes("MODEL"),
		RunE: func(_ *cobra.Command, args []string) error {
			if path == "" {
				return wrongCallf("--onnx is missing: name the file to write")
			}
			if err := checkOutputs(args, output{"onnx", path}); err != nil {
				return err
			}
			m, err := loadModel(c, args[0])
			if err != nil {
				return err
			}
			return export.ONNXFile(path, m)
		},
	}, results)
}
