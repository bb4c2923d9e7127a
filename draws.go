package expit

import (
	"bufio"
	"io"
	"slices"
	"strconv"

	"github.com/expit-go/expit/internal/advice"
)

// Draws returns the posterior draws for each line of the coefficient table, in the order of Report.Coefficients.
// Each slice holds four chains of equal length, end to end. The model must have been fitted with Uncertainty:
// models.Posterior.
func (m *Model) Draws() ([][]float64, error) {
	e := m.parts().Estimates
	if e == nil || e.Sample == nil {
		return nil, advice.Errorf("expit: the model holds no draws; fit it with %s", advice.Setting("models.Posterior"))
	}
	return slices.Collect(slices.Chunk([]float64(slices.Clone(e.Sample.Draws)), len(e.Sample.Draws)/len(e.Values))), nil
}

// WriteDraws writes the posterior draws as CSV, with a line for each draw. The columns are "chain" and "draw",
// which count from 1, and then the terms. Where classes have their own coefficients, a column is named like
// age[setosa].
func (m *Model) WriteDraws(w io.Writer) error {
	draws, err := m.Draws()
	if err != nil {
		return err
	}
	e, out, line := m.parts().Estimates, bufio.NewWriter(w), []byte("chain,draw")
	for i := range draws {
		line = append(append(line, ','), csvCell(e.FullName(i))...)
	}
	length := len(draws[0]) / e.Sample.Chains
	for t := range draws[0] {
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
		line = strconv.AppendInt(append(strconv.AppendInt(line[:0], int64(t/length+1), 10), ','), int64(t%length+1), 10)
		for _, of := range draws {
			line = strconv.AppendFloat(append(line, ','), of[t], 'g', -1, 64)
		}
	}
	if _, err := out.Write(append(line, '\n')); err != nil {
		return err
	}
	return out.Flush()
}
