package encode

import (
	"maps"
	"slices"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

// putFirst moves the named level of each category to its front.
func (e *Encoding) putFirst(baselines map[string]string) error {
	const setting = advice.Setting("Baseline")
	for _, column := range slices.Sorted(maps.Keys(baselines)) {
		k := slices.IndexFunc(e.Inputs, func(in Input) bool { return in.Name == column && in.Kind == table.Category })
		if k < 0 {
			return advice.Errorf("%s names %q, which is not a category in use; a column of numbers must be listed in %s", setting, column, advice.Setting("Categorical"))
		}
		in := &e.Inputs[k]
		at := slices.IndexFunc(in.Levels, func(level string) bool { return keyOf(level, in.ExactCase) == keyOf(baselines[column], in.ExactCase) })
		if at < 0 {
			return advice.Errorf("%s names level %q of %q, whose levels are %s", setting, baselines[column], column, table.List(in.Levels))
		}
		in.Levels = slices.Concat(in.Levels[at:at+1], in.Levels[:at], in.Levels[at+1:])
		if in.Shares != nil {
			in.Shares = slices.Concat(in.Shares[at:at+1], in.Shares[:at], in.Shares[at+1:])
		}
	}
	return nil
}
