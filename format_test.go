package expit_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	ft "github.com/expit-go/expit/internal/model/modeltest"
)

var keep = flag.Bool("keep", false, "save a file in testdata/format1 for each kind of model that has none")

// answers are what a model says about some of its training rows.
type answers struct {
	Labels  []string
	Numbers []float64 // each row's scores and probabilities
}

func answer(m *expit.Model, ds *data.Dataset) (a answers) {
	pred := must(m.Predict(ds))
	for i := 0; i < pred.Len(); i += pred.Len()/6 + 1 {
		if a.Numbers = slices.Concat(a.Numbers, pred.Scores(i), pred.Proba(i)); pred.Class(i) >= 0 {
			a.Labels = append(a.Labels, pred.Label(i))
		}
	}
	return a
}

// The kept files stand for those that users have. If one fails, mend the code and never the file.
func TestFilesOfFormat1StillGiveTheirAnswers(t *testing.T) {
	for _, kind := range ft.Kinds() {
		t.Run(kind.Name, func(t *testing.T) {
			path := filepath.Join("testdata", "format1", kind.Name)
			if _, err := os.Stat(path + ".expit"); *keep && err != nil {
				m := must(kind.Spec.Fit(t.Context(), kind.Data))
				check(t, m.SaveFile(path+".expit"))
				check(t, os.WriteFile(path+".json", must(json.Marshal(answer(m, kind.Data))), 0o644))
			}
			var want answers
			check(t, json.Unmarshal(must(os.ReadFile(path+".json")), &want))
			got := answer(must(expit.LoadFile(path+".expit")), kind.Data)
			if near(t, "scores and probabilities", got.Numbers, 1e-10, want.Numbers...); !slices.Equal(got.Labels, want.Labels) {
				t.Errorf("labels %v, want %v", got.Labels, want.Labels)
			}
		})
	}
}

func TestEveryKindOfModelLoadsAndScoresRawValues(t *testing.T) {
	for _, kind := range ft.Kinds() {
		t.Run(kind.Name, func(t *testing.T) {
			m, err := kind.Spec.Fit(t.Context(), kind.Data)
			check(t, err)
			loaded := reload(t, m)
			if fmt.Sprint(answer(m, kind.Data), m.Report()) != fmt.Sprint(answer(loaded, kind.Data), loaded.Report()) {
				t.Error("saving changed the model")
			}
			pred, row := must(m.Predict(kind.Data)), map[string]string{}
			var r expit.Result
			for i := 0; i < pred.Len(); i += 5 {
				for _, name := range kind.Data.Schema().Names() {
					row[name] = must(kind.Data.Strings(name))[i]
				}
				check(t, loaded.PredictRow(&r, expit.StringRow(row)))
				near(t, "scores", r.Scores, 1e-11, pred.Scores(i)...)
				if near(t, "probabilities", r.Proba, 1e-11, pred.Proba(i)...); r.Class != pred.Class(i) || r.Flags != pred.Flags(i) {
					t.Errorf("row %d: %v", i, r)
				}
			}
			sum := make([]float64, m.NumScores())
			for _, c := range must(m.Contributions(expit.StringRow(row))) {
				floats.Add(sum, c.Scores)
			}
			near(t, "contributions", sum, 1e-9, r.Scores...)
		})
	}
}
