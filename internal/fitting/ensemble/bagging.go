package ensemble

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/strata"
	"github.com/expit-go/expit/internal/model"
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
	w, err := ds.Weights()
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(g.Seed, 0xba66))
	var b ir.Builder
	var outputs []ir.Value
	var parts model.Parts
	for i := range count {
		resample, err := e.ds.WithWeights(strata.Reweigh(w, ds.Rows(), random))
		if err != nil {
			return nil, err
		}
		if _, err := e.fit(resample); err != nil {
			return nil, err
		}
		member, err := frozen(e.members[i], true)
		if err != nil {
			return nil, err
		}
		if parts.Link = member.Link; member.HasProba() {
			parts.Link, outputs = model.Logit, append(outputs, finiteLogProba(&b, member, -1e300))
		} else {
			outputs = append(outputs, member.ImportScores(&b))
		}
		parts.Costs, parts.BaseRates = addShare(parts.Costs, member.Costs, count), addShare(parts.BaseRates, member.BaseRates, count)
		if parts.NoMean = member.NoMean; !member.HasProba() {
			parts.ScoreNames = member.ScoreNames
		}
		parts.NoiseVariance += member.NoiseVariance / float64(count)
	}
	parts.Family = jointFamily(e.members)
	scores := meanOf(&b, outputs)
	if parts.Link == model.Logit {
		scores = oneScoreForTwo(&b, logMeanExp(&b, outputs))
	}
	return e.model(&b, scores, parts, "all members were fitted")
}

// jointFamily returns the members' likelihood, if they have one. Each of its parameters is their median, since some may be next to infinite.
func jointFamily(members []model.Parts) *model.Family {
	if members[0].Family == nil {
		return nil
	}
	joint, values := *members[0].Family, make([]float64, len(members))
	joint.Own = slices.Clone(joint.Own)
	for j := range joint.Own {
		for i, m := range members {
			values[i] = m.Family.Own[j]
		}
		slices.Sort(values)
		joint.Own[j] = values[len(values)/2]
	}
	return &joint
}

// addShare adds values/count to a mean.
func addShare(mean, values []float64, count int) []float64 {
	for i, v := range values {
		if i == len(mean) {
			mean = append(mean, 0)
		}
		mean[i] += v / float64(count)
	}
	return mean
}

func meanOf(b *ir.Builder, values []ir.Value) ir.Value {
	sum := values[0]
	for _, v := range values[1:] {
		sum = b.Add(sum, v)
	}
	return b.Mul(sum, b.Const(1/float64(len(values))))
}

// logMeanExp stays exact where every exp would underflow.
func logMeanExp(b *ir.Builder, values []ir.Value) ir.Value {
	top := values[0]
	for _, v := range values[1:] {
		top = b.Zip(ir.Max, top, v)
	}
	ratios := make([]ir.Value, len(values))
	for i, v := range values {
		ratios[i] = b.Map(ir.Exp, b.Sub(v, top))
	}
	return b.Add(top, b.Map(ir.Log, meanOf(b, ratios)))
}
