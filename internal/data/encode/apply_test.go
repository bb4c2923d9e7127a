package encode

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

func TestUnseenLevelsAndNewGaps(t *testing.T) {
	train, test := tab("c:c|x", "a|1", "b|2", "b|3", "b|6"), tab("c:c|x", "z|1", "A |", "|1")
	e := must(Learn(ctx, train, free))
	wantRows(t, applied(e, test, false), x{0, 0, 1}, x{1, 0, 3}, x{0, 0, 1})
	want(t, [3]Flags(flagsOf(e, test)), [3]Flags{Unseen, Imputed, Imputed})
	e = must(Learn(ctx, train, Options{Task: Unsupervised, DropFirst: true}))
	wantRows(t, applied(e, test, false), x{0.75, 1}, x{0, 3}, x{0.75, 1})
	e = must(Learn(ctx, tab("c:c", "a", "b", "b", ""), Options{Task: Unsupervised, DropFirst: true}))
	wantRows(t, applied(e, test, false), x{0.5, 0.25}, x{0, 0}, x{0, 1})
	e = must(Learn(ctx, train, Options{Task: Unsupervised, Unseen: Refuse}))
	_, err := e.Apply(ctx, test, false)
	wantError(t, err, `f.csv line 2: column "c": level "z" was not in the training rows`)
}

func TestColumnsAreMatched(t *testing.T) {
	e := must(Learn(ctx, tab("a|y|same|b", "1|0|5|2", "3|1|5|4"), Options{}))
	wantRows(t, applied(e, tab("B |extra:c|a", "7|z|8"), false), x{8, 7})
	_, err := e.Apply(ctx, tab("a|c", "1|2"), false)
	wantError(t, err, `lacks a column that the model needs: "b"`)

	headerless := func(lines ...string) *table.Table {
		s, c := parts(lines...)
		s.Named = false
		return must(table.New(s, c))
	}
	wantRows(t, applied(e, headerless("x1|x2|x3|x4", "8|0|5|7"), false), x{8, 7})
	wantRows(t, applied(e, headerless("x1|x2|x3", "8|5|7"), false), x{8, 7})
	wantRows(t, applied(e, headerless("x1|x2", "8|7"), false), x{8, 7})
	_, err = e.Apply(ctx, headerless("x1", "8"), false)
	wantError(t, err, "has 1 feature columns and the model was fitted to 3")
}

func TestKindsGuessedDifferently(t *testing.T) {
	e := must(Learn(ctx, tab("code:c|answer:c|when:c|n|on:b|day:d|t:t",
		"0742|yes|never|1|yes|1970-01-02|at 10", "12|no|1970-01-05|3|no|1970-01-04|ok", "?|maybe|never|2|no|1970-01-03|"), free))
	want(t, terms(e), "code=0742 code=12 code=? answer=maybe answer=no answer=yes when=1970-01-05 when=never n on day t:10 t:at t:ok")
	wantRows(t, applied(e, tab("code|answer:b|when:d|n:c|on|day:c|t", "12.0|yes|1970-01-05|NA|1|Jan 9, 1970|10", "|no|1970-01-06|4|0||"), false),
		x{0, 1, 0, 0, 0, 1, 1, 0, 2, 1, 8, 1, 0, 0}, x{0, 0, 1, 0, 1, 0, 0, 0, 4, 0, 2, 0, 0, 0})
	wantRows(t, applied(e, tab("code:t|answer:t|when:t|n:t|on:c|day|t:c", "0742|No|never|5|TRUE||OK ok"), false),
		x{1, 0, 0, 0, 1, 0, 0, 1, 5, 1, 2, 0, 0, 2})
	for message, lines := range map[string][]string{
		`line 2: column "n": "ten" is not a finite number`: {"code|answer|when|n:c|on|day|t", "|||ten|||"},
		`column "n": "2020-01-01" is not`:                  {"code|answer|when|n:d|on|day|t", "|||2020-01-01|||"},
		`column "on": "2" is not true`:                     {"code|answer|when|n|on|day|t", "||||2||"},
		`column "day": "20200101" is not a date`:           {"code|answer|when|n|on|day|t", "|||||20200101|"},
	} {
		_, err := e.Apply(ctx, tab(lines...), false)
		wantError(t, err, message)
	}
}

func TestLabelsAreChecked(t *testing.T) {
	e := must(Learn(ctx, tab("x|y:c", "1|<=50K", "2|>50K"), Options{}))
	regression := must(Learn(ctx, tab("x|y", "1|0.5", "2|0.7"), Options{Task: Regress}))
	for _, c := range []struct {
		e       *Encoding
		lines   []string
		message string
	}{
		{e, []string{"x|y:c", "1|>50K", "1|<=50K."}, `f.csv line 3: unknown label "<=50K."; the model's classes are "<=50K", ">50K"`},
		{e, []string{"x|y:c", "1|>50K", "1|"}, "f.csv line 3 has no label"},
		{e, []string{"x", "1"}, `must be in a column named "y"`},
		{regression, []string{"x|y", "1|"}, "f.csv line 2 has no label"},
		{regression, []string{"x|y:c", "1|2", "1|high"}, `line 3: target "y" is "high", but a regression needs a number`},
	} {
		s, chunk := parts(c.lines...)
		for _, test := range []*table.Table{tab(c.lines...), onDisk(t, s, chunk)} {
			_, err := c.e.Apply(ctx, test, true)
			wantError(t, err, c.message)
			want(t, len(applied(c.e, test, false)), chunk.N)
		}
	}
	wantRows(t, applied(e, tab("x|y:c|w", "1|>50K|2", "2||0", "3|other|0"), true), x{1, 1, 2}, x{2, 0, 0}, x{3, 0, 0})
	wantRows(t, applied(regression, tab("x|y:c", "1|2.5"), true), x{1, 2.5})
}

func libsvm(base, width int, index []int32, values ...float64) *table.Table {
	return must(table.New(&table.Schema{Width: width, Sparse: true, Numbered: true, Positional: true, Base: base},
		&table.Chunk{Block: rows.Block{N: 1, Starts: []int{0, len(index)}, Index: index, Values: values}}))
}

func TestLIBSVMNumberingComesFromTheModel(t *testing.T) {
	e := must(Learn(ctx, libsvm(0, 3, []int32{0, 2}, 1, 5), free))
	wantRows(t, applied(e, libsvm(1, 2, []int32{1}, 5), false), x{0, 0, 5})
	wantRows(t, applied(e, libsvm(0, 1, []int32{0}, 5), false), x{5, 0, 0})
	wider := libsvm(0, 9, []int32{1, 8}, 2, 3)
	wantRows(t, applied(e, wider, false), x{0, 2, 0})
	want(t, flagsOf(e, wider)[0], Unseen)
	_, err := must(Learn(ctx, libsvm(1, 3, []int32{2}, 5), free)).Apply(ctx, libsvm(0, 3, []int32{0}, 1), false)
	wantError(t, err, "index 0", "counted from 1")
}

func TestSparseAndDenseAgree(t *testing.T) {
	dense := must(table.New(&table.Schema{Width: 3}, &table.Chunk{Block: rows.Block{N: 3, Stride: 3, F32: []float32{0, 6, 1, 2, float32(nan), 0, 0, 0, 0}}}))
	sparse := must(table.New(&table.Schema{Width: 3, Sparse: true},
		&table.Chunk{Block: rows.Block{N: 3, Starts: []int{0, 2, 4, 4}, Index: []int32{2, 1, 0, 1}, Values: x{1, 6, 2, nan}}}))
	for _, train := range []*table.Table{dense, sparse} {
		for _, test := range []*table.Table{dense, sparse} {
			e := must(Learn(ctx, train, free))
			wantRows(t, applied(e, test, false), x{0, 6, 1, 0}, x{2, 3, 0, 1}, x{0, 0, 0, 0})
			want(t, must(e.Apply(ctx, test, false)).Shape().Sparse, train == sparse)
			e = must(Learn(ctx, must(train.WithNames([]string{"a", "b", "c"})), free))
			wantRows(t, applied(e, must(test.WithNames([]string{"c", "b", "a"})), false), x{1, 6, 0, 0}, x{0, 3, 2, 1}, x{0, 0, 0, 0})
		}
	}
}

func numeric(n, width int) (*table.Schema, *table.Chunk) {
	rng := rand.New(rand.NewPCG(1, 1))
	c := &table.Chunk{Block: rows.Block{N: n, Stride: width, F64: make(x, n*width), Y: make(x, n)}}
	for i := range c.F64 {
		c.F64[i], c.Y[i/width] = rng.Float64(), float64(i/width%2)
	}
	return &table.Schema{Width: width, Positional: true, Target: &table.Target{Name: "y"}}, c
}

func TestCompleteNumbersAreBorrowed(t *testing.T) {
	s, c := numeric(100, 4)
	all := must(table.New(s, c))
	for _, train := range []*table.Table{all, must(all.Subset([]int{5, 2, 2}))} {
		e := must(Learn(ctx, train, Options{}))
		if b := must(e.Apply(ctx, train, true)).(*rows.Block); !e.Plain() || &b.F64[0] != &c.F64[0] || &b.Y[0] != &c.Y[0] {
			t.Error("the rows were copied")
		}
	}
	s, c = parts("same|a|b|empty", "1|2|3|", "1|4|5|")
	train := must(table.New(s, c))
	b := must(must(Learn(ctx, train, free)).Apply(ctx, train, false)).(*rows.Block)
	want(t, &b.F64[0], &c.F64[1])
	wantRows(t, spread(nil, b), x{2, 3}, x{4, 5})
}

func TestStreamEqualsMemory(t *testing.T) {
	for _, build := range []func() (*table.Schema, *table.Chunk){
		func() (*table.Schema, *table.Chunk) { return parts(messy(9000, true)...) },
		func() (*table.Schema, *table.Chunk) { return parts(messy(9000, false)...) },
		func() (*table.Schema, *table.Chunk) { return numeric(70000, 2) },
	} {
		s, c := build()
		memory, disk := must(table.New(s, c)), onDisk(t, s, c)
		picks := rand.New(rand.NewPCG(2, 2)).Perm(c.N)[:c.N/2]
		for _, view := range [][]int{nil, picks, slices.Sorted(slices.Values(picks))} {
			a, b := memory, disk
			if view != nil {
				weights := make(x, len(view))
				for i := range weights {
					weights[i] = float64(i % 3)
				}
				a, b = must(must(a.Subset(view)).WithWeights(weights)), must(must(b.Subset(view)).WithWeights(weights))
			}
			o := Options{DropFirst: true}
			if view != nil && s.Columns == nil {
				o.Positive = "0"
			}
			e := must(Learn(ctx, a, o))
			reference := applied(e, a, true)
			wantRows(t, applied(must(Learn(ctx, b, o)), b, true), reference...)
			want(t, slices.Equal(flagsOf(e, a), flagsOf(e, b)), true)

			block, stream := must(e.Apply(ctx, a, true)), must(e.Apply(ctx, b, true))
			want(t, stream.Shape(), block.Shape())
			wantRows(t, spread(nil, must(stream.Sample(ctx, 100, 7))), spread(nil, must(block.Sample(ctx, 100, 7)))...)
			var shuffled [][]float64
			must(0, stream.Shuffled(ctx, 1, func(b *rows.Block) error { shuffled = spread(shuffled, b); return nil }))
			slices.SortFunc(shuffled, slices.Compare)
			slices.SortFunc(reference, slices.Compare)
			wantRows(t, shuffled, reference...)
		}
	}
}

func TestWideRowsComeInBoundedBlocks(t *testing.T) {
	lines := []string{"zip:c|y"}
	for i := range 20000 {
		lines = append(lines, fmt.Sprint(i%500, "|", i%3+1))
	}
	s, c := parts(lines...)
	train := onDisk(t, s, c)
	e, next := must(Learn(ctx, train, Options{Dense: true})), 0
	must(0, e.Each(ctx, train, true, func(first int, b *rows.Block, _ []Flags) error {
		if first != next || 8*len(b.F64) > blockBytes || b.F64[first%500] != 1 || b.Y[0] != float64(first%3) {
			t.Errorf("after %d rows, a block of %d values starts at row %d", next, len(b.F64), first)
		}
		next += b.N
		return nil
	}))
	want(t, next, 20000)
	if b := must(must(e.Apply(ctx, train, true)).Sample(ctx, 20000, 1)); 8*len(b.F64) > sampleBytes {
		t.Errorf("the sample has %d values", len(b.F64))
	}
}

// workers stands in for a cluster, and keeps what its shards encode.
type workers struct {
	shards  []*table.Table
	encoded [][]float64
}

func (w *workers) Close() error { return nil }

func (w *workers) Encoded(_ context.Context, encoding []byte, _ rows.Shape, labelled bool) (rows.Remote, error) {
	var e Encoding
	must(0, json.Unmarshal(encoding, &e))
	must(0, e.Validate())
	for _, shard := range w.shards {
		w.encoded = append(w.encoded, applied(&e, shard, labelled)...)
	}
	return nil, nil
}

func remote(shards ...*table.Table) (*table.Table, *workers, error) {
	merged := new(table.Stats)
	for _, shard := range shards {
		var sent table.Stats
		var wire bytes.Buffer
		err := errors.Join(gob.NewEncoder(&wire).Encode(must(shard.FullStats(ctx))), gob.NewDecoder(&wire).Decode(&sent))
		if merged, err = table.Merge(merged, must(&sent, err)); err != nil {
			return nil, nil, err
		}
	}
	w := &workers{shards: shards}
	return table.NewRemote(merged, w), w, nil
}

func TestShardsEqualTheWhole(t *testing.T) {
	check := func(o Options, whole *table.Table, shards ...*table.Table) {
		t.Helper()
		far, w, err := remote(shards...)
		e, reference := must(Learn(ctx, must(far, err), o)), must(Learn(ctx, whole, o))
		want(t, fmt.Sprint(terms(e), e.Classes, e.ClassWeights), fmt.Sprint(terms(reference), reference.Classes, reference.ClassWeights))
		must(e.Apply(ctx, far, true))
		wantRows(t, w.encoded, applied(reference, whole, true)...)
	}
	lines := messy(300, true)
	var shards []*table.Table
	for part := range slices.Chunk(lines[1:], 70) {
		shards = append(shards, tab(append(lines[:1:1], part...)...))
	}
	check(Options{DropFirst: true}, tab(lines...), shards...)
	check(Options{}, tab("c:c|x|y:c", "|1|1", "|1|2", "a|2|1", "b|2|z"), tab("c|x|y", "|1|1", "|1|2"), tab("x|c:c|y:c", "2|a|1", "2|b|z"))
	check(Options{}, tab("x|y", "1|3", "2|5", "3|5"), tab("x|y", "1|3", "2|5"), tab("x|y", "3|5"))
	check(free, must(table.New(&table.Schema{Width: 4, Sparse: true, Numbered: true},
		&table.Chunk{Block: rows.Block{N: 2, Starts: []int{0, 2, 4}, Index: []int32{1, 3, 0, 1}, Values: x{4, 1, 2, nan}}})),
		libsvm(1, 3, []int32{0, 2}, 4, 1), libsvm(0, 2, []int32{0, 1}, 2, nan))
	_, _, err := remote(tab("c", "1"), tab("c:c", "a"))
	wantError(t, err, `column "c" was read as number in one shard and as category in another`)
}

func BenchmarkLearnAndApply(b *testing.B) {
	for _, size := range [][2]int{{569, 30}, {1000000, 100}} {
		s, c := numeric(size[0], size[1])
		all := must(table.New(s, c))
		fit := func(t *table.Table) { must(must(Learn(ctx, t, Options{})).Apply(ctx, t, true)) }
		fold := slices.Sorted(slices.Values(rand.Perm(c.N)[:c.N*4/5]))
		for name, job := range map[string]func(){
			"new":      func() { must(table.New(s, c)) },
			"whole":    func() { fit(all) },
			"fold":     func() { fit(must(all.Subset(fold))) },
			"weighted": func() { fit(must(all.WithWeights(c.F64[:c.N]))) },
		} {
			b.Run(fmt.Sprint(name, size), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					job()
				}
			})
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	s, c := numeric(500000, 50)
	c.F64[7] = nan
	for name, train := range map[string]*table.Table{"gap": must(table.New(s, c)), "mixed": tab(messy(200000, false)...), "text": tab(messy(200000, true)...)} {
		e := must(Learn(ctx, train, Options{}))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(e.Apply(ctx, train, true))
			}
		})
	}
}

func BenchmarkStream(b *testing.B) {
	s, c := numeric(500000, 100)
	disk := onDisk(b, s, c)
	source := must(must(Learn(ctx, disk, Options{})).Apply(ctx, disk, true))
	read := func(b *rows.Block) error { // about the work of a loss and gradient
		team.Run(team.Func(func(_, task int) {
			for i := task * 64; i < min(task*64+64, b.N); i++ {
				row := b.F64[b.Stored(i)*100:][:100]
				kernel.Dot(row, row)
				kernel.Dot(row, row)
			}
		}), (b.N+63)/64, team.Size())
		return nil
	}
	block := &rows.Block{N: c.N, Cols: 100, Stride: 100, F64: c.F64}
	for name, pass := range map[string]func() error{
		"memory":   func() error { return block.Each(ctx, read) },
		"ordered":  func() error { return source.Each(ctx, read) },
		"shuffled": func() error { return source.Shuffled(ctx, 1, read) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(8 * len(c.F64)))
			for b.Loop() {
				must(0, pass())
			}
		})
	}
}
