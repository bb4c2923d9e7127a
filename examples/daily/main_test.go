package main

import (
	"math"
	"strings"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func TestTheUpdatesAddUpToOneFit(t *testing.T) {
	t.Chdir(t.TempDir())
	var out strings.Builder
	var s service
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	} else if err := s.reload(); err != nil {
		t.Fatal(err)
	}
	if t.Log(&out); strings.Count(out.String(), "unseen") != 2 {
		t.Error("drones are unknown for two days, and no longer")
	}
	all, err := data.ReadFile("day*.csv", data.Options{Target: "late"})
	if err != nil {
		t.Fatal(err)
	}
	whole, err := models.Logistic{Prior: losses.L2(1)}.Fit(t.Context(), all)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range []parcel{{"van", 5}, {"bike", 25}, {"drone", 45}} {
		var got, want expit.Result
		if err := whole.PredictRow(&want, expit.ValueRow(map[string]any{"carrier": p.Carrier, "km": p.Distance})); err != nil {
			t.Fatal(err)
		}
		if err := s.scorer.Load().Predict(&got, &p); err != nil || math.Abs(got.Proba[1]-want.Proba[1]) > 0.005 {
			t.Errorf("%v: %v (%v), where one fit to all days gives %v", p, got.Proba, err, want.Proba)
		}
	}
}
