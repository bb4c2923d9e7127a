package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/internal/emit"
)

// A summary is what fit and show say about a model.
type summary struct {
	model       *expit.Model
	report      expit.Report
	train, test *eval.Metrics // nil where there are none
}

func newSummary(m *expit.Model) *summary { return &summary{model: m, report: m.Report()} }

// text is the summary for people. Unless whole, it cuts long tables short.
func (s *summary) text(whole bool) string {
	parts := []string{s.facts(), s.coefficients(whole), s.categories(), s.learnedPriors(whole), s.parameters(whole)}
	if s.train != nil {
		parts = append(parts, scoreTable([]string{"train", "test"}, s.train, s.test))
	}
	return paragraphs(parts...)
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

func (s *summary) facts() string {
	var b strings.Builder
	r, classes := s.report, s.model.Classes()
	fact := func(name, text string) {
		if text != "" {
			fmt.Fprintf(&b, "%-16s%s\n", name, emit.Printable(text, ""))
		}
	}
	fact("model", fmt.Sprintf("%s with %s, fitted to %s", r.Model, count(r.Parameters, "parameter"), count(r.Rows, "row")))
	if len(classes) == 2 && s.model.Schema().Target() != nil {
		fact("classes", brief(classes)+" (positive)")
	} else {
		fact("classes", brief(classes))
	}
	fact("prior", r.Prior+figure(", λ = %.4g", r.Lambda))
	method := r.Method
	if r.Iterations > 0 {
		method += ", " + count(r.Iterations, "step")
	}
	fact("method", method)
	if r.Converged {
		fact("converged", "yes: "+r.Reason)
	} else {
		fact("converged", "NO: "+r.Reason)
	}
	fact("objective", figure("%.9g", r.Objective))
	fact("log-likelihood", figure("%.9g", r.LogLikelihood))
	fact("noise variance", figure("%.6g", r.NoiseVariance))
	fact("AIC, BIC", figure("%.7g", r.AIC)+figure(", %.7g", r.BIC))
	fact("log evidence", figure("%.7g", r.LogEvidence))
	fact("uncertainty", r.Uncertainty)
	if costs := s.model.Costs(); costs != nil && len(costs) <= mostShown {
		fact("costs", fmt.Sprintf("%.4g, by actual and then decided class", costs))
	}
	return b.String()
}

// Tables longer or wider than these are cut short, or left out, of fit's summary.
const (
	mostLines   = 60
	mostColumns = 300 // each of which gets a line even in a short table
	mostShown   = 12
)

// params returns the parameters of a model that has no coefficient table.
func (s *summary) params() (params []expit.Param) {
	for _, name := range s.model.ParamNames() {
		if p, err := s.model.Param(name); err == nil && len(s.report.Coefficients) == 0 && len(p.Values) > 0 {
			params = append(params, p)
		}
	}
	return params
}

// parameters lists the small parameters' values, and the shapes of the others.
func (s *summary) parameters(whole bool) string {
	params := s.params()
	if params == nil {
		return ""
	}
	t := newTable(3, "parameter", "shape", "values")
	for _, p := range params {
		name, shape, width := p.Name, strings.ReplaceAll(strings.Trim(fmt.Sprint(p.Shape), "[]"), " ", "×"), 1
		if len(p.Shape) > 0 {
			width = p.Shape[len(p.Shape)-1]
		}
		if width > mostShown || len(p.Values) > width*mostShown && !whole {
			t.add(name, shape, "…")
			continue
		}
		for line := range slices.Chunk(p.Values, width) {
			t.add(name, shape, strings.Trim(fmt.Sprintf("%11.6g", line), "[]"))
			name, shape = "", ""
		}
	}
	return t.String()
}

// MarshalJSON adds to the report's own keys.
func (s *summary) MarshalJSON() ([]byte, error) {
	type param struct {
		Name   string       `json:"name"`
		Shape  []int        `json:"shape"`
		Values []emit.Float `json:"values"`
	}
	params := []param{}
	for _, p := range s.params() {
		values := make([]emit.Float, len(p.Values))
		for i, x := range p.Values {
			values[i] = emit.Float(x)
		}
		params = append(params, param{p.Name, p.Shape, values})
	}
	return withDefaults(s.report, map[string]any{
		"classes": append([]string{}, s.model.Classes()...), "columns": s.model.Schema().Names(), "costs": s.model.Costs(),
		"coefficients": []expit.Coefficient{}, "learned_priors": []expit.LearnedPrior{}, "notes": []string{}, "params": params,
		"train": scoresJSON{s.train}, "test": scoresJSON{s.test},
	})
}

// withDefaults marshals an object, together with those of the further keys that it lacks.
func withDefaults(object json.Marshaler, further map[string]any) ([]byte, error) {
	text, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var own map[string]json.RawMessage
	if err := json.Unmarshal(text, &own); err != nil {
		return nil, err
	}
	for key, value := range own {
		further[key] = value
	}
	return json.Marshal(further)
}
