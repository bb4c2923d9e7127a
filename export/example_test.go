package export_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/export"
)

func ExampleONNX() {
	m, err := expit.LoadFile("../testdata/format1/text.expit")
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := export.ONNX(&file, m); err != nil {
		fmt.Println(err)
	}
	// Output: export: column "message" is free text, which ONNX cannot cut into words as expit does; fit without it, or serve the model from Go
}
