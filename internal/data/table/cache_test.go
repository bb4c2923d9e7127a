package table

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/expit-go/expit/internal/data/rows"
)

// sorted is on disk in many small pages. Its cell is the row's number, and its label changes halfway.
func sorted(t *testing.T, pages, n int) *Table {
	chunks := make([]*Chunk, pages)
	for k := range chunks {
		c := &Chunk{Block: rows.Block{N: n, Stride: 1}}
		for i := range n {
			c.F64, c.Y = append(c.F64, float64(k*n+i)), append(c.Y, float64(2*k/pages))
		}
		chunks[k] = c
	}
	return cached(t, &Schema{Width: 1, Target: &Target{}}, chunks...)
}

func TestShuffledMixesASortedFile(t *testing.T) {
	table := sorted(t, 1000, 20)
	shuffle := func(seed uint64) (order []int) {
		must(0, table.Shuffled(ctx, seed, func(p Piece) error {
			for r := range p.N {
				order = append(order, int(p.F64[p.Stored(r)]))
			}
			return nil
		}))
		return order
	}
	order := shuffle(1)
	if !slices.Equal(order, shuffle(1)) || slices.Equal(order, shuffle(2)) {
		t.Error("the order does not follow the seed")
	}
	for batch := range slices.Chunk(order, 200) {
		late := 0
		for _, row := range batch {
			late += row / 10000
		}
		if late < 65 || late > 135 { // five standard deviations of a fair draw
			t.Errorf("a batch of 200 has %d rows of the second class", late)
		}
	}
	slices.Sort(order)
	if len(slices.Compact(order)) != table.Rows() || len(order) != table.Rows() {
		t.Error("rows are lost or repeated")
	}
}

func TestReorderAcrossManyWindows(t *testing.T) {
	table := sorted(t, 300, 100)
	rows := rand.New(rand.NewPCG(1, 1)).Perm(table.Rows())
	rows = append(rows, rows[:5000]...)
	f := must(must(table.Subset(rows)).reorder(ctx, 2))
	defer f.close()
	var got []int
	must(0, (&Table{schema: table.schema, n: f.rows, disk: f}).Each(ctx, func(p Piece) error {
		for _, v := range p.F64 {
			got = append(got, int(v))
		}
		return nil
	}))
	if !slices.Equal(got, rows) {
		t.Error("the rows are not in the subset's order")
	}
}

func TestPassesMayRunAtOnce(t *testing.T) {
	view := must(sorted(t, 100, 10).Subset(rand.New(rand.NewPCG(1, 1)).Perm(1000)))
	var passes [4][]string
	var all sync.WaitGroup
	for k := range passes {
		all.Go(func() { passes[k] = dump(view) })
	}
	all.Wait()
	for _, pass := range passes {
		if len(pass) != 1000 || !slices.Equal(pass, passes[0]) {
			t.Error("the passes differ")
		}
	}
}

func TestCacheTakesTheBaseOff(t *testing.T) {
	table := cached(t, &Schema{Width: 3, Sparse: true, Numbered: true, Base: 1},
		&Chunk{Block: rows.Block{N: 2, Starts: []int{1, 2, 3}, Index: []int32{9, 3, 1}, Values: []float64{9, 5, 6}}})
	for _, view := range []*Table{table, must(table.Subset([]int{0, 1, 1}))} {
		if c := must(view.Sample(ctx, view.Rows(), 0)); c.Cell(0, 2) != 5 || c.Cell(1, 0) != 6 {
			t.Errorf("got %+v", c)
		}
	}
}

func skip(Piece) error { return nil }

func TestDamagedCacheIsNamed(t *testing.T) {
	table := sorted(t, 40, 10)
	f := table.disk
	must(0, f.Truncate(f.size-1))
	wantError(t, table.Each(ctx, skip), f.Name(), "corrupt in rows 391 to 400")
	must(f.WriteAt([]byte{1}, f.pages[20].at))
	wantError(t, table.Each(ctx, skip), f.Name(), "corrupt in rows 201 to 210")
}

func TestFailedWriteNamesTheFolder(t *testing.T) {
	dir := t.TempDir()
	cache := must(NewCache(dir))
	defer cache.Discard()
	cache.file.Close()
	_, c := mixed(10)
	wantError(t, cache.Append(c), dir, "free some space")
}

func TestCacheIsRemoved(t *testing.T) {
	dir := t.TempDir()
	cache := must(NewCache(dir))
	s, c := mixed(100)
	must(0, cache.Append(c))
	table := must(cache.Finish(s))
	cache.Discard()
	if runtime.GOOS != "windows" && len(must(os.ReadDir(dir))) != 0 {
		t.Error("the cache has a name, and would outlive a killed process")
	}
	first, second := must(table.Subset([]int{2, 1})), must(table.Subset([]int{3, 1}))
	must(0, errors.Join(first.Each(ctx, skip), first.Close(), second.Each(ctx, skip), table.Each(ctx, skip)))
	must(0, errors.Join(table.Close(), table.Close()))
	wantError(t, table.Each(ctx, skip), "closed")
	wantError(t, second.Each(ctx, skip), "closed")
	if len(must(os.ReadDir(dir))) != 0 {
		t.Error("a cache is left")
	}
}

func TestPassStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pieces := 0
	err := sorted(t, 100, 10).Each(ctx, func(Piece) error { cancel(); pieces++; return nil })
	if !errors.Is(err, context.Canceled) || pieces != 1 {
		t.Errorf("got %v after %d pieces", err, pieces)
	}
}
