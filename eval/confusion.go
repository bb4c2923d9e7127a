package eval

import (
	"fmt"

	"github.com/expit-go/expit/internal/data/table"
)

// A Confusion holds, at [a][d], the weight of the rows of class a that were decided as d.
type Confusion [][]float64

func newConfusion(classes int) Confusion {
	c, cells := make(Confusion, classes), make([]float64, classes*classes)
	for a := range c {
		c[a] = cells[a*classes : (a+1)*classes : (a+1)*classes]
	}
	return c
}

// ConfusionMatrix counts the decisions for the rows of each class.
func ConfusionMatrix(y, decided []int, w []float64, classes int) (Confusion, error) {
	if classes < 1 || classes > table.MaxClasses {
		return nil, fmt.Errorf("eval: a confusion matrix needs from 1 to %d classes, not %d", table.MaxClasses, classes)
	}
	if len(decided) != len(y) {
		return nil, lengthError("decisions", len(decided), len(y))
	}
	if _, err := totalWeight(w, len(y)); err != nil {
		return nil, err
	}
	c := newConfusion(classes)
	for i, a := range y {
		d := decided[i]
		if uint(a) >= uint(classes) {
			return nil, classError(i, a, classes)
		}
		if uint(d) >= uint(classes) {
			return nil, classError(i, d, classes)
		}
		c[a][d] += weightAt(w, i)
	}
	return c, nil
}

// ErrorRate is the share of rows that were decided wrongly.
func ErrorRate(y, decided []int, w []float64) (float64, error) {
	if len(decided) != len(y) {
		return 0, lengthError("decisions", len(decided), len(y))
	}
	total, err := totalWeight(w, len(y))
	if err != nil {
		return 0, err
	}
	wrong := 0.0
	for i, a := range y {
		if decided[i] != a {
			wrong += weightAt(w, i)
		}
	}
	return wrong / total, nil
}

// Precision is the share of the rows decided as a class that belong to it. It is NaN if there are none.
func (c Confusion) Precision(class int) float64 {
	hits, _, decided := c.margins(class)
	return hits / decided
}

// Recall is the share of a class's rows that were decided as it. It is NaN if there are none.
func (c Confusion) Recall(class int) float64 {
	hits, actual, _ := c.margins(class)
	return hits / actual
}

// F1 is the harmonic mean of a class's precision and recall.
func (c Confusion) F1(class int) float64 {
	hits, actual, decided := c.margins(class)
	return 2 * hits / (actual + decided)
}

func (c Confusion) margins(class int) (hits, actual, decided float64) {
	if class < 0 || class >= len(c) {
		return 0, 0, 0
	}
	for k := range c {
		actual, decided = actual+c[class][k], decided+c[k][class]
	}
	return c[class][class], actual, decided
}
