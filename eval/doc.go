// Package eval measures models and chooses between them. It takes any
// [expit.Fitter], and links no Gorgonia.
//
// [Measure] gives every metric of a model on a data set. [CrossValidate] does so on
// held-out folds, and [Compare], [GridSearch], [ValidationCurve] and
// [LearningCurve] build on it.
//
// The metrics are also functions of plain slices, defined as in scikit-learn.
// Classes are numbered from 0, and of two, class 1 is the positive one. A row of
// weight k counts as k copies, and nil weights are all 1.
//
// A figure that a model does not have, such as an SVM's log loss, is NaN.
package eval
