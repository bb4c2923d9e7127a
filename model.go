package expit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/model"
)

// A Model is a fitted model of any kind. It is immutable, and any number of
// goroutines may use it at once. Models come from a Fit method or from Load.
type Model model.Model

func (m *Model) open() *model.Model { return (*model.Model)(m) }

func (m *Model) parts() *model.Parts { return m.open().Parts() }

func wrap(m *model.Model, err error) (*Model, error) { return (*Model)(m), err }

// Classes lists the classes in the order of scores and probabilities. Of two,
// the second is the positive one. A regression has none, and a mixture's are its components.
func (m *Model) Classes() []string { return slices.Clone(m.parts().ClassNames()) }

// NumScores is the size of f(x;θ): the number of classes, or 1 for a regression
// and for most models of two classes.
func (m *Model) NumScores() int { return m.parts().NumScores() }

// HasProbabilities is false for a regression, and for a classifier that gives only scores and labels.
func (m *Model) HasProbabilities() bool { return m.parts().HasProba() }

// Schema describes the columns that the model needs. As data.Options.Schema, it
// has a file read in the way that the training file was.
func (m *Model) Schema() *data.Schema {
	if m.open().Empty() {
		return &data.Schema{}
	}
	return (*data.Schema)(table.Seal(m.parts().Encoding.Schema()))
}

// A Param is a named piece of θ.
type Param struct {
	Name   string
	Shape  []int
	Values []float64 // row-major
}

// ParamNames lists the names that Param takes.
func (m *Model) ParamNames() []string {
	var names []string
	for _, p := range m.parts().Params {
		names = append(names, p.Name)
	}
	return names
}

// Param returns a copy of a parameter.
func (m *Model) Param(name string) (Param, error) {
	if m.open().Empty() {
		return Param{}, model.ErrEmpty
	}
	if !m.parts().Has(name) {
		return Param{}, fmt.Errorf("expit: the model has no parameter %q; it has %s", name, table.List(m.ParamNames()))
	}
	values, shape := m.parts().Piece(name)
	return Param{name, slices.Clone(shape), slices.Clone(values)}, nil
}

// Covariance returns the covariance matrix of θ, which holds the parameters end to end in the order of ParamNames.
// Under a prior it is the posterior covariance. The model must have been fitted with Uncertainty set.
func (m *Model) Covariance() ([][]float64, error) {
	p := m.parts()
	if p.Covariance == nil {
		return nil, errors.New("expit: the model holds no uncertainty about its parameters; its report's notes may say why")
	}
	matrix := make([][]float64, p.NumParameters())
	for i := range matrix {
		matrix[i] = make([]float64, len(matrix))
		for j, x := range p.Covariance[i*(i+1)/2:][:i+1] {
			matrix[i][j], matrix[j][i] = x, x
		}
	}
	return matrix, nil
}

// A Contribution is one term's part in a row's scores.
type Contribution struct {
	// Term is intercept, a column such as age, a product such as a*b, a word such as
	// message:free, or offset. A column's indicators are added up under its name.
	Term   string
	Scores []float64 // its share of each score
}

// Contributions splits a row's scores into shares that add up to them. The intercept comes
// first. A model of sparse rows leaves out the terms that add nothing.
//
// Where f is a weighted sum of terms, the shares are those terms; that of a standardised column
// is the share of its distance from its mean. For any other f, such as a network or an ensemble,
// they are Shapley values, estimated on fixed orders of the columns. The intercept is then the
// score of a row with each number at its training mean, and with no level and no word.
func (m *Model) Contributions(row Row) ([]Contribution, error) {
	var out []Contribution
	err := m.open().Contributions(row.row, func(term string, share []float64) { out = append(out, Contribution{term, share}) })
	return out, err
}

// WithCosts returns a model that decides by Bayes' rule: it labels a row with the
// class d of least expected cost, Σₐ p(a|x)·costs[a][d]. Rows of the matrix are
// actual classes and columns are decisions, both in the order of Classes.
// Probabilities stay as they are. The matrix replaces any earlier one and any
// class weights; nil goes back to the likeliest class.
func (m *Model) WithCosts(costs [][]float64) (*Model, error) { return wrap(m.open().WithCosts(costs)) }

// Costs returns a copy of the cost matrix, or nil if the model takes the likeliest class.
func (m *Model) Costs() [][]float64 {
	p := m.parts()
	return slices.Collect(slices.Chunk([]float64(slices.Clone(p.Costs)), max(len(p.ClassNames()), 1)))
}

// WithBaseRates returns a model for a population in which the classes occur at
// the given rates, in the order of Classes, and not at those of the training rows:
// p′(k|x) ∝ p(k|x)·rates[k]/old[k]. The rates must add up to 1. Scores stay as they are.
func (m *Model) WithBaseRates(rates []float64) (*Model, error) {
	return wrap(m.open().WithBaseRates(rates))
}

// WithFloat32 returns a model that computes a data set's scores and probabilities in float32, which is
// up to twice as fast and keeps about six digits, or with false in float64. A model starts with the precision
// that it was trained in. Single rows, intervals and densities are always computed in float64. The choice is saved with the model.
func (m *Model) WithFloat32(on bool) (*Model, error) { return wrap(m.open().WithFloat32(on)) }

// WithRefuseUnseen returns a model for which it is an error to predict for a
// category's level that training did not have. With false, as after a fit, such a
// row is scored and flagged [Unseen]. The choice is saved with the model.
func (m *Model) WithRefuseUnseen(refuse bool) (*Model, error) {
	return wrap(m.open().WithRefuseUnseen(refuse))
}
