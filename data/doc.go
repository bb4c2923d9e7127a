// Package data holds the data sets that models are fitted to and predict from.
//
// A [Dataset] comes from a file, or from slices that it borrows: [FromDense],
// [FromRows], [FromCSR], [FromMatrix] and [FromColumns]. It keeps cells as they
// were given. Imputing and the coding of categories and text are learned inside
// each fit, from that fit's rows alone, and are stored in the model.
//
// NaN is a missing cell. An infinite value is an error.
package data
