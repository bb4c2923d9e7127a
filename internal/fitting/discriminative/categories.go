package discriminative

import (
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/model"
)

// A category is the indicators of one column, by their places in x.
type category struct {
	model.Category
	baseline int   // −1 if it has no indicator
	levels   []int // the others, and the indicator of a missing cell
}

func categoriesOf(e *encode.Encoding) (all []category) {
	for k, in := range e.Inputs {
		if in.Kind != table.Category {
			continue
		}
		c := category{Category: model.Category{Column: in.Name, Baseline: in.Levels[0]}, baseline: -1}
		for j := e.Start(k); j < e.Start(k+1); j++ {
			c.levels = append(c.levels, j)
		}
		if in.Shares == nil {
			c.baseline, c.levels = c.levels[0], c.levels[1:]
		}
		if j, ok := e.Gap(k); ok {
			c.levels = append(c.levels, j)
		}
		all = append(all, c)
	}
	return all
}
