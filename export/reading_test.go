package export_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func TestMissingCodesAndFewColumnsOfManyAgreeWithOnnxruntime(t *testing.T) {
	coded, sparse := "age,town,y\n", ""
	for i := range 40 {
		coded += fmt.Sprintf("%d,%s,%d\n", []int{20 + i, 60 - i, -999}[i%3], []string{"Oslo", "Rome", "Refused", "Oslo", "-999"}[i%5], i%2)
		sparse += fmt.Sprintf("%d %d:1 %d:%d\n", i%2, 1+i%3, 69_990+i%4, i)
	}
	read := func(text string, o data.Options) *data.Dataset { return must(data.Read(strings.NewReader(text), o)) }
	spec := models.Logistic{Prior: losses.L2(1)}
	codedModel := must(spec.Fit(t.Context(), read(coded, data.Options{Target: "y", Missing: []string{"-999", "refused"}})))

	wide := read(sparse, data.Options{})
	var used []data.Column
	for _, name := range strings.Fields("x1 x2 x3 x69990 x69991 x69992 x69993") {
		used = append(used, data.NumberColumn(name, must(wide.Numbers(name))))
	}
	agree(t, []trial{
		{name: "codes", model: codedModel, rows: read(coded, data.Options{Target: "y"})},
		{name: "wide", model: must(spec.Fit(t.Context(), wide)), rows: must(data.FromColumns(used, nil))},
	})
}
