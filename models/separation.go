package models

import "github.com/expit-go/expit/internal/fitting/discriminative"

// A SeparationError says that the likelihood has no maximum: some combination of terms predicts
// some rows perfectly, so its coefficients would grow for ever. Its field Terms lists them, the most
// important first, unless f has no named terms. Complete is set if all rows are predicted perfectly.
type SeparationError = discriminative.SeparationError
