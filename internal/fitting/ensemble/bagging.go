package ensemble

import (
	"cmp"
	"context"
	"math/rand/v2"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/strata"
)

// Bagging is that of package models.
type Bagging struct {
	Member  expit.Fitter
	Members int
	Seed    uint64
}

// Fit fits the members and joins them.
func (g Bagging) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	count := cmp.Or(g.Members, 25)
	e, err := newEnsemble(ctx, "bagging", g.Member, count, ds)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(g.Seed, 0xba66))
	for range count {
		resample, err := strata.Resample(e.ds, random)
		if err == nil {
			_, err = e.fit(resample)
		}
		if err != nil {
			return nil, err
		}
	}
	parts, err := evenAverage(e.members).parts()
	if err != nil {
		return nil, err
	}
	return e.assemble(parts, "all members were fitted")
}
