package models

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/strata"
)

// holdOut splits a random share of the rows off. By class, it takes that share of
// each, and keeps at least one row of it.
func holdOut(ctx context.Context, ds *data.Dataset, byClass bool, share float64, seed uint64) (kept, held *data.Dataset, err error) {
	var groups *strata.Strata
	if byClass {
		groups, err = strata.ByClass(ctx, ds)
	} else {
		groups, err = strata.Whole(ds)
	}
	if err != nil {
		return nil, nil, err
	}
	groups.Shuffle(rand.New(rand.NewPCG(seed, 0xca11)))
	keptRows, heldRows := groups.Cut(1 - share)
	if len(heldRows) == 0 {
		return nil, nil, fmt.Errorf("%d rows are too few to hold out a share of %v; raise HoldOut", ds.Rows(), share)
	}
	if kept, err = ds.Subset(keptRows); err == nil {
		held, err = ds.Subset(heldRows)
	}
	return kept, held, err
}
