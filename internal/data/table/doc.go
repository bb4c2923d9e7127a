// Package table holds raw tables: cells as they were read, before any encoding.
//
// A reader hands over a table in memory by filling one [Chunk] and calling [New].
// For a table larger than memory it calls [NewCache], then [Cache.Append] for each
// chunk in the order of the rows, then [Cache.Finish].
//
// The text of a single cell means the same in a file and in a request to a
// model, so both go through [IsMissing], [ParseBool] and [ParseDate].
package table
