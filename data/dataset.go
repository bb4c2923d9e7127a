package data

import "github.com/expit-go/expit/internal/table"

// A Dataset is an immutable set of rows.
type Dataset table.Table
