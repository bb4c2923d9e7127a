// Package search looks for the best value of a positive setting, such as a prior's strength.
package search

import "slices"

// A Widening search tries a grid, and goes on past either edge for as long as that wins.
type Widening struct {
	// Step is the ratio of neighbouring values beyond the grid.
	Step float64
	// Lowest and Highest limit those values.
	Lowest, Highest float64
	// Patience is how many values in a row may fail to win before a direction is given up.
	Patience int
}

// Run calls try with each value of the grid in turn, and then with those beyond it, the lower ones
// first. Try reports whether its value is the best so far. Run returns the best value, and whether a limit cut it short.
func (w Widening) Run(grid []float64, try func(value float64) (best bool, err error)) (winner float64, cutShort bool, _ error) {
	var tried []float64
	winner = grid[0]
	for queue := slices.Clone(grid); ; queue = queue[1:] {
		if len(queue) == 0 {
			slices.Sort(tried)
			at, lower, higher := slices.Index(tried, winner), tried[0]/w.Step, tried[len(tried)-1]*w.Step
			down, up := at < w.Patience, len(tried)-1-at < w.Patience
			const slack = 1.01 // for rounding
			switch {
			case down && lower*slack >= w.Lowest:
				queue = append(queue, lower)
			case up && higher <= w.Highest*slack:
				queue = append(queue, higher)
			default:
				return winner, at == 0 || at == len(tried)-1, nil
			}
		}
		best, err := try(queue[0])
		if err != nil {
			return 0, false, err
		}
		tried = append(tried, queue[0])
		if best {
			winner = queue[0]
		}
	}
}
