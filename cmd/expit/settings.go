package main

import (
	"regexp"
	"strings"

	"github.com/expit-go/expit/internal/advice"
)

// irregularFlags has the settings whose flag does not follow from their name.
var irregularFlags = map[advice.Setting]string{
	"Header":             "--header or --no-header",
	"WithHeader":         "--header",
	"WithCosts":          "--costs",
	"models.Regression":  "--model regression",
	"models.Logistic":    "--model logistic",
	"models.NaiveBayes":  "--model nb",
	"models.AutoPrior":   "--prior auto",
	"models.Firth":       "--prior firth",
	"layers.Standardize": "--standardize",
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
