package export_test

import (
	"bytes"
	"fmt"
	"math"
	"testing"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/export"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

func TestLookupsAgreeWithOnnxruntime(t *testing.T) {
	rows := func(users int) *data.Dataset {
		const n = 900
		user, town, age, y := make([]string, n), make([]string, n), make([]float64, n), make([]float64, n)
		for i := range n {
			user[i], town[i], age[i], y[i] = fmt.Sprint("u", i%users), []string{"Oslo", "Rome", "", "Bern"}[i%4], math.Sin(float64(i)), float64(i%7%2)
		}
		return must(data.FromColumns([]data.Column{data.CategoryColumn("user", user), data.NumberColumn("age", age), data.CategoryColumn("town", town)}, y))
	}
	m := must(models.Logistic{
		F:         layers.Chain(layers.Embed(3), layers.Dropout(0.1), layers.Dense(4), layers.Tanh, layers.Output()),
		Optimizer: optimizers.Adam{Rate: 0.05, Batch: 100}, Stop: optimizers.Stop{Steps: 2},
	}.Fit(t.Context(), rows(300)))
	var file bytes.Buffer
	check(t, export.ONNX(&file, m))
	// Each category has one Equal, for an unseen level. Its indicators would take another.
	if lookups, equals := bytes.Count(file.Bytes(), []byte("GatherND")), bytes.Count(file.Bytes(), []byte("Equal")); lookups != 2 || equals != 2 {
		t.Errorf("the graph has %d lookups and %d comparisons", lookups, equals)
	}
	agree(t, []trial{{name: "embed", model: m, rows: rows(320)}})
}
