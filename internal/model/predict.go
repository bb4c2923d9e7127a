package model

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

// Options are expit.PredictOptions.
type Options struct {
	Level      float64
	LogDensity bool
	CostColumn string
}

// Predict scores every row.
func (m *Model) Predict(ctx context.Context, ds *data.Dataset, o Options) (*Batch, error) {
	j, err := m.newJob(ds, o)
	if err != nil {
		return nil, err
	}
	p := j.resize(new(Batch), 0, ds.Rows())
	err = j.each(ctx, math.MaxInt, func(first int, b *rows.Block, flags []encode.Flags) error {
		return j.fill(ctx, p, first, b, flags)
	})
	if err != nil {
		return nil, fmt.Errorf("expit: %w", err)
	}
	return p, nil
}

// PredictChunks scores a run of rows at a time.
func (m *Model) PredictChunks(ctx context.Context, ds *data.Dataset, o Options, visit func(*Batch) error) error {
	const chunkNumbers = 1 << 17
	j, err := m.newJob(ds, o)
	if err != nil {
		return err
	}
	var p Batch
	var visited error
	err = j.each(ctx, chunkNumbers/max(len(j.model.classes), 2)+1, func(first int, b *rows.Block, flags []encode.Flags) error {
		if err := j.fill(ctx, j.resize(&p, first, b.N), 0, b, flags); err != nil {
			return err
		}
		visited = visit(&p)
		return visited
	})
	if err != nil && visited == nil {
		return fmt.Errorf("expit: %w", err)
	}
	return visited
}

// A job is one pass of prediction over a data set.
type job struct {
	model *predictor
	table *table.Table
	// One of main and main32 is set. The others are nil unless asked for.
	main, intervals, density *routine[float64]
	predictive               *routine[float64]
	main32                   *routine[float32]
	level, critical, reach   float64
	offset, missCost         []float64 // columns of the data, if they are needed
}

// newMain returns a job that has only its main routine.
func (m *Model) newMain(inFloat32 bool) (j job, err error) {
	if j.model, err = m.compiled(); err != nil {
		return j, err
	}
	r := j.model
	if inFloat32 {
		j.main32, err = m.batch32.get(m, func(*Parts) (*routine[float32], error) { return newBatch[float32](r, mostMagnitude32) })
	} else {
		j.main, err = m.batch.get(m, func(*Parts) (*routine[float64], error) { return newBatch[float64](r, mostMagnitude) })
	}
	return j, err
}

func (m *Model) newJob(ds *data.Dataset, o Options) (*job, error) {
	j, err := m.newMain(m.Parts().Float32)
	if err != nil {
		return nil, err
	}
	j.table = (*table.Table)(ds)
	if ds == nil || j.table.Schema() == nil {
		return nil, errors.New("expit: there is no data set to predict")
	}
	if o.Level != 0 {
		if !(o.Level > 0 && o.Level < 1) {
			return nil, fmt.Errorf("expit: the level of an interval must lie between 0 and 1, such as 0.95, not %g", o.Level)
		}
		if j.intervals, err = m.intervals.get(m, newIntervals); err != nil {
			return nil, err
		}
		j.level, j.critical = o.Level, Student(m.parts.Freedom).Critical(o.Level)
		if f, d := m.parts.Family, m.parts.Draws; d != nil && d.CDF != nil {
			j.reach = Student(0).Critical(o.Level)
			j.predictive, err = m.predictive.get(m, newPredictive)
		} else if d == nil && f != nil && f.CDF != nil {
			j.reach = f.reach(o.Level)
			j.predictive, err = m.predictive.get(m, newPredictive)
		}
		if err != nil {
			return nil, err
		}
	}
	if o.LogDensity {
		if j.density, err = m.density.get(m, newDensity); err != nil {
			return nil, err
		}
	}
	if o.CostColumn != "" {
		if err := m.needProba(); err != nil {
			return nil, err
		}
		if len(j.model.classes) != 2 {
			return nil, advice.Errorf("expit: a cost column needs two classes, not %d; use %s", len(j.model.classes), advice.Setting("WithCosts"))
		}
		if j.missCost, err = wholeColumn(ds, o.CostColumn, "cost"); err != nil {
			return nil, err
		}
	}
	if s := j.table.Schema(); m.parts.Encoding.Exposure && !s.Exposure && s.OffsetName == m.parts.Encoding.OffsetName {
		return nil, fmt.Errorf("expit: column %q was read as an offset, but the model takes it as an exposure", s.OffsetName)
	}
	// A file that was read without the model's schema has the offset among its features.
	if name := m.parts.Encoding.OffsetName; j.model.offset && name != "" && slices.ContainsFunc(j.table.Schema().Columns, func(c table.Column) bool { return c.Name == name }) {
		j.offset, err = wholeColumn(ds, name, "offset")
		for i := 0; m.parts.Encoding.Exposure && err == nil && i < len(j.offset); i++ {
			if j.offset[i], err = table.LogExposure(j.offset[i]); err != nil {
				err = fmt.Errorf("%s: %w", j.table.Where(i), err)
			}
		}
	}
	return &j, err
}

func newDensity(p *Parts) (*routine[float64], error) {
	if p.LogDensity == nil {
		return nil, errors.New("the model has no density of x; that takes a generative model, with its own base rates")
	}
	var b ir.Builder
	return newRoutine[float64](p, &b, nil, b.Import(p.LogDensity, nil)...)
}

// wholeColumn returns a numeric column that may have no gaps.
func wholeColumn(ds *data.Dataset, name, role string) ([]float64, error) {
	values, err := ds.Numbers(name)
	if err != nil {
		return nil, fmt.Errorf("expit: the %s column: %w", role, err)
	}
	if i := firstBad(values, true); i >= 0 {
		return nil, fmt.Errorf("expit: %s: the %s in column %q is missing", (*table.Table)(ds).Where(i), role, name)
	}
	return values, nil
}

// each yields the encoded rows in blocks of at most the given number.
func (j *job) each(ctx context.Context, most int, visit func(first int, b *rows.Block, flags []encode.Flags) error) error {
	e := j.model.parts.Encoding
	return e.Each(ctx, j.table, false, func(first int, whole *rows.Block, flags []encode.Flags) error {
		b := *whole
		if j.model.offset && b.Offset == nil {
			if j.offset == nil {
				return errNeedsOffset(e, "read the data with the model's Schema, or use Dataset.WithOffset")
			}
			if b.Offset = j.offset[first:]; b.Pick != nil {
				b.Offset = make([]float64, slices.Max(b.Pick)+1)
				for i, stored := range b.Pick {
					b.Offset[stored] = j.offset[first+i]
				}
			}
		}
		if b.N <= most {
			return visit(first, &b, flags)
		}
		pick := make([]int32, most)
		for lo := 0; lo < b.N; lo += most {
			pick = pick[:min(most, b.N-lo)]
			for i := range pick {
				pick[i] = int32(b.Stored(lo + i))
			}
			var some []encode.Flags
			if flags != nil {
				some = flags[lo:][:len(pick)]
			}
			if err := visit(first+lo, b.View(pick), some); err != nil {
				return err
			}
		}
		return nil
	})
}

func errNeedsOffset(e *encode.Encoding, remedy string) error {
	if e.OffsetName == "" {
		return fmt.Errorf("the model was fitted with an offset and needs one for each row; %s", remedy)
	}
	if e.Exposure {
		return fmt.Errorf("the model needs each row's exposure, column %q, whose logarithm is the offset; %s", e.OffsetName, remedy)
	}
	return fmt.Errorf("the model needs each row's offset, column %q; %s", e.OffsetName, remedy)
}

// resize readies p for n rows from the first on.
func (j *job) resize(p *Batch, first, n int) *Batch {
	room := func(out [][]float64, sizes []int) [][]float64 {
		if sizes == nil {
			return nil
		}
		out = table.Resize(out, len(sizes))
		for i, size := range sizes {
			out[i] = table.Resize(out[i], n*size)
		}
		return out
	}
	*p = Batch{
		model: j.model, N: n, First: first,
		main: room(p.main, j.model.sizes()), Bounds: room(p.Bounds, j.boundSizes()), Density: room(p.Density, j.density.outputs()),
	}
	if j.missCost != nil {
		p.missCost = j.missCost[first:][:n]
	}
	return p
}

// fill predicts a block into the rows of p from at on.
func (j *job) fill(ctx context.Context, p *Batch, at int, b *rows.Block, flags []encode.Flags) error {
	p.setFlags(at, flags)
	to := func(outputs [][]float64) sink[float64] {
		return sink[float64]{outputs: outputs, at: at, finite: j.model.classes == nil}
	}
	bad, err := runMain(ctx, j, b, to(p.main))
	switch k := j.model.scores; {
	case j.intervals == nil || err != nil || bad < b.N:
	case j.model.parts.Draws != nil:
		err = j.boundByDraws(ctx, p, at, b)
	default:
		if bad, err = run(ctx, j.intervals, b, to(p.Bounds), j.critical); j.predictive != nil && err == nil && bad == b.N {
			err = j.observe(ctx, p, at, b, func(dst []float64, row int) []float64 {
				return append(append(dst, rowOf(p.Bounds[0], row, k)...), rowOf(p.Bounds[1], row, k)...)
			})
		}
	}
	if j.density != nil && err == nil && bad == b.N {
		bad, err = run(ctx, j.density, b, to(p.Density))
	}
	return j.blame(p.First+at, bad, b, err)
}

// blame makes one error of what run returned for a block that starts at the given row of the table.
func (j *job) blame(first, bad int, b *rows.Block, err error) error {
	if err == nil && bad < b.N {
		return fmt.Errorf("%s: %w", j.table.Where(first+bad), errNotANumber)
	}
	return err
}

func runMain[Out kernel.Float](ctx context.Context, j *job, b *rows.Block, to sink[Out]) (bad int, err error) {
	if j.main32 != nil {
		return run(ctx, j.main32, b, to)
	}
	return run(ctx, j.main, b, to)
}
