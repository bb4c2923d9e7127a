// Package models turns a specification and a data set into a fitted model.
//
// Specifications are plain structs, and all have the same Fit. The zero value
// works, except that [Bagging], [Boosting] and [Calibrated] need a Member to wrap.
//
// [Logistic] and [Regression] model p(y|x) with any f(x;θ). [SVM] and
// [Perceptron] fit the decision directly. [NaiveBayes], [LDA], [QDA] and
// [Mixture] model the rows themselves.
//
// A fit that stops short of its tolerance returns the model so far together with
// an [optimizers.NotConvergedError], and a cancelled one may do so with the
// context's error. A fit with no finite optimum returns a [SeparationError].
package models
