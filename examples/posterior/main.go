// Posterior sets maximum likelihood, MAP and the exact posterior side by side, on ten points whose classes are nearly separated.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func main() {
	if _, err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// Ten students: the hours that each studied, and whether they passed.
var (
	hours  = []float64{0.5, 1, 1.5, 2, 2.6, 2.4, 3, 3.5, 4, 4.5}
	passed = []float64{0, 0, 0, 0, 0, 1, 1, 1, 1, 1}
)

// run returns the slope of each fit.
func run(w io.Writer) (slopes []expit.Coefficient, err error) {
	ds, err := data.FromColumns([]data.Column{data.NumberColumn("hours", hours)}, passed)
	if err != nil {
		return nil, err
	}
	const student = 7 // who studied for 3.5 hours
	fmt.Fprintf(w, "%-10s %-26s %s\n", "", "slope, with 95% interval", "chance of passing after 3.5 hours")
	for _, c := range []struct {
		name string
		spec models.Logistic
	}{
		{"ML", models.Logistic{Uncertainty: models.StandardErrors}},
		{"MAP", models.Logistic{Prior: losses.L2(0.1), Uncertainty: models.StandardErrors}},
		{"posterior", models.Logistic{Prior: losses.L2(0.1), Uncertainty: models.Posterior}},
	} {
		m, err := c.spec.Fit(context.Background(), ds)
		if err != nil {
			return nil, err
		}
		pred, err := m.PredictContext(context.Background(), ds, expit.PredictOptions{Level: 0.95})
		if err != nil {
			return nil, err
		}
		chance, err := pred.Interval(student)
		if err != nil {
			return nil, err
		}
		slope := m.Report().Coefficients[1]
		fmt.Fprintf(w, "%-10s %5.2f  (%5.2f to %5.2f)    %.3f  (%.3f to %.3f)\n",
			c.name, slope.Estimate, slope.Lower, slope.Upper, pred.Proba(student)[1], chance.Lower, chance.Upper)
		slopes = append(slopes, slope)
	}
	fmt.Fprintln(w, "\nThe first two intervals are symmetric, and so allow that studying does harm. The posterior is skewed, and rules that out.")
	return slopes, nil
}
