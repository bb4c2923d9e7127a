package parse

import (
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/expit-go/expit/internal/data/table"
)

// A batch is a worker's room for the rows of one part.
type batch struct {
	plan     *plan
	chunk    table.Chunk
	kept     *table.Chunk // chunk, or labelled if rows were dropped
	labelled table.Chunk
	lanes    []lane  // one for each column of the plan
	fields   []*lane // one for each column of the sheet
	unused   lane

	at    spot // of the row being read
	next  int  // the line on which a row needs no place of its own
	empty count

	// mark is the decimal mark of the fast path. It is noMark until a cell of this
	// part has shown it, so that the tallies hold the evidence.
	mark        byte
	pointLikely bool

	sparse sparseSeen

	buffer   textBuffer
	splitter splitter
	numbers  []float64
	texts    []string
	scratch  [32 + 1 + padding]byte
}

// A lane takes one column's cells.
type lane struct {
	fast   bool // plain numbers need nothing but to be stored
	run    int  // how many numeric features stand side by side from this one on, short of the line's last cell
	stride int
	cells  []float64 // row i is at i*stride
	*column
	texts     []string
	seen      *tally
	gaps      int // missing cells, counted apart so that they need no tally
	levels    dictionary
	spellings map[float64]string
	recent    [2]float64 // targets that are in spellings
}

// begin makes the batch ready for a part of sheet number order.
func (b *batch) begin(s *sheet, order int) {
	p := b.plan
	if b.lanes == nil {
		b.lanes = make([]lane, len(p.columns))
	}
	for k := range b.lanes {
		l, c := &b.lanes[k], p.columns[k]
		l.column, l.seen, l.spellings, l.run, l.gaps = c, nil, nil, 0, 0
		l.fast = c.Kind == table.Number && c.role != unused
		l.levels.reset()
		if c.role == target && l.fast && !c.spelled.Load() {
			l.spellings, l.recent = map[float64]string{}, [2]float64{math.NaN(), math.NaN()}
		}
	}
	b.fields = b.fields[:0]
	for _, k := range s.uses[:len(s.uses)-len(s.constants)] {
		if k == absent {
			b.fields = append(b.fields, &b.unused)
		} else {
			b.fields = append(b.fields, &b.lanes[k])
		}
	}
	for j := len(b.fields) - 2; j >= 0; j-- {
		if l, next := b.fields[j], b.fields[j+1]; l.fast && l.role == feature {
			if l.run = 1; next.run > 0 && next.slot == l.slot+1 {
				l.run += next.run
			}
		}
	}
	b.at, b.next, b.empty, b.sparse = spot{file: s.in.name, order: order}, -1, count{}, sparseSeen{}
	b.chunk.N, b.chunk.Places = 0, b.chunk.Places[:0]
	b.mark, b.pointLikely = noMark, s.pointLikely || p.markKnown
	if p.style.markChosen {
		b.mark = p.mark()
	}
}

// reserve makes room for n dense rows.
func (b *batch) reserve(n int) {
	c, width := &b.chunk, b.plan.width
	if c.F64, c.Stride = table.Resize(c.F64, n*width), width; c.F64 == nil {
		c.F64 = []float64{}
	}
	for k := range b.lanes {
		switch l := &b.lanes[k]; l.role {
		case unused:
		case feature:
			l.cells, l.stride = c.F64[l.slot:], width
			if l.Kind == table.Text {
				l.texts = table.Resize(l.texts, n)
			}
		default:
			l.cells, l.stride = table.Resize(l.cells, n), 1
		}
	}
}

// markBeside is the fast path's mark in a line that is not yet split.
func (b *batch) markBeside(sep byte) byte {
	if b.mark == sep {
		return noMark
	}
	return b.mark
}

// endRow accepts the row that has just been set.
func (b *batch) endRow() {
	if b.at.line != b.next {
		b.chunk.Places = append(b.chunk.Places, table.Place{Row: b.chunk.N, File: b.at.file, Line: b.at.line, Record: b.at.record})
	}
	b.next = b.at.line + 1
	b.chunk.N++
}

func (b *batch) skipEmpty(in *input) {
	if !in.skips(b.at.line) {
		b.empty.merge(count{1, b.at})
	}
}

// set stores a cell. The text is not kept.
func (b *batch) set(l *lane, row int, padded string) {
	if l.column == nil || l.role == unused {
		return
	}
	v, text := math.NaN(), strings.TrimSpace(padded)
	switch {
	case l.Kind == table.Text:
		v, l.texts[row] = 0, strings.Clone(text)
	case text == "" || l.codes != nil && l.codes.Has(text):
		l.gaps++
	case l.Kind == table.Category:
		v = float64(l.levels.add(text, b.at.line))
	default:
		v = b.value(l, text)
		if len(padded) > len(text) && l.Kind == table.Number {
			l.tally().padding.add(padded, text, &b.at, b.plan.style.comma)
		}
		if l.spellings != nil {
			l.spell(v, text)
		}
	}
	l.cells[row*l.stride] = v
}

func (b *batch) value(l *lane, text string) float64 {
	if n := len(text); l.Kind == table.Number && n < len(b.scratch)-padding {
		b.scratch[copy(b.scratch[:], text)] = '\n'
		if v, end := decimal(unsafe.String(&b.scratch[0], len(b.scratch)), 0, b.mark); end == n {
			return v
		}
	}
	c, v := l.style(b.plan).classifyAs(l.Kind, text)
	if c == missing {
		l.gaps++
		return v
	}
	if l.Kind == table.Boolean && l.fixed && c.kind() == table.Number && (v == 0 || v == 1) {
		return v
	}
	l.tally().add(c, v, 1, &b.at, text)
	if comma := b.plan.style.comma; l.Kind == table.Number && (comma && c == commaOnly || !comma && (c == pointOnly || c == eitherPoint && b.pointLikely)) {
		b.mark = b.plan.mark()
	}
	if c.kind() != l.Kind {
		return math.NaN()
	}
	return v
}

func (l *lane) tally() *tally {
	if l.seen == nil {
		l.seen = new(tally)
	}
	return l.seen
}

// spell keeps the text of a numeric label, if it is the first with its value.
func (l *lane) spell(v float64, text string) {
	if v == l.recent[0] || v == l.recent[1] || v != v || len(l.spellings) > table.MaxSpellings {
		return
	}
	l.recent = [2]float64{v, l.recent[0]}
	if _, ok := l.spellings[v]; !ok {
		l.spellings[v] = strings.Clone(text)
	}
}

// finish completes the rows that were read from a sheet, and points the chunk at them.
func (b *batch) finish(s *sheet) {
	c := &b.chunk
	for j, text := range s.constants {
		for i, k := 0, s.uses[len(b.fields)+j]; k != absent && i < c.N; i++ {
			b.set(&b.lanes[k], i, text)
		}
	}
	if codes := b.plan.codes.Numbers; codes != nil {
		clearCodes(c.Values, 1, len(c.Values), codes)
		for k := range b.lanes {
			if l := &b.lanes[k]; l.fast {
				l.gaps += clearCodes(l.cells, l.stride, c.N, codes)
			}
		}
	}
	c.Cols = c.Stride
	if c.Starts == nil {
		c.F64 = c.F64[:c.N*c.Stride]
	}
	for k := range b.lanes {
		switch l := &b.lanes[k]; {
		case l.role > feature:
			*l.vector(&c.Block) = l.cells[:c.N]
		case l.role == feature && l.Kind == table.Text:
			if c.Text == nil {
				c.Text = make([][]string, c.Stride)
			}
			c.Text[l.slot] = l.texts[:c.N]
		}
	}
	if c.Targets != nil {
		b.markTargets()
	}
}

// clearCodes makes NaN of the n cells, stride apart, that are codes, and counts them.
func clearCodes(cells []float64, stride, n int, codes []float64) (cleared int) {
	for i := range n {
		if slices.Contains(codes, cells[i*stride]) {
			cells[i*stride] = math.NaN()
			cleared++
		}
	}
	return cleared
}

// commit adds what the batch saw to the plan, and turns its codes into the
// plan's. Batches commit one at a time and in order.
func (b *batch) commit() error {
	b.plan.rows += b.chunk.N
	b.plan.empty.merge(b.empty)
	b.plan.sparse.merge(b.sparse)
	for k := range b.lanes {
		l := &b.lanes[k]
		if l.seen != nil {
			if l.total == nil {
				l.total = new(tally)
			}
			l.total.merge(l.seen)
		}
		l.missing += l.gaps
		l.addSpellings(l.spellings)
		if l.fast && l.role <= target {
			l.extremes.add(l.cells, l.stride, b.plan.sampled(b.chunk.N))
		}
		if l.Kind != table.Category || l.role == unused {
			continue
		}
		codes := l.all.merge(&l.levels, b.at.order)
		if len(l.all.levels) > maxLevels && l.role != cluster {
			return &tooManyLevels{l.column}
		}
		for i := range b.chunk.N {
			if cell := &l.cells[i*l.stride]; *cell == *cell {
				*cell = codes[int(*cell)]
			}
		}
	}
	if b.plan.reading.Trials && b.plan.badRow == nil {
		b.plan.badRow = b.chunk.ToShares()
	}
	if b.plan.reading.Exposure && b.plan.badRow == nil {
		b.plan.badRow = b.chunk.LogExposures()
	}
	b.kept = &b.chunk
	if b.plan.options.DropUnlabelled && slices.ContainsFunc(b.chunk.Y, math.IsNaN) {
		b.kept = &b.labelled
		b.kept.KeepLabelled(&b.chunk)
		b.plan.dropped += b.chunk.N - b.kept.N
	}
	return nil
}
