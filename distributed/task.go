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
	if t.reading, err = r.Options.unpack(); err != nil || r.Operation == describeShard {
		return t, err
	}
	if err := json.Unmarshal(r.Encoding, &t.encoding); err != nil {
		return nil, err
	}
	if err := t.encoding.Validate(); err != nil || r.Operation == sampleRows {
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
	if t.Operation == sampleRows && len(t.drawnFrom(s)) == 0 {
		return tally{}, nil
	}
	err = s.use(ctx, t.reading, func(checksum string, whole *table.Table) (err error) {
		mine := part{Shard: s.Number, Checksum: checksum}
		switch {
		case t.Operation == sumRows:
			answer.Sums, err = t.sum(ctx, whole)
			return err
		case t.Operation == sampleRows:
			mine.Sample, err = t.sample(ctx, whole, t.drawnFrom(s))
		case whole != nil:
			mine.Stats, err = whole.FullStats(ctx)
		}
		answer.Parts = []part{mine}
		return err
	})
	return answer, err
}

func (t *task) sum(ctx context.Context, whole *table.Table) ([]float64, error) {
	src, err := t.encoding.Apply(ctx, whole, t.Labelled)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	runner := engine.NewRunner[float64](t.plan)
	if err := runner.Sum(ctx, src, t.Args...); err != nil {
		return nil, err
	}
	return runner.RawSums(), nil
}

// drawnFrom returns the rows of a shard that are in the sample.
func (t *task) drawnFrom(s shard) []int {
	lo, _ := slices.BinarySearch(t.drawn(), s.First)
	hi, _ := slices.BinarySearch(t.drawn(), s.First+s.Rows)
	mine := slices.Clone(t.drawn()[lo:hi])
	for i := range mine {
		mine[i] -= s.First
	}
	return mine
}

func (t *task) sample(ctx context.Context, whole *table.Table, drawn []int) (*rows.Block, error) {
	few, err := whole.Subset(drawn)
	if err != nil {
		return nil, err
	}
	sample := new(rows.Block)
	return sample, t.encoding.Each(ctx, few, t.Labelled, func(_ int, b *rows.Block, _ []encode.Flags) error {
		appendRows(sample, b)
		return nil
	})
}
