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
	model              *predictor
	table              *table.Table
	intervals, density *routine // nil unless asked for
	critical           float64
	offset, missCost   []float64 // columns of the data, if they are needed
}

func (m *Model) newJob(ds *data.Dataset, o Options) (j *job, err error) {
	j = &job{table: (*table.Table)(ds)}
	if j.model, err = m.compiled(); err != nil {
		return nil, err
	}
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
		j.critical = Student(m.parts.Freedom).Critical(o.Level)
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
	// A file that was read without the model's schema has the offset among its features.
	if name := m.parts.Encoding.OffsetName; j.model.offset && name != "" && slices.ContainsFunc(j.table.Schema().Columns, func(c table.Column) bool { return c.Name == name }) {
		j.offset, err = wholeColumn(ds, name, "offset")
	}
	return j, err
}

func newDensity(p *Parts) (*routine, error) {
	if p.LogDensity == nil {
		return nil, errors.New("the model has no density of x; that takes a generative model, with its own base rates")
	}
	var b ir.Builder
	return newRoutine(p, &b, b.Import(p.LogDensity, nil)...)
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
	return fmt.Errorf("the model needs each row's offset, column %q; %s", e.OffsetName, remedy)
}

// resize readies p for n rows from the first on.
func (j *job) resize(p *Batch, first, n int) *Batch {
	room := func(out [][]float64, r *routine) [][]float64 {
		if r == nil {
			return nil
		}
		out = table.Resize(out, len(r.sizes))
		for i, size := range r.sizes {
			out[i] = table.Resize(out[i], n*size)
		}
		return out
	}
	*p = Batch{
		model: j.model, N: n, First: first,
		main: room(p.main, j.model.batch), Bounds: room(p.Bounds, j.intervals), Density: room(p.Density, j.density),
	}
	if j.missCost != nil {
		p.missCost = j.missCost[first:][:n]
	}
	return p
}

// fill predicts a block into the rows of p from at on.
func (j *job) fill(ctx context.Context, p *Batch, at int, b *rows.Block, flags []encode.Flags) error {
	p.setFlags(at, flags)
	run := func(r *routine, out [][]float64) error {
		if r == nil {
			return nil
		}
		if err := r.run(ctx, b, out, at, j.critical); err != nil {
			return err
		}
		for i, size := range r.sizes {
			if bad := firstBad(out[i][at*size:][:b.N*size], j.model.classes == nil); bad >= 0 {
				return fmt.Errorf("%s: %w", j.table.Where(p.First+at+bad/size), errNotANumber)
			}
		}
		return nil
	}
	if err := run(j.model.batch, p.main); err != nil {
		return err
	}
	if err := run(j.intervals, p.Bounds); err != nil {
		return err
	}
	return run(j.density, p.Density)
}

// A Batch is what expit.Prediction shows.
type Batch struct {
	model    *predictor
	N, First int
	main     [][]float64 // the outputs of predictor.batch
	Bounds   [][]float64 // of newIntervals
	Density  [][]float64
	Flags    []encode.Flags // nil or short where rows have none
	missCost []float64
}

func rowOf(values []float64, i, size int) []float64 {
	return values[i*size : (i+1)*size : (i+1)*size]
}

// Scores returns f(x;θ) for row i.
func (p *Batch) Scores(i int) []float64 { return rowOf(p.main[0], i, p.model.scores) }

// Proba is nil without probabilities.
func (p *Batch) Proba(i int) []float64 {
	if len(p.main) < 2 {
		return nil
	}
	return rowOf(p.main[1], i, len(p.model.classes))
}

// LogProba is nil without probabilities.
func (p *Batch) LogProba(i int) []float64 {
	switch p.model.parts.Link {
	case Own:
		return rowOf(p.main[2], i, len(p.model.classes))
	case Logit:
		// The likeliest class has what the others leave, and their logits say how far they lie below it.
		proba, scores := p.Proba(i), p.Scores(i)
		out := append(make([]float64, len(proba)-len(scores), len(proba)), scores...)
		best, others := argmax(out), 0.0
		for k := range out {
			if k != best {
				out[k], others = out[k]-out[best], others+proba[k]
			}
		}
		out[best] = 0
		for k := range out {
			out[k] += math.Log1p(-others)
		}
		return out
	}
	return nil
}

// Class is -1 for a regression.
func (p *Batch) Class(i int) int {
	costs := p.model.parts.Costs
	if p.missCost != nil {
		own := [4]float64{0, 1, 0, 0}
		copy(own[:], costs)
		own[2] = p.missCost[i]
		costs = own[:]
	}
	return p.model.decide(p.Scores(i), p.Proba(i), costs)
}

// Classes must not be changed.
func (p *Batch) Classes() []string { return p.model.classes }

// setFlags records the flags of the rows from at on.
func (p *Batch) setFlags(at int, flags []encode.Flags) {
	if flags != nil {
		p.Flags = slices.Grow(p.Flags, p.N-len(p.Flags))[:p.N]
		copy(p.Flags[at:], flags)
	}
}
