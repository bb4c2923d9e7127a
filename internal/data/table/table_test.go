package table

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/expit-go/expit/internal/data/rows"
)

var (
	ctx = context.Background()
	nan = math.NaN()
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// mixed has a row number, a number with gaps, a category and a text. Its lines skip one in seven.
func mixed(n int) (*Schema, *Chunk) {
	rng := rand.New(rand.NewPCG(1, 2))
	s := &Schema{Width: 4, Named: true, Target: &Target{Name: "y"}, Columns: []Column{
		{Name: "id"}, {Name: "x"}, {Name: "c", Kind: Category, Levels: []string{"a", "b", "c"}}, {Name: "t", Kind: Text},
	}}
	c := &Chunk{Block: rows.Block{N: n, Stride: 4}, Text: make([][]string, 4)}
	for i := range n {
		x := rng.NormFloat64()
		if i%11 == 0 {
			x = nan
		}
		c.F64 = append(c.F64, float64(i), x, float64(rng.IntN(3)), 0)
		c.Text[3] = append(c.Text[3], strings.Repeat(fmt.Sprint("w", rng.IntN(9), " "), i%4))
		c.Y, c.W, c.Offset = append(c.Y, float64(2*i/n)), append(c.W, float64(rng.IntN(3))), append(c.Offset, rng.Float64())
		if i%7 == 0 {
			c.Places = append(c.Places, Place{Row: i, File: fmt.Sprint(2*i/n, ".csv"), Line: 2 + i + i/7})
		}
	}
	return s, c
}

func sparse(n int) (*Schema, *Chunk) {
	rng := rand.New(rand.NewPCG(3, 4))
	c := &Chunk{Block: rows.Block{N: n, Starts: []int{0}}}
	for i := range n {
		for _, j := range rng.Perm(20)[:rng.IntN(6)] {
			c.Index, c.Values = append(c.Index, int32(j)), append(c.Values, float64(i))
		}
		c.Starts, c.Y = append(c.Starts, len(c.Index)), append(c.Y, float64(i%2))
	}
	return &Schema{Width: 20, Sparse: true, Target: &Target{Name: "y"}}, c
}

func cached(t testing.TB, s *Schema, chunks ...*Chunk) *Table {
	cache := must(NewCache(t.TempDir()))
	for _, c := range chunks {
		if err := cache.Append(c); err != nil {
			t.Fatal(err)
		}
	}
	table := must(cache.Finish(s))
	t.Cleanup(func() { table.Close() })
	return table
}

// dump spells out every row.
func dump(t *Table) []string {
	var all []string
	err := t.Each(ctx, func(p Piece) error {
		if p.First != len(all) {
			return fmt.Errorf("a piece starts at %d after %d rows", p.First, len(all))
		}
		for r := range p.N {
			var c Chunk
			c.add(p.Chunk, p.Stored(r))
			all = append(all, fmt.Sprint(c.F64, c.Index, c.Values, c.Text, c.Y, c.W, c.Offset))
		}
		return nil
	})
	return must(all, err)
}

func TestViewsAgreeInMemoryAndOnDisk(t *testing.T) {
	const n = 9000
	rng := rand.New(rand.NewPCG(5, 6))
	random := func(n, below int) (v []int) {
		for range n {
			v = append(v, rng.IntN(below))
		}
		return v
	}
	for _, build := range []func(int) (*Schema, *Chunk){mixed, sparse} {
		s, c := build(n)
		memory, disk := must(New(s, c)), cached(t, s, c)
		all := dump(memory)
		for name, rows := range map[string][]int{
			"ascending": slices.Compact(slices.Sorted(slices.Values(random(n/2, n)))),
			"late":      {n - 2, n - 1}, "repeats": random(n, n), "none": {},
		} {
			a, b := must(memory.Subset(rows)), must(disk.Subset(rows))
			for r, row := range dump(b) {
				if row != all[rows[r]] {
					t.Fatalf("%s: row %d is %s, want %s", name, r, row, all[rows[r]])
				}
			}
			values := make([]float64, len(rows))
			for i := range values {
				values[i] = float64(i)
			}
			inner := random(len(rows)/2, max(len(rows), 1))
			change := func(v *Table) *Table {
				v = must(must(v.WithWeights(values)).WithOffset(values))
				return must(must(v.WithTarget(&Target{}, values)).Subset(inner))
			}
			a, b = change(a), change(b)
			got := dump(a)
			if !slices.Equal(got, dump(b)) || len(got) != len(inner) {
				t.Fatalf("%s: the views differ", name)
			}
			for r, i := range inner[:min(len(inner), 50)] {
				if want := fmt.Sprintf("[%d] [%[1]d] [%[1]d]", i); !strings.HasSuffix(got[r], want) {
					t.Fatalf("%s: row %d is %s, want it to end in %s", name, r, got[r], want)
				}
				want := fmt.Sprint("row ", rows[i]+1)
				if row := rows[i]; !s.Sparse {
					want = fmt.Sprint(2*(row/7*7)/n, ".csv line ", 2+row+row/7)
				}
				if a.Where(r) != want || b.Where(r) != want {
					t.Fatalf("%s: row %d is at %q and %q, want %q", name, r, a.Where(r), b.Where(r), want)
				}
			}
		}
	}
}

func TestStatsEqualPlainSums(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for trial := range 24 {
		n, width := 1+rng.IntN(5000), 1+rng.IntN(70)
		c := &Chunk{Block: rows.Block{N: n, Stride: width + trial%3}}
		for i := range n * c.Stride {
			v := float64(float32(rng.NormFloat64()))
			switch j := i % c.Stride; {
			case j >= width:
				v = math.Inf(1) // between rows, and never to be read
			case j%5 == 1 || j%5 == 2 && i/c.Stride != n-1:
				v = 7
			case j%5 == 3 && rng.IntN(500) == 0:
				v = nan
			}
			if trial%2 == 0 {
				c.F64 = append(c.F64, v)
			} else {
				c.F32 = append(c.F32, float32(v))
			}
		}
		for i := 0; trial%4 > 1 && i < n; i++ {
			c.W = append(c.W, float64(rng.IntN(3)))
		}
		table, rows := must(New(&Schema{Width: width}, c)), rng.Perm(n)
		if trial >= 12 {
			rows = rows[:n/2]
			table = must(table.Subset(rows))
		}
		for j, got := range must(table.Stats(ctx)).Columns {
			var want ColumnStats
			seen := map[float64]bool{}
			for _, i := range rows {
				if v, w := c.Cell(i, j), c.Weight(i); math.IsNaN(v) {
					want.Missing += w
				} else if w > 0 {
					want.Sum, want.Present, seen[v] = want.Sum+w*v, want.Present+w, true
				}
			}
			if got.Varies != (len(seen) > 1) || got.Missing != want.Missing || got.Present != want.Present || math.Abs(got.Sum-want.Sum) > 1e-9 {
				t.Fatalf("trial %d, column %d: got %+v, want %+v with %d values", trial, j, got, want, len(seen))
			}
		}
	}
}

func TestStatsDoNotDependOnCores(t *testing.T) {
	s, c := mixed(100000)
	for i := range c.W {
		c.W[i] = c.Offset[i]
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := must(must(New(s, c)).FullStats(ctx))
	runtime.GOMAXPROCS(5)
	if five := must(must(New(s, c)).FullStats(ctx)); !reflect.DeepEqual(one, five) {
		t.Error("the statistics differ between 1 and 5 cores")
	}
}

func TestBadCellsAreNamed(t *testing.T) {
	for want, spoil := range map[string]func(*Chunk){
		`1.csv line 5716, column "x": the value is infinite`: func(c *Chunk) { c.F64[4*5000+1], c.W[5000] = math.Inf(-1), 0 },
		"0.csv line 10: the weight is -1":                    func(c *Chunk) { c.W[7] = -1 },
		"0.csv line 10: the weight is missing":               func(c *Chunk) { c.W[7] = nan },
		"0.csv line 2: the offset is missing":                func(c *Chunk) { c.Offset[0] = nan },
		"0.csv line 3: the target is +Inf":                   func(c *Chunk) { c.Y[1] = math.Inf(1) },
	} {
		s, c := mixed(6000)
		spoil(c)
		_, err := New(s, c)
		wantError(t, err, want)
		cache := must(NewCache(t.TempDir()))
		must(0, cache.Append(c))
		_, err = cache.Finish(s)
		wantError(t, err, want)
	}
}

func TestSerials(t *testing.T) {
	for _, c := range []struct {
		name string
		cell func(i int) int
		want bool
	}{
		{"PassengerId", func(i int) int { return i + 1 }, true},
		{"PASSENGERID", func(i int) int { return i + 1 }, true},
		{"customerid", func(i int) int { return 1000 + i*37%101 }, true},
		{"row.names", func(i int) int { return i + 1 }, true},
		{"Unnamed: 0", func(i int) int { return i }, true},
		{"customer_id", func(i int) int { return 1000 + i*37%101 }, true},
		{"index", func(i int) int { return 49 - i }, true},
		{"index", func(i int) int { return 100 + i }, false},
		{"store_id", func(i int) int { return i % 5 }, false},
		{"store_id", func(i int) int { return 100_000 + i%10*1000 }, false},
		{"index", func(i int) int { return i - i%2 }, false},
		{"day", func(i int) int { return i + 1 }, false},
		{"paid", func(i int) int { return i + 1 }, false},
		{"ACID", func(i int) int { return i + 1 }, false},
	} {
		chunk := &Chunk{Block: rows.Block{N: 50, Stride: 2}}
		for i := range 50 {
			chunk.F64 = append(chunk.F64, float64(c.cell(i)), 0)
		}
		table := must(New(&Schema{Width: 2, Named: true, Columns: []Column{{Name: c.name}, {Name: "x"}}}, chunk))
		if got := table.Whole().Serials[0].Identifies(0); got != c.want {
			t.Errorf("%s from %d: identifier is %v", c.name, c.cell(0), got)
		}
	}
}
