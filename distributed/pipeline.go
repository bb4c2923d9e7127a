package distributed

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"syscall"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

func init() {
	beam.RegisterType(reflect.TypeFor[shard]())
	beam.RegisterType(reflect.TypeFor[tally]())
	beam.RegisterCoder(reflect.TypeFor[tally](), packTally, unpackTally)
	register.DoFn2x2[context.Context, shard, tally, error](&visitFn{})
	register.Combiner1[tally](&mergeFn{})
	register.DoFn2x1[context.Context, tally, error](&answerFn{})
}

// Beam finds a coder by its function's name, which a generic one does not have.
func packTally(t tally) ([]byte, error)   { return pack(t) }
func unpackTally(b []byte) (tally, error) { return unpack[tally](b) }

// newPipeline is one pass: deal the shards out, visit each, merge, and write the answer.
func newPipeline(shards []shard, question, answer string) *beam.Pipeline {
	p, s := beam.NewPipelineWithRoot()
	dealt := beam.Reshuffle(s, beam.CreateList(s, shards))
	tallies := beam.ParDo(s, &visitFn{Request: question}, dealt)
	beam.ParDo0(s, &answerFn{Path: answer}, beam.Combine(s, &mergeFn{Request: question}, tallies))
	return p
}

type visitFn struct {
	Request string
	task    *task
}

func (f *visitFn) Setup(ctx context.Context) (err error) {
	exitWithLoader()
	if started, ok := ctx.Value(workerStartKey{}).(func()); ok {
		started()
	}
	f.task, err = loadTask(ctx, f.Request)
	return err
}

func (f *visitFn) ProcessElement(ctx context.Context, s shard) (tally, error) {
	t, err := withRetries(ctx, func() (tally, error) { return f.task.visit(ctx, s) })
	if err == nil {
		t.Shards = 1
		return t, nil
	}
	err = fmt.Errorf("shard %s: %w", s.Path, err)
	// The runner may try another machine: for the storage, for a worker that was stopped, or for its own full disk.
	if isTransient(err) || ctx.Err() != nil || errors.Is(err, syscall.ENOSPC) {
		return tally{}, err
	}
	return tally{Shards: 1, Failure: err.Error(), Failed: s.Number}, nil
}

type mergeFn struct {
	Request string
	task    *task
}

func (f *mergeFn) Setup(ctx context.Context) (err error) {
	f.task, err = loadTask(ctx, f.Request)
	return err
}

func (f *mergeFn) MergeAccumulators(a, b tally) tally {
	a.Shards, a.Parts = a.Shards+b.Shards, append(a.Parts, b.Parts...)
	if b.Failure != "" && (a.Failure == "" || b.Failed < a.Failed) {
		a.Failure, a.Failed = b.Failure, b.Failed
	}
	if a.Sums == nil {
		a.Sums = b.Sums
	} else if b.Sums != nil {
		f.task.plan.Merge(a.Sums, b.Sums)
	}
	return a
}

type answerFn struct{ Path string }

func (f *answerFn) ProcessElement(ctx context.Context, t tally) error { return store(ctx, f.Path, t) }
