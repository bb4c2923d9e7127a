// Package encode learns the step from a table's raw columns to a model's x, and applies it.
//
// The x of a row holds each input's values in turn, then the gap indicators, and then any bases:
//
//	number, date, boolean   the cell, or the training mean where it is missing
//	category                an indicator for each level, or for each but the first
//	text                    each word's count, or its tf-idf
//	basis                   the splines of a number, or the products of two columns' splines or indicators
//
// An input has a gap indicator if it had gaps in training. Tables and single rows
// go through the same writer, so both give the same bits.
package encode
