package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/model"
)

// irregularFlags has the settings whose flag does not follow from their name.
var irregularFlags = map[advice.Setting]string{
	"Header":             "--header or --no-header",
	"WithHeader":         "--header",
	"WithCosts":          "--costs",
	"Unsmoothed":         "--smoothing 0",
	"models.Regression":  "--model regression",
	"models.Logistic":    "--model logistic",
	"models.NaiveBayes":  "--model nb",
	"models.AutoPrior":   "--prior auto",
	"models.Posterior":   "--posterior",
	"models.Firth":       "--prior firth",
	"layers.Standardize": "--standardize",
	"layers.Groups":      "--groups",
	"Loss":               "--family",
	"losses.Binomial":    "--family binomial",
	"losses.L2(1)":       "--prior l2:1",
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// flagFor gives the flag for a setting of the library: --max-memory for MaxMemory.
func flagFor(s advice.Setting) string {
	if flag, ok := irregularFlags[s]; ok {
		return flag
	}
	return "--" + strings.ToLower(wordStart.ReplaceAllString(string(s), "$1-$2"))
}

// inFlags words an error for a user of the command.
func inFlags(err error) string { return advice.Word(err, flagFor) }

// notesOf returns a model's notes, with flags for the settings that they name.
func notesOf(m *expit.Model) []string {
	_, report := (*model.Model)(m).Disassemble()
	for _, note := range report.Advice {
		report.Notes[slices.Index(report.Notes, note.String())] = note.Word(flagFor)
	}
	return report.Notes
}
