package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/expit-go/expit/data"
)

// Grouped keeps the rows of a group, such as a customer, in one of K folds, 5 by
// default. From the largest down, each group joins the fold with the fewest rows.
type Grouped struct {
	K int
	// Groups names the group of each row. Case and padding do not matter.
	// [data.Dataset.Strings] gives them from a column.
	Groups []string
}

// Split implements [Splitter].
func (s Grouped) Split(_ context.Context, ds *data.Dataset) (*Split, error) {
	k, err := foldCount(s.K, ds)
	if err != nil {
		return nil, err
	}
	if len(s.Groups) != ds.Rows() {
		return nil, lengthError("groups", len(s.Groups), ds.Rows())
	}
	var groups [][]int
	numbers := map[string]int{}
	for row, name := range s.Groups {
		if name = strings.ToLower(strings.TrimSpace(name)); name == "" {
			return nil, fmt.Errorf("eval: row %d has no group", row+1)
		}
		g, ok := numbers[name]
		if !ok {
			g, groups = len(groups), append(groups, nil)
			numbers[name] = g
		}
		groups[g] = append(groups[g], row)
	}
	if len(groups) < k {
		return nil, fmt.Errorf("eval: %d groups are too few for %d folds", len(groups), k)
	}
	slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })
	foldOf, sizes := make([]int32, ds.Rows()), make([]int, k)
	for _, rows := range groups {
		fold := slices.Index(sizes, slices.Min(sizes))
		sizes[fold] += len(rows)
		for _, row := range rows {
			foldOf[row] = int32(fold)
		}
	}
	return cutByFold(ds, k, foldOf)
}
