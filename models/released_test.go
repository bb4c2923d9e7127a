package models_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/expit-go/expit/models"
)

// The files were written by the first release, as were the objectives of its unbroken fits.
func TestReleasedCheckpointsResume(t *testing.T) {
	folder, fits := filepath.Join("testdata", "checkpoint1"), longFits()
	var objectives map[string]float64
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(folder, "objectives.json"))), &objectives))
	for name, want := range objectives {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "fit.checkpoint")
			must(0, os.WriteFile(path, must(os.ReadFile(filepath.Join(folder, strings.ReplaceAll(name, " ", "_")+".checkpoint"))), 0o600))
			m, err := fits[name].spec(models.Checkpoint{Path: path, Resume: true}, nil).Fit(t.Context(), longSet())
			if err != nil {
				t.Fatal(err)
			}
			r := m.Report()
			if !slices.Contains(r.Notes, "resumed from checkpoint "+path) {
				t.Errorf("notes %q", r.Notes)
			}
			near(t, "objective", r.Objective, want, 1e-5*want)
		})
	}
}
