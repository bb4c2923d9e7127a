// Package parquet lets package data read Parquet files. Import it for that effect:
//
//	import _ "github.com/expit-go/expit/data/parquet"
//
// It stands apart so that a program that reads no Parquet does not link parquet-go.
//
// A file's types are believed. Integers, floats and decimals are numbers, times of day
// and durations are seconds, and dates and timestamps are dates. Arrow's dictionaries are
// categories, and so are strings unless they all spell dates or times. The unnamed index
// of a pandas data frame is left out. A field of a struct is named like address.city.
// Lists and maps must be left out with Options.Ignore or Options.Features.
package parquet
