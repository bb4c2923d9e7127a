// Package bridge lets expit's own packages make a Model and look inside one,
// with no internal type in the public API.
package bridge

import (
	"github.com/expit-go/expit"
	"github.com/expit-go/expit/internal/fitted"
)

var (
	assemble    = fitted.Hooks.Assemble.(func(fitted.Parts, expit.Report) (*expit.Model, error))
	disassemble = fitted.Hooks.Disassemble.(func(*expit.Model) (fitted.Parts, expit.Report))
)

// Assemble borrows the parts. The report's coefficients and noise variance come
// from them, and an AIC, BIC or evidence that was left at zero is absent.
func Assemble(parts fitted.Parts, report expit.Report) (*expit.Model, error) {
	return assemble(parts, report)
}

// Disassemble returns what Assemble took, and what the parts point to must not
// be changed. An empty model has no Scores.
func Disassemble(m *expit.Model) (fitted.Parts, expit.Report) { return disassemble(m) }
