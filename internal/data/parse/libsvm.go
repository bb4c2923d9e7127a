package parse

import (
	"context"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/expit-go/expit/internal/data/table"
)

// A libsvm reads the parts of a file whose lines are "label index:value ...".
type libsvm struct {
	in    *input
	spans []span
}

// sparseSeen is what rows in LIBSVM format have shown.
type sparseSeen struct {
	end    int   // one more than the largest index
	zero   count // index 0
	labels int
}

func (s *sparseSeen) merge(t sparseSeen) {
	s.end, s.labels = max(s.end, t.end), s.labels+t.labels
	s.zero.merge(t.zero)
}

// looksSparse reports whether most of the first lines that have two words or a
// pair end in index:value, after nothing but a label and other pairs.
func looksSparse(head string, schema *table.Schema) bool {
	votes, lines := 0, 0
	for line := range strings.Lines(head) {
		line, _, _ = strings.Cut(line[:min(len(line), 100)], "#")
		words := strings.Fields(line)
		if len(words) > 1 && strings.HasPrefix(words[1], "qid:") {
			return true
		}
		if len(words) == 0 || len(words) == 1 && !strings.Contains(line, ":") && !strings.ContainsAny(line, ",;") {
			continue
		}
		index, value, _ := strings.Cut(words[min(1, len(words)-1)], ":")
		_, err := strconv.ParseFloat(value, 64)
		if _, label := table.ParseNumber(strings.Split(words[0], ",")[0], false); allDigits(index) && err == nil && (label || strings.Contains(words[0], ":") || len(words) > 2 && strings.Contains(words[2], ":")) {
			votes++
		}
		if lines++; lines == 8 {
			break
		}
	}
	return 2*votes > lines || votes > 0 && 2*votes == lines || lines == 0 && schema != nil && schema.Numbered
}

func openLIBSVM(ctx context.Context, in *input, t top, o *Options) (*sheet, error) {
	f := &libsvm{}
	s := &sheet{in: in, reader: f, sparse: true, uses: []int{0}, pointLikely: true}
	return s, f.cutSheet(ctx, s, t.start, 1, o)
}

func (f *libsvm) cutSheet(ctx context.Context, s *sheet, start int64, line int, o *Options) (err error) {
	f.in = s.in
	f.spans, err = cut(ctx, s.in, start, line, partBytes(o, 1), func(s *span, text string) { s.colons = strings.Count(text, ":") })
	s.parts, s.rows, s.values = len(f.spans), 0, 0
	for _, sp := range f.spans {
		s.rows, s.values = s.rows+sp.lines, s.values+sp.colons
	}
	return err
}

func (*libsvm) wholeRecords(lines []byte) int { return len(lines) }

// planSparse plans the one column of a LIBSVM file that has a kind to find: the label.
func (p *plan) planSparse() error {
	o := p.options
	if len(o.Targets)+len(o.Features)+len(o.Ignore)+len(o.Categorical)+len(o.Dates)+len(o.Text) > 0 || o.Weights != "" || o.Trials != "" || o.Offset != "" || o.Cluster != "" {
		return errors.New("a LIBSVM file has only a label and numbered features, so options cannot name its columns")
	}
	p.style = style{markChosen: true}
	label := &column{Column: table.Column{Name: "label"}, role: target, lenient: o.Schema != nil}
	if s := o.Schema; s != nil && s.Target != nil {
		if label.Name = s.Target.Name; s.Target.Levels != nil {
			label.Kind, label.fixed = table.Category, true
		}
	}
	p.columns = []*column{label}
	return nil
}

func (f *libsvm) read(b *batch, part int) error {
	sp := f.spans[part]
	text, size, err := b.buffer.load(f.in, sp.start, sp.end)
	if err != nil {
		return err
	}
	if strings.Count(text, "\n") != sp.lines {
		return f.in.fail(errChanged)
	}
	c, label := &b.chunk, b.fields[0]
	label.cells, label.stride = table.Resize(label.cells, sp.lines), 1
	c.Starts, c.Index, c.Values = append(c.Starts[:0], 0), table.Resize(c.Index, sp.colons)[:0], table.Resize(c.Values, sp.colons)[:0]
	b.at.line = sp.line
	for p := 0; p < size; b.at.line++ {
		p = skipBlanks(text, p)
		if text[p] == '\n' || text[p] == '#' {
			if text[p] == '\n' {
				b.skipEmpty(f.in)
			}
			_, p = lineAt(text, p)
			continue
		}
		first := wordAt(text, p)
		if strings.Contains(first, ":") {
			first = ""
		} else if strings.Contains(first, ",") {
			return b.at.errorf("%q is a list of labels, and a row can have only one", b.at.with(first).text)
		} else {
			b.sparse.labels++
		}
		b.set(label, c.N, first)
		if p, err = readPairs(b, text, p+len(first)); err != nil {
			return err
		}
		c.Starts = append(c.Starts, len(c.Index))
		b.endRow()
	}
	return nil
}

// readPairs reads the rest of a line, and returns where the next starts.
func readPairs(b *batch, text string, p int) (int, error) {
	indices, values, end := b.chunk.Index, b.chunk.Values, b.sparse.end
	for {
		if p = skipBlanks(text, p); text[p] == '\n' || text[p] == '#' {
			b.chunk.Index, b.chunk.Values, b.sparse.end = indices, values, end
			_, p = lineAt(text, p)
			return p, nil
		}
		word, n := digitsAt(text, p)
		index, v, q := int(valueOf(word<<(-8*n&63))), 0.0, p+n+1
		ok := n > 0 && text[p+n] == ':' && index <= maxIndex
		if ok {
			v, q = decimal(text, q, '.')
		}
		if !ok || q == p+n+1 || text[q] > ' ' {
			pair := wordAt(text, p)
			if q = p + len(pair); strings.HasPrefix(pair, "qid:") {
				p = q
				continue
			}
			var err error
			if index, v, err = readPair(pair, b.at); err != nil {
				return 0, err
			}
		}
		if index == 0 {
			b.sparse.zero.merge(count{1, b.at})
		}
		indices, values, end, p = append(indices, int32(index)), append(values, v), max(end, index+1), q
	}
}

// readPair reads an index:value that the fast path did not.
func readPair(pair string, at spot) (index int, v float64, err error) {
	left, right, _ := strings.Cut(pair, ":")
	v, err = strconv.ParseFloat(right, 64)
	if !allDigits(left) || err != nil && !math.IsInf(v, 0) {
		return 0, 0, at.errorf("%q is not of the form index:value; set %s if this is not a LIBSVM file", at.with(pair).text, setting("Format"))
	}
	if index, err = strconv.Atoi(left); err != nil || index > maxIndex {
		return 0, 0, at.errorf("feature index %s is above the limit of %d; renumber the features, or hash them into fewer", at.with(left).text, maxIndex)
	}
	return index, v, nil
}

func skipBlanks(text string, p int) int {
	for text[p] <= ' ' && text[p] != '\n' {
		p++
	}
	return p
}

func wordAt(text string, p int) string {
	q := p
	for text[q] > ' ' && text[q] != '#' {
		q++
	}
	return text[p:q]
}

// number completes the schema of LIBSVM rows. Indices start at 1 unless a 0 was
// seen, or an earlier schema says so.
func (p *plan) number(s *table.Schema) error {
	s.Sparse, s.Positional, s.Numbered, s.Base = true, true, true, 1
	earlier := p.options.Schema
	if p.sparse.zero.n > 0 {
		s.Base = 0
	}
	if earlier != nil && earlier.Numbered {
		if s.Base < earlier.Base {
			return p.sparse.zero.first.errorf("there is a feature index 0, but the schema's features are numbered from 1")
		}
		s.Base = earlier.Base
	}
	if s.Width = max(0, p.sparse.end-s.Base); earlier != nil {
		s.Width = max(s.Width, earlier.Width)
	}
	if p.sparse.labels == 0 {
		s.Target = nil
	}
	return nil
}
