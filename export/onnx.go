package export

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/emit"
	"github.com/expit-go/expit/internal/model"
)

// ONNX writes the model, with its imputing and its categories, as a graph of
// core ONNX operators in float64. The graph has those of these that the model does:
//
//	input   numbers        double  rows × numeric columns; NaN is missing, a date is days since 1970
//	input   categories     string  rows × categorical columns; "" is missing
//	input   offset         double  rows × 1
//	output  label          string  rows
//	output  probabilities  double  rows × classes
//	output  scores         double  rows × scores
//	output  value          double  rows × targets; the mean, under a regression's likelihood
//
// Its metadata lists the names in "numbers", "categories" and "classes", as JSON.
// A model that ONNX cannot match, such as one of free text, is an error that
// names the column or op. So is a graph above 2 GB, and then nothing is written.
func ONNX(w io.Writer, m *expit.Model) error {
	parts := (*model.Model)(m).Parts()
	model, err := translate(parts, maxBytes)
	if err == nil {
		_, err = w.Write(model)
	}
	if err != nil {
		return fmt.Errorf("export: %w", err)
	}
	return nil
}

// ONNXFile is ONNX to a path. The file is replaced whole or not at all, and keeps its permissions.
func ONNXFile(path string, m *expit.Model) error {
	return emit.Save("export: ", path, func(w io.Writer) error { return ONNX(w, m) })
}

// translate returns a ModelProto of at most limit bytes.
func translate(p *model.Parts, limit int) (message, error) {
	if p.Scores == nil {
		return nil, errors.New("the model is empty; fit or load one")
	}
	numbers, categories, err := splitInputs(p.Encoding)
	if err != nil {
		return nil, err
	}
	program, err := predictor(p)
	if err != nil {
		return nil, err
	}
	g, offset := graph{proto: message{}.strings(2, "expit"), limit: limit}, ""
	x := g.encoding(p.Encoding, numbers, categories)
	if program.Find(ir.Offset) != nil {
		offset = g.input("offset", doubleType, 1)
	}
	outputs, err := g.program(program, p.Theta, x, offset)
	if err != nil {
		return nil, err
	}
	classes := p.ClassNames()
	if classes != nil {
		best := g.opWith("ArgMax", outputs[1:2], intAttribute("axis", 1), intAttribute("keepdims", 0))
		g.output("label", g.op("Gather", g.texts(classes), best), stringType)
	}
	if p.HasProba() {
		g.output("probabilities", outputs[2], doubleType, len(classes))
	}
	if p.Family != nil {
		g.output("value", outputs[1], doubleType, max(1, p.Family.Targets))
	}
	g.output("scores", outputs[0], doubleType, p.NumScores())
	if g.err != nil {
		return nil, g.err
	}

	names := func(inputs []int) (names []string) {
		for _, k := range inputs {
			names = append(names, p.Encoding.Input(k).Name)
		}
		return names
	}
	var metadata [][2]string
	for i, list := range [][]string{names(numbers), names(categories), classes} {
		text, err := json.Marshal(append([]string{}, list...))
		if err != nil {
			return nil, err
		}
		metadata = append(metadata, [2]string{[]string{"numbers", "categories", "classes"}[i], string(text)})
	}
	opset := 18
	if categories != nil {
		opset = 20 // the first with RegexFullMatch
	}
	file := modelProto(g.proto, opset, metadata)
	if len(file) > limit {
		return nil, errTooLarge
	}
	return file, nil
}

// predictor returns a program for the scores and then, as far as the model has
// them, for its family's mean, or for a number for each class that is largest for the label, and the probabilities.
func predictor(p *model.Parts) (*ir.Program, error) {
	var b ir.Builder
	scores, k := p.ImportScores(&b), len(p.ClassNames())
	outputs := []ir.Value{scores}
	if p.Family != nil {
		outputs = append(outputs, p.ImportMean(&b, scores))
	} else if k > 0 {
		outputs = append(outputs, scores)
		if b.Size(scores) < k {
			outputs[1] = b.Concat(b.Const(0), scores)
		}
	}
	if p.HasProba() {
		proba, _ := p.ImportProba(&b, scores)
		outputs = append(outputs, proba)
		if p.Costs != nil {
			outputs[1] = b.PerRow(b.Map(ir.Neg, b.Linear(proba, b.Const(p.Costs...))))
		} else if p.Link == model.Own {
			outputs[1] = proba
		}
	}
	program, err := b.Program(outputs...)
	if err != nil {
		return nil, err
	}
	return program, program.Portable()
}
