// Package expit holds the fitted model: it predicts, scores single rows, and is
// saved and loaded. Models are fitted by package models.
//
// A service that only scores imports this package alone, and links neither
// Gorgonia nor gonum. A saved model holds its schema, its encoding and its f as
// data, so it takes raw values and needs none of the code that fitted it.
package expit
