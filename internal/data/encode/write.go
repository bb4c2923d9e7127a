package encode

import (
	"math"
	"slices"

	"github.com/expit-go/expit/internal/data/table"
)

// Flags say what was made up for a row.
type Flags uint8

// The flags.
const (
	Unseen  Flags = 1 << iota // a level, or a LIBSVM index, was not in the training rows
	Imputed                   // a cell was missing
)

// A writer turns a row's cells into x. A cell is a number, or a level's place
// in its input, or unseen; NaN is missing.
type writer struct {
	e *Encoding
	l *layout
	x *index

	cells     []float64 // by input
	texts     []string  // by input
	key       []byte
	tokenizer table.Tokenizer

	// A dense x is written over dense; a sparse one is appended to index and values.
	dense  []float64
	index  []int32
	values []float64
	flags  Flags
}

func (w *writer) use(e *Encoding) {
	if w.e == e {
		return
	}
	w.e, w.l, w.x = e, e.laid(), nil
	if !w.l.numeric {
		w.x = w.l.indexed(e)
	}
	if w.l.text {
		w.texts = table.Resize(w.texts, len(e.Inputs))
	}
}

// blank returns the cells, to be filled.
func (w *writer) blank() []float64 {
	w.cells = table.Resize(w.cells, w.e.NumInputs())
	return w.cells
}

func (w *writer) set(j int, v float64) {
	if !w.e.Sparse {
		w.dense[j] = v
	} else if v != 0 {
		w.index, w.values = append(w.index, int32(j)), append(w.values, v)
	}
}

// write encodes cells and w.texts, and sets w.flags.
func (w *writer) write(cells []float64) {
	e, l := w.e, w.l
	w.flags = 0
	if !e.Sparse && !l.numeric {
		clear(w.dense)
	}
	for _, r := range l.runs {
		switch at := l.start(r.lo); r.kind {
		case table.Category:
			w.writeLevel(r.lo, at, cells[r.lo])
		case table.Text:
			w.writeWords(r.lo, at)
		default:
			w.writeNumbers(r.lo, at, cells[r.lo:r.hi])
		}
	}
	at := l.bases[0] - len(e.Gaps)
	for g, k := range e.Gaps {
		gap := 0.0
		if math.IsNaN(cells[k]) {
			gap, w.flags = 1, w.flags|Imputed
		} else if cells[k] == unseen && !l.numeric {
			gap = e.Inputs[k].GapShare()
		}
		w.set(at+g, gap)
	}
	w.writeBases(cells)
}

func (w *writer) writeNumbers(first, at int, cells []float64) {
	if !w.e.Sparse {
		x := w.dense[at:][:len(cells)]
		for k, v := range cells {
			if math.IsNaN(v) {
				v, w.flags = w.e.Mean(first+k), w.flags|Imputed
			}
			x[k] = v
		}
		return
	}
	for k, v := range cells {
		if math.IsNaN(v) {
			v, w.flags = w.e.Mean(first+k), w.flags|Imputed
		}
		w.set(at+k, v)
	}
}

func (w *writer) writeLevel(k, at int, cell float64) {
	in := &w.e.Inputs[k]
	switch {
	case cell >= 0 && in.Shares == nil:
		w.set(at+int(cell), 1)
		return
	case cell > 0:
		w.set(at+int(cell)-1, 1)
		return
	case cell == 0:
		return
	case cell == unseen:
		w.flags |= Unseen
	default:
		w.flags |= Imputed
	}
	if in.Shares == nil {
		return
	}
	// Zeros would score as the first level, unless the gap has an indicator of its own.
	if _, indicated := slices.BinarySearch(w.e.Gaps, k); cell == unseen || !indicated {
		for c, share := range in.Shares[1:] {
			w.set(at+c, share)
		}
	}
}

func (w *writer) writeWords(k, at int) {
	words, idf, from := w.x.levels[k].byKey, w.e.Inputs[k].IDF, len(w.index)
	w.tokenizer.Each(w.texts[k], w.e.Rules == 0, func(word []byte) {
		if c, ok := words[string(word)]; ok {
			w.index = append(w.index, c)
		}
	})
	found := w.index[from:]
	slices.Sort(found)
	w.index = w.index[:from] // each word is written over its own first copy, or before it
	squares := 0.0
	for len(found) > 0 {
		c, count := found[0], 1
		for count < len(found) && found[count] == c {
			count++
		}
		v := float64(count)
		if found = found[count:]; idf != nil {
			v *= idf[c]
		}
		squares += v * v
		w.set(at+int(c), v)
	}
	if length := math.Sqrt(squares); idf != nil {
		for i := from; i < len(w.values); i++ {
			w.values[i] /= length
		}
	}
}

// startSparse, writeSparse and then writeBases encode a row that lists only some of its inputs,
// for a numeric layout. The others are zero.
func (w *writer) startSparse() {
	if w.flags = 0; !w.e.Sparse {
		clear(w.dense)
	} else if w.e.Bases != nil {
		clear(w.blank())
	}
}

func (w *writer) writeSparse(k int, v float64) {
	if math.IsNaN(v) || w.l.isCode(v) {
		v, w.flags = w.e.Mean(k), w.flags|Imputed
		if g, ok := slices.BinarySearch(w.e.Gaps, k); ok {
			w.set(w.e.NumInputs()+g, 1)
		}
	}
	if w.set(k, v); w.e.Bases != nil {
		w.cells[k] = v
	}
}
