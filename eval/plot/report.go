package plot

import (
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the page's template
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/emit"
	"github.com/expit-go/expit/internal/model"
)

// A Report is one HTML page on a fitted model: how it was fitted, its scores, its
// coefficients, and the pictures that suit it. The page has no script, and loads nothing.
type Report struct {
	Title string
	Model *expit.Model
	// Train and Test are scored and drawn. Either may be nil.
	Train, Test *data.Dataset
	// Pictures follow the report's own.
	Pictures []*Picture
}

// SaveFile writes the page to a file, which is replaced whole or not at all.
func (r Report) SaveFile(ctx context.Context, path string) error {
	return emit.Save("plot: ", path, func(w io.Writer) error { return r.WriteHTML(ctx, w) })
}

// WriteHTML writes the page.
func (r Report) WriteHTML(ctx context.Context, w io.Writer) error {
	const mostCoefficients, mostClasses = 300, 30
	if r.Model.NumScores() == 0 {
		return errNoModel
	}
	p := page{Report: r.Model.Report()}
	p.Title = cmp.Or(r.Title, "Model report")
	for i, ds := range []*data.Dataset{r.Train, r.Test} {
		if ds == nil {
			continue
		}
		name := [...]string{"train", "test"}[i]
		s, err := eval.Measure(ctx, r.Model, ds)
		if err != nil {
			return fmt.Errorf("plot: scoring the %s rows: %w", name, err)
		}
		for _, note := range s.Notes {
			p.Notes = append(p.Notes, name+": "+note)
		}
		if p.Results = append(p.Results, Measured{name, s}); s.Confusion != nil && len(s.Classes) <= mostClasses {
			p.Confusion = &Measured{name, s}
		}
	}
	pictures, err := r.pictures(ctx, &p)
	if err != nil {
		return err
	}
	if p.Figures, err = figures(pictures); err != nil {
		return err
	}
	if err := r.explain(ctx, &p); err != nil {
		return err
	}
	if p.Coefficients != nil {
		p.Style = (*model.Model)(r.Model).Parts().TableStyle()
	}
	p.Terms, p.Coefficients = len(p.Coefficients), largest(p.Coefficients, mostCoefficients)
	for _, c := range p.Coefficients {
		p.HasClass, p.HasErrors, p.HasOdds = p.HasClass || c.Class != "", p.HasErrors || !math.IsNaN(c.StdError), p.HasOdds || !math.IsNaN(c.OddsRatio)
	}
	return pageTemplate.Execute(w, &p)
}

func figures(pictures []*Picture) (all []figure, _ error) {
	for _, picture := range pictures {
		var svg bytes.Buffer
		if err := picture.WriteSVG(&svg); err != nil {
			return nil, err
		}
		source := template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg.Bytes()))
		all = append(all, figure{picture.Title, source, picture.Width > 1.5*defaultWidth})
	}
	return all, nil
}

// explain ranks the model's terms and draws their effects. One that has none of its own gets its partial dependence.
func (r Report) explain(ctx context.Context, p *page) (err error) {
	const mostDrawn = 24
	effects, ds := r.Model.Effects(), cmp.Or(r.Train, r.Test)
	if p.Dependence = effects == nil; p.Dependence && ds != nil && !(*table.Table)(ds).Schema().Sparse && r.Model.Schema().Width() > 1 {
		if effects, err = eval.Dependence(ctx, r.Model, ds); err != nil {
			p.Notes = append(p.Notes, "the columns' effects are left out: "+err.Error())
		}
	}
	terms := byTerm(effects)
	if terms == nil {
		return ctx.Err()
	}
	for _, term := range terms {
		p.Ranked = append(p.Ranked, rank{term[0], 100 * term[0].Importance / cmp.Or(terms[0][0].Importance, 1)})
	}
	pictures, err := Effects(r.Model, slices.Concat(terms[:min(len(terms), mostDrawn)]...))
	if err == nil {
		p.Effects, err = figures(pictures)
	}
	return err
}

// pictures draws those that suit the model.
func (r Report) pictures(ctx context.Context, p *page) (pictures []*Picture, err error) {
	add := func(picture *Picture, failed error) {
		if failed != nil { // f may, for one, be undefined between the rows
			p.Notes = append(p.Notes, "a picture is left out: "+failed.Error())
		} else {
			pictures = append(pictures, picture)
		}
	}
	parts := (*model.Model)(r.Model).Parts()
	switch ds, inputs := cmp.Or(r.Train, r.Test), numericInputs(parts); {
	case ds == nil:
	case inputs == 1 && hasCurve(parts):
		add(FittedCurve(ctx, r.Model, ds))
	case inputs == 2 && parts.ClassNames() != nil:
		add(Regions(ctx, r.Model, ds))
	}
	if ranked := slices.DeleteFunc(slices.Clone(p.Results), func(s Measured) bool { return s.Metrics.ROC == nil }); len(ranked) > 0 {
		add(ROC(ranked...))
	}
	if len(p.Results) > 0 && p.Results[0].Metrics.Calibration != nil {
		add(Calibration(p.Results...))
	}
	if len(p.History) > 1 {
		losses, failed := Losses(Series{Values: p.History})
		if add(losses, failed); failed == nil {
			losses.Title, losses.YLabel = "Objective during the fit", "objective"
		}
	}
	if len(slopes(p.Coefficients)) > 0 {
		picture, failed := ScaledCoefficients(ctx, r.Model, cmp.Or(r.Train, r.Test))
		if failed != nil { // there are no rows, or the terms are not columns
			picture, failed = Coefficients(r.Model)
		}
		add(picture, failed)
	}
	if e := parts.Estimates; e != nil && e.Sample != nil {
		add(Posterior(r.Model))
	}
	return append(pictures, r.Pictures...), ctx.Err()
}

// A page is what the template shows.
type page struct {
	expit.Report
	Title                        string
	Results                      []Measured
	Confusion                    *Measured
	Figures, Effects             []figure
	Ranked                       []rank
	Dependence                   bool // the effects are partial dependence
	Terms                        int  // before the table was cut short
	HasClass, HasErrors, HasOdds bool
	Style                        model.TableStyle
}

// A rank is a term, with its importance as a percentage of the greatest.
type rank struct {
	expit.Effect
	Percent float64
}

type figure struct {
	Title  string
	Source template.URL
	Wide   bool
}

// A line of a table has a name and a figure for each column.
type line struct {
	Name    string
	Figures []float64
}

// Facts lists the figures that the fit has.
func (p *page) Facts() []line {
	return present([]line{
		{"Rows", []float64{float64(p.Rows)}}, {"Parameters", []float64{positive(p.Parameters)}}, {"Effective parameters of the learned terms", []float64{p.effective()}}, {"Iterations", []float64{positive(p.Iterations)}},
		{"Objective", []float64{p.Objective}}, {"Log-likelihood", []float64{p.LogLikelihood}}, {"Noise variance", []float64{p.NoiseVariance}},
		{"AIC", []float64{p.AIC}}, {"BIC", []float64{p.BIC}}, {"Log evidence", []float64{p.LogEvidence}},
	})
}

// effective is NaN without learned priors.
func (p *page) effective() (sum float64) {
	if p.LearnedPriors == nil {
		return math.NaN()
	}
	for _, prior := range p.LearnedPriors {
		sum += prior.EffectiveParameters
	}
	return sum
}

// Metrics lists the scores that some set of rows has.
func (p *page) Metrics() []line {
	var lines []line
	for k, r := range p.Results {
		s := r.Metrics
		for i, m := range []struct {
			name  string
			value float64
		}{
			{"Rows", float64(s.Rows)}, {"Rows with an unseen level", positive(s.Unseen)}, {"Errors", s.Errors}, {"Error rate", s.ErrorRate},
			{"Mean cost", s.Cost}, {"Log loss", s.LogLoss}, {"Brier score", s.Brier}, {"AUC", s.AUC}, {"Average precision", s.AveragePrecision},
			{"Precision", s.Precision}, {"Recall", s.Recall}, {"RMSE", s.RMSE}, {"R²", s.R2}, {"Mean log density", s.LogDensity},
		} {
			if k == 0 {
				lines = append(lines, line{Name: m.name})
			}
			lines[i].Figures = append(lines[i].Figures, m.value)
		}
	}
	return present(lines)
}

func positive(count int) float64 {
	if count == 0 {
		return math.NaN()
	}
	return float64(count)
}

func present(lines []line) []line {
	return slices.DeleteFunc(lines, func(l line) bool {
		return !slices.ContainsFunc(l.Figures, func(v float64) bool { return !math.IsNaN(v) })
	})
}

func number(v float64) string {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return "–"
	case size < 1e12 && v == math.Trunc(v):
		return strconv.FormatFloat(v+0, 'f', 0, 64)
	case size >= 100 && size < 1e9:
		return strconv.FormatFloat(v, 'f', 2, 64)
	}
	return fmt.Sprintf("%#.4g", v)
}

//go:embed report.html
var pageText string

var pageTemplate = template.Must(template.New("report").Funcs(template.FuncMap{"whole": math.Round, "number": number}).Parse(pageText))
