// Package modeltest makes the parts of models by hand, for tests of what is done with a model.
package modeltest

import (
	"context"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/model"
)

// Must returns the value, and panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Normal returns n seeded draws from the standard normal law.
func Normal(n int, seed uint64) []float64 {
	rng, values := rand.New(rand.NewPCG(seed, 5)), make([]float64, n)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return values
}

// Numeric returns the encoding of unnamed numbers, for classes named 0, 1 and so on, or for a regression.
func Numeric(cols, classes int) *encode.Encoding {
	e := &encode.Encoding{Task: encode.Regress, Target: "y", Columns: cols}
	for k := range classes {
		e.Task, e.Classes = encode.Classify, append(e.Classes, strconv.Itoa(k))
	}
	return Must(e, e.Validate())
}

// Learn returns the encoding of a data set.
func Learn(t testing.TB, ds *data.Dataset, o encode.Options) *encode.Encoding {
	t.Helper()
	e, err := encode.Learn(context.Background(), (*table.Table)(ds), o)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// A Draft is a model in the making.
type Draft struct {
	ir.Builder
	Parts model.Parts
	X     ir.Value
}

// New starts a model with the link that suits the encoding, and equal base rates.
func New(e *encode.Encoding) *Draft {
	d := &Draft{Parts: model.Parts{Encoding: e, Link: model.Identity}}
	for range e.Classes {
		d.Parts.Link, d.Parts.BaseRates = model.Logit, append(d.Parts.BaseRates, 1/float64(len(e.Classes)))
	}
	d.X = d.Input(e.Width())
	return d
}

// Param adds a parameter with the given values.
func (d *Draft) Param(values ...float64) ir.Value {
	p := &d.Parts
	param := model.Param{Name: "p" + strconv.Itoa(len(p.Params)), Shape: []int{len(values)}, At: len(p.Theta), Size: len(values)}
	p.Params, p.Theta = append(p.Params, param), append(p.Theta, values...)
	return d.Arg(ir.Theta, param.At, param.Size)
}

// Random adds a parameter of seeded normal values.
func (d *Draft) Random(size int) ir.Value {
	return d.Param(Normal(size, uint64(len(d.Parts.Theta)))...)
}

// Dense is v·W + b, with random W and b.
func (d *Draft) Dense(v ir.Value, units int) ir.Value {
	return d.Add(d.Linear(v, d.Random(d.Size(v)*units)), d.Random(units))
}

// Build returns a program for the outputs.
func (d *Draft) Build(outputs ...ir.Value) *ir.Program { return Must(d.Program(outputs...)) }

// Finish returns the parts, with the given scores.
func (d *Draft) Finish(scores ir.Value) model.Parts {
	d.Parts.Scores = d.Build(d.PerRow(scores))
	return d.Parts
}

// Table returns seeded rows of every kind of column but text, with gaps in age
// and town, and the classes no and yes.
func Table(rows int, seed uint64) *data.Dataset {
	rng := rand.New(rand.NewPCG(seed, 7))
	age, member := Normal(rows, seed), make([]bool, rows)
	town, plan, labels := make([]string, rows), make([]string, rows), make([]string, rows)
	for i := range rows {
		town[i], plan[i] = []string{"Oslo", "São Paulo", "NA", ""}[rng.IntN(4)], []string{"7", "gold (v1.0)", "basic"}[rng.IntN(3)]
		member[i], labels[i] = rng.IntN(2) == 0, "no"
		if age[i]+rng.NormFloat64() > float64(len(plan[i]))/10 {
			labels[i] = "yes"
		}
		if age[i] = 40 + 10*age[i]; rng.IntN(6) == 0 {
			age[i] = math.NaN()
		}
	}
	return Must(Must(data.FromColumns([]data.Column{
		data.CategoryColumn("town", town), data.NumberColumn("age", age), data.CategoryColumn("plan", plan),
		data.BoolColumn("member", member), data.NumberColumn("balance", Normal(rows, seed+1)),
	}, nil)).WithLabels(labels))
}

// Assemble is model.Assemble for the public type.
func Assemble(parts model.Parts, report model.Report) (*expit.Model, error) {
	m, err := model.Assemble(parts, report)
	return (*expit.Model)(m), err
}
