package table

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/expit-go/expit/internal/data/rows"
)

const (
	// orderedPages is a window small enough to be still in the processor's cache when it is used.
	orderedPages = 16
	// mixedPages is the number of places in the file from which a shuffled window draws.
	mixedPages = 128
)

// An order deals a table's pages into windows. With a generator, the rows of each are shuffled.
type order func([]span) ([][]span, *rand.Rand)

func inOrder(spans []span) ([][]span, *rand.Rand) {
	return slices.Collect(slices.Chunk(spans, orderedPages)), nil
}

// stream yields the rows of a table on disk. One window is read while the other is used.
func (t *Table) stream(ctx context.Context, deal order, visit func(Piece) error) error {
	t, err := t.ascending(ctx)
	if err != nil || t.n == 0 {
		return err
	}
	plans, rng := deal(t.spans())
	now, next := t.newWindow(), t.newWindow()
	defer now.release()
	defer next.release()
	now.plan(plans[0])
	for k := range plans {
		if err := ctx.Err(); err != nil {
			return err
		}
		p, err := now.finish()
		if err != nil {
			return err
		}
		if k+1 < len(plans) {
			next.plan(plans[k+1])
			next.readAhead()
		}
		if pick := now.pick; rng != nil {
			rng.Shuffle(len(pick), func(i, j int) { pick[i], pick[j] = pick[j], pick[i] })
			p = Piece{Chunk: p.View(pick)}
		}
		if err := visit(p); err != nil {
			return err
		}
		now, next = next, now
	}
	return nil
}

// Shuffled yields the rows in an order that depends on the seed alone. On disk, the pages are
// cut into equal stretches, and each piece mixes the rows of one random page from every stretch.
func (t *Table) Shuffled(ctx context.Context, seed uint64, visit func(Piece) error) error {
	if t.memory != nil {
		return t.Each(ctx, func(p Piece) error {
			return p.Shuffled(ctx, seed, func(b *rows.Block) error { return visit(Piece{Chunk: p.View(b.Pick)}) })
		})
	}
	return t.stream(ctx, func(spans []span) ([][]span, *rand.Rand) {
		rng := rand.New(rand.NewPCG(seed, 0))
		plans := make([][]span, (len(spans)+mixedPages-1)/mixedPages)
		for stretch := range slices.Chunk(spans, len(plans)) {
			for k, window := range rng.Perm(len(plans))[:len(stretch)] {
				plans[window] = append(plans[window], stretch[k])
			}
		}
		return plans, rng
	}, visit)
}

// Sample copies into memory the n rows, at most Rows, that rows.Spread draws.
func (t *Table) Sample(ctx context.Context, n int, seed uint64) (*Chunk, error) {
	drawn, c := rows.Spread(t.n, n, seed), new(Chunk)
	if !t.schema.Sparse {
		c.F64 = make([]float64, 0, n*t.schema.Width)
	}
	err := t.Each(ctx, func(p Piece) error {
		for ; len(drawn) > 0 && drawn[0] < p.First+p.N; drawn = drawn[1:] {
			c.add(p.Chunk, p.Stored(drawn[0]-p.First))
			for _, texts := range c.Text {
				if texts != nil { // let go of the page that the text is cut from
					texts[c.N-1] = strings.Clone(texts[c.N-1])
				}
			}
		}
		return nil
	})
	return c, err
}
