// Package parquet lets package data read Parquet files. Import it for that effect:
//
//	import _ "github.com/expit-go/expit/data/parquet"
//
// It stands apart so that a program that reads no Parquet does not link parquet-go.
//
// Integers, floats and decimals are numbers, a time of day is a number of seconds,
// dates and timestamps are dates, and strings are read as the cells of a CSV file
// are. A field of a struct is named like address.city. Lists and maps must be left
// out with Options.Ignore or Options.Features.
package parquet
