package distributed

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

// A task is a request made ready on a worker.
type task struct {
	request
	reading  data.Options
	encoding encode.Encoding
	plan     *engine.Plan
	drawn    func() []int // the rows of a sample, among those of all shards
}

func loadTask(ctx context.Context, path string) (*task, error) {
	r, err := load[request](ctx, path)
	if err != nil {
		return nil, err
	}
	t := &task{request: r, drawn: sync.OnceValue(func() []int { return rows.Spread(r.Shape.Rows, r.Draws, r.Seed) })}
	if t.reading, err = r.Options.unpack(); err != nil || r.Job == describeJob {
		return t, err
	}
	if err := json.Unmarshal(r.Encoding, &t.encoding); err != nil {
		return nil, err
	}
	if err := t.encoding.Validate(); err != nil || r.Job == sampleJob {
		return t, err
	}
	var program ir.Program
	if err := json.Unmarshal(r.Program, &program); err != nil {
		return nil, err
	}
	t.plan, err = engine.Compile(&program, r.Shape.Sparse)
	return t, err
}

// visit does the task on one shard.
func (t *task) visit(ctx context.Context, s shard) (answer tally, err error) {
	err = held.use(ctx, t.Set, s, t.reading, func(p *parsed) (err error) {
		mine := part{Shard: s.Number, Checksum: p.checksum}
		switch {
		case t.Job == sumJob:
			answer.Sums, err = t.sum(ctx, p)
			return err
		case t.Job == sampleJob:
			mine.Sample, err = t.sample(ctx, p.table, s)
		case p.table != nil:
			mine.Stats, err = p.table.FullStats(ctx)
		}
		answer.Parts = []part{mine}
		return err
	})
	return answer, err
}

func (t *task) sum(ctx context.Context, p *parsed) ([]float64, error) {
	src, err := p.encoded(ctx, t)
	if err != nil {
		return nil, err
	}
	runner := engine.NewRunner[float64](t.plan)
	if err := runner.Sum(ctx, src, t.Args...); err != nil {
		return nil, err
	}
	return runner.RawSums(), nil
}

func (t *task) sample(ctx context.Context, whole *table.Table, s shard) (*rows.Block, error) {
	lo, _ := slices.BinarySearch(t.drawn(), s.First)
	hi, _ := slices.BinarySearch(t.drawn(), s.First+s.Rows)
	mine := slices.Clone(t.drawn()[lo:hi])
	for i := range mine {
		mine[i] -= s.First
	}
	sample := new(rows.Block)
	if len(mine) == 0 {
		return sample, nil
	}
	few, err := whole.Subset(mine)
	if err != nil {
		return nil, err
	}
	return sample, t.encoding.Each(ctx, few, t.Labelled, func(_ int, b *rows.Block, _ []encode.Flags) error {
		appendRows(sample, b)
		return nil
	})
}
