package plot

import (
	"bytes"
	"encoding/xml"
	"errors"
	"flag"
	"image"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

var gallery = flag.String("gallery", "", "a folder in which to keep the tests' pictures and reports")

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func folder(t *testing.T) string {
	if *gallery != "" {
		return *gallery
	}
	return t.TempDir()
}

var awkward = []string{
	"<script>", "顧客の年齢（歳）", "Средний доход семьи", "العمر بالسنوات", "a & b \"quoted\"\x01\nline", "$\\frac{x}{y}$ 50%",
	"the customer's total spending over the twelve months before the account was opened, in thousands of euros",
}

// awkwardRows has two classes that follow the named columns.
func awkwardRows(seed uint64, names ...string) *data.Dataset {
	const n = 300
	r := rand.New(rand.NewPCG(seed, 0))
	x, labels := make([]float64, n*len(names)), make([]string, n)
	for i := range labels {
		score := 0.0
		for j := range names {
			x[i*len(names)+j] = r.NormFloat64()
			score += x[i*len(names)+j] * (1.5 - 0.5*float64(j))
		}
		if labels[i] = "</td><b>no</b>"; r.Float64() < 1/(1+math.Exp(-score)) {
			labels[i] = "はい"
		}
	}
	return must(must(must(data.FromDense(x, len(names), nil)).WithNames(names...)).WithLabels(labels))
}

// texts parses the picture's SVG, and returns its text.
func texts(t *testing.T, p *Picture) (all []string) {
	t.Helper()
	var svg bytes.Buffer
	if err := p.WriteSVG(&svg); err != nil {
		t.Fatal(err)
	}
	if s := svg.String(); strings.Contains(s, "NaN,") || strings.Contains(s, "Inf") {
		t.Error("a coordinate is not finite")
	}
	for d := xml.NewDecoder(&svg); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			all = append(all, string(text))
		}
	}
}

func TestEveryPicture(t *testing.T) {
	ctx, ds, two, one := t.Context(), awkwardRows(1, awkward...), awkwardRows(1, awkward[6], awkward[1]), awkwardRows(1, awkward[3])
	spec := models.Logistic{Uncertainty: models.StandardErrors}
	m := must(spec.Fit(ctx, ds))
	results := []Measured{{"train", must(eval.Measure(ctx, m, ds))}, {"test", must(eval.Measure(ctx, m, awkwardRows(2, awkward...)))}}
	lasso := func(lambda float64) expit.Fitter { return models.Logistic{Prior: losses.L1(lambda)} }
	strengths := []float64{100, 50, 20, 10, 5, 2, 1, 0.3, 0.1}
	days, y := make([]time.Time, 40), make([]float64, 40)
	for i := range days {
		days[i], y[i] = time.Date(2024, 1, 1+3*i, 0, 0, 0, 0, time.UTC), 2e6*(float64(i)+8*math.Sin(float64(i*i)))
	}
	dated := must(data.FromColumns([]data.Column{data.DateColumn("day", days)}, y))
	bowl := func(x, y float64) (float64, error) { return x*x + 4*y*y, nil }
	pictures := []struct {
		name, text string
		*Picture
	}{
		{"regions", awkward[1], must(Regions(ctx, must(spec.Fit(ctx, two)), two))},
		{"mixture", "Decision regions", must(Regions(ctx, must(models.Mixture{Components: 2, Stop: optimizers.Stop{Steps: 5}}.Fit(ctx, two)), two))},
		{"probability", "95% band", must(FittedCurve(ctx, must(spec.Fit(ctx, one)), one))},
		{"dates", "day", must(FittedCurve(ctx, must(models.Regression{}.Fit(ctx, dated)), dated))},
		{"roc", "false positive rate", must(ROC(results...))},
		{"calibration", "test", must(Calibration(results...))},
		{"coefficients", "<script>", must(Coefficients(m))},
		{"path", awkward[2], must(RegularizationPath(must(models.Logistic{Prior: losses.L1(1)}.Path(ctx, ds, strengths))))},
		{"learning", "log loss", must(LearningCurve(must(eval.LearningCurve(ctx, nil, lasso(1), ds, eval.Options{}))))},
		{"validation", "λ", must(ValidationCurve(must(eval.ValidationCurve(ctx, strengths, lasso, ds, eval.Options{})), "λ"))},
		{"losses", "and 31 more", must(Losses(slices.Repeat([]Series{{"a series with a longish name", []float64{9, 1, math.NaN(), 1e-2, 1e-3, math.Inf(1)}}}, 37)...))},
		{"descent", "שלום gd", must(Descent(bowl, Trail{"שלום gd", [][2]float64{{3, 1}, {2, -0.6}, {1.2, 0.3}, {0.1, 0}}}))},
	}
	var all []*Picture
	for _, p := range pictures {
		if got := texts(t, p.Picture); !slices.Contains(got, p.text) {
			t.Errorf("%s lacks the text %q in %q", p.name, p.text, got)
		}
		all = append(all, p.Picture)
	}
	for i, ending := range []string{"1.png", "2.png"} {
		path := filepath.Join(folder(t), "pictures"+ending)
		if err := Grid(2, all[6*i:][:6]...).SaveFile(path); err != nil {
			t.Fatal(err)
		}
		if size := must(png.DecodeConfig(bytes.NewReader(must(os.ReadFile(path))))); size.Width != 1760 || size.Height != 1800 {
			t.Errorf("the PNG is %d by %d", size.Width, size.Height)
		}
	}
}

// Class 1 is where x2 is large, so its hue must be at the top.
func TestRegionsAreTheRightWayUp(t *testing.T) {
	ds := must(data.FromDense([]float64{0, 0, 1, 0, 0, 1, 1, 1}, 2, []float64{0, 0, 1, 1}))
	var file bytes.Buffer
	p := must(Regions(t.Context(), must(models.SVM{}.Fit(t.Context(), ds)), ds))
	if err := p.WritePNG(&file); err != nil {
		t.Fatal(err)
	}
	picture := must(png.Decode(&file))
	if file.Reset(); p.WriteSVG(&file) != nil || !strings.Contains(file.String(), `<image preserveAspectRatio="none"`) {
		t.Error("in the SVG the regions do not fill the axes")
	}
	for at, warm := range map[image.Point]bool{{440, 150}: true, {440, 470}: false} {
		if r, _, b, _ := picture.At(at.X, at.Y).RGBA(); r == b || r > b != warm {
			t.Errorf("the colour at %v is %v", at, picture.At(at.X, at.Y))
		}
	}
}

func TestExtremeRanges(t *testing.T) {
	for _, values := range [][]float64{{0}, {5, 5}, {1e17, 1e17}, {1, 1 + 1e-11}, {1, 1 + 1e-15}, {5e-324, 1}, {-1e149, 1e149}, {1e308, 1}, {0, 1e-310}, {1e-300, 1e140}} {
		p := must(Losses(Series{Values: values}))
		p.Width, p.Height = leastSide, leastSide
		if texts(t, p); p.WritePNG(io.Discard) != nil {
			t.Errorf("%v cannot be drawn", values)
		}
	}
	flat := func(_, _ float64) (float64, error) { return 1, nil }
	steps := func(x, y float64) (float64, error) { return math.Floor(3*x) + math.Floor(3*y), nil }
	for _, loss := range []func(x, y float64) (float64, error){flat, steps} {
		texts(t, must(Descent(loss, Trail{Points: [][2]float64{{0, 0}}})))
	}
}

func TestAFailedSaveKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "loss.svg")
	p := must(Losses(Series{Values: []float64{2, 1}}))
	if err := p.SaveFile(path); err != nil {
		t.Fatal(err)
	}
	before := must(os.ReadFile(path))
	if p.Width = math.NaN(); p.SaveFile(path) == nil || (Report{}).SaveFile(t.Context(), path) == nil || !bytes.Equal(must(os.ReadFile(path)), before) {
		t.Error("the file was not kept")
	}
}

func TestBadInput(t *testing.T) {
	ds := awkwardRows(1, "a", "b", "c")
	m := must(models.SVM{}.Fit(t.Context(), ds))
	failure := func(_ *Picture, err error) error { return err }
	for want, err := range map[string]error{
		"exactly 2 numeric columns": failure(Regions(t.Context(), m, ds)),
		"model is empty":            failure(FittedCurve(t.Context(), nil, ds)),
		"no probabilities":          failure(Calibration(Measured{"svm", must(eval.Measure(t.Context(), m, ds))})),
		"no ROC curve":              failure(ROC(Measured{})),
		"no losses":                 failure(Losses()),
		"needs a loss":              failure(Descent(nil)),
		"at least two models":       failure(RegularizationPath(nil)),
		"no points":                 failure(LearningCurve(nil)),
		"picture is empty":          Grid(2, nil, nil).WriteSVG(io.Discard),
		"must end in .svg or .png":  must(Coefficients(m)).SaveFile(filepath.Join(t.TempDir(), "a.gif")),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReport(t *testing.T) {
	wide, two := awkwardRows(1, awkward...), awkwardRows(1, awkward[0], awkward[1])
	numbers := must(data.FromDense([]float64{1, 2, 3, 4}, 1, []float64{1, 3, 2, 5}))
	for name, c := range map[string]struct {
		spec        expit.Fitter
		train, test *data.Dataset
		has, lacks  string
		pictures    int
	}{
		"logistic":   {models.Logistic{Uncertainty: models.StandardErrors}, wide, awkwardRows(2, awkward...), "&lt;script&gt;</th>", "converge.", 4 + len(awkward)},
		"hasty":      {models.Logistic{Optimizer: optimizers.GD{}, Stop: optimizers.Stop{MaxIter: 3}}, two, nil, "did not converge", "std. error", 5 + 2},
		"regression": {models.Regression{}, nil, numbers, "RMSE", "Log loss", 2},
		"sampled":    {models.Logistic{Prior: losses.L2(1), Uncertainty: models.Posterior}, wide, nil, "R-hat", "std. error", 5 + len(awkward)},
		"additive":   {models.Logistic{F: layers.Additive()}, wide, nil, "effective parameters", "partial dependence", 3 + len(awkward)},
		"bare":       {models.QDA{}, nil, nil, "Rows", "Scores", 0},
	} {
		rows := wide
		if c.train != nil {
			rows = c.train
		} else if c.test != nil {
			rows = c.test
		}
		m, _ := c.spec.Fit(t.Context(), rows)
		path := filepath.Join(folder(t), name+".html")
		if err := (Report{Title: "<script>alert(1)</script> 顧客.csv", Model: m, Train: c.train, Test: c.test}).SaveFile(t.Context(), path); err != nil {
			t.Fatal(err)
		}
		page := string(must(os.ReadFile(path)))
		if !strings.Contains(page, c.has) || strings.Contains(page, c.lacks) {
			t.Errorf("%s: want %q, and not %q", name, c.has, c.lacks)
		}
		if got := strings.Count(page, `src="data:image/svg`); got != c.pictures || strings.Count(page, "src=") != got {
			t.Errorf("%s has %d pictures of its own, want %d", name, got, c.pictures)
		}
		for _, bad := range []string{"<script", "<b>", ">NaN<", "href=", "left out"} {
			if strings.Contains(page, bad) {
				t.Errorf("%s has %s", name, bad)
			}
		}
	}
}
