package table

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"sync"
	"weak"
)

// A reordered is a second cache, which holds a subset's rows in the subset's order.
// Reading them from the first would cost a page for each row in every pass.
type reordered struct {
	mu   sync.Mutex
	file *file
}

func (r *reordered) close() error {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	f := r.file
	if r.file = nil; f == nil {
		return nil
	}
	return f.close()
}

// ascending returns the same rows as a table whose pick is nil or ascends.
func (t *Table) ascending(ctx context.Context) (*Table, error) {
	r := t.reordered
	if r == nil {
		return t, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file == nil {
		f, err := t.reorder(ctx, mixedPages)
		if err != nil {
			return nil, err
		}
		r.file = f
		t.disk.mu.Lock()
		t.disk.copies = append(t.disk.copies, weak.Make(f))
		t.disk.mu.Unlock()
	}
	v := *t
	v.disk, v.pick, v.reordered = r.file, nil, nil
	return &v, nil
}

// A bucket is a run of the subset's rows that fits in a window.
type bucket struct {
	spans []span    // of the cache that the rows were dealt into
	rows  [][]int32 // the subset's numbers for those rows, in the order written
}

// reorder permutes in two passes, with windows of the given number of pages:
// it deals the rows into buckets, then puts each bucket in order.
func (t *Table) reorder(ctx context.Context, pages int) (*file, error) {
	size := max(pages*min(pageBytes/t.RowBytes(), pageRows), 1)
	dealt, err := NewCache(t.disk.dir)
	if err != nil {
		return nil, err
	}
	defer dealt.Discard()
	buckets, err := t.deal(ctx, dealt, pages, size)
	if err != nil {
		return nil, err
	}
	out, err := NewCache(t.disk.dir)
	if err != nil {
		return nil, err
	}
	defer out.Discard()
	w := (&Table{schema: t.schema, disk: dealt.file}).newWindow()
	var c Chunk
	for k, b := range buckets {
		w.plan(b.spans)
		p, err := w.finish()
		if err != nil {
			return nil, err
		}
		place := make([]int32, p.N)
		for i, row := range slices.Concat(b.rows...) {
			place[int(row)-k*size] = int32(i)
		}
		for run := range slices.Chunk(place, 4*pageRows) {
			c.reset()
			for _, i := range run {
				c.add(p.Chunk, int(i))
			}
			if err := cmp.Or(ctx.Err(), out.Append(&c)); err != nil {
				return nil, err
			}
		}
	}
	f := out.file
	out.file = nil
	return f, nil
}

func (t *Table) deal(ctx context.Context, dealt *Cache, pages, size int) ([]bucket, error) {
	stored := &Table{schema: t.schema, disk: t.disk}
	plans := slices.Collect(slices.Chunk(stored.spans(), pages))
	wanted := make([][]int32, len(plans))
	for row, i := range t.pick {
		k := sort.Search(len(plans), func(k int) bool { return plans[k][0].lo > int(i) }) - 1
		wanted[k] = append(wanted[k], int32(row))
	}
	w := stored.newWindow()
	defer w.release()
	buckets := make([]bucket, (t.n+size-1)/size)
	var c Chunk
	for k, rows := range wanted {
		if rows == nil {
			continue
		}
		w.plan(plans[k])
		p, err := w.finish()
		if err != nil {
			return nil, err
		}
		for len(rows) > 0 {
			number, from := int(rows[0])/size, len(dealt.file.pages)
			for c.reset(); c.N < min(len(rows), 4*pageRows) && int(rows[c.N])/size == number; {
				c.add(p.Chunk, int(t.pick[rows[c.N]])-p.First)
			}
			if err := cmp.Or(ctx.Err(), dealt.Append(&c)); err != nil {
				return nil, err
			}
			b := &buckets[number]
			b.rows, rows = append(b.rows, rows[:c.N]), rows[c.N:]
			for k, p := range dealt.file.pages[from:] {
				b.spans = append(b.spans, span{from + k, p.first, p.first + p.rows})
			}
		}
	}
	return buckets, nil
}
