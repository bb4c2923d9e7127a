package encode

import (
	"fmt"
	"slices"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

// orderClasses puts the classes in the given order, or in that of their numbers.
// One that the order lacks is left out, so that Apply names its first row.
func (e *Encoding) orderClasses(order []string) error {
	if order == nil && !allNumbers(e.Classes) {
		return advice.Errorf("the labels of target %q are words, so their order is not known; list %s from the lowest in %s", e.Target, table.List(e.Classes), advice.Setting("Order"))
	} else if order == nil {
		return nil
	}
	index := newClassIndex(e.Classes)
	var classes, absent []string
	var weights []float64
	for _, label := range order {
		switch c, ok := index.byKey[classKey(label, index.exactCase)]; {
		case !ok:
			absent = append(absent, label)
		case slices.Contains(classes, e.Classes[c]):
			return advice.Errorf("%s lists %q twice", advice.Setting("Order"), label)
		default:
			classes, weights = append(classes, e.Classes[c]), append(weights, e.ClassWeights[c])
		}
	}
	if len(classes) < 2 {
		return advice.Errorf("%s lists %s, but the labels of target %q are %s", advice.Setting("Order"), table.List(order), e.Target, table.List(e.Classes))
	}
	if e.Classes, e.ClassWeights = classes, weights; absent != nil {
		e.note(fmt.Sprintf("no row has the label %s, so the model has no such class", table.List(absent)))
	}
	return nil
}
