package parse

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

// Files reads one table from the files at paths. The path "-" is standard input.
func Files(ctx context.Context, paths []string, o Options) (*table.Table, error) {
	if len(paths) == 0 {
		return nil, errors.New("there are no files to read")
	}
	sources, err := Expand(paths)
	if err != nil {
		return nil, err
	}
	return read(ctx, sources, &o, (*opener).file)
}

// Stream reads a table from r.
func Stream(ctx context.Context, r io.Reader, o Options) (*table.Table, error) {
	if r == nil {
		return nil, errors.New("the reader is nil")
	}
	shard, _ := r.(Shard)
	return read(ctx, []Source{{Partitions: shard.Partitions}}, &o, func(op *opener, _ string) (*input, error) { return op.stream("", r) })
}

func read(ctx context.Context, sources []Source, o *Options, open func(*opener, string) (*input, error)) (*table.Table, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	inputs := make([]*input, len(sources))
	defer func() {
		for _, in := range inputs {
			in.close()
		}
	}()
	op := &opener{ctx: ctx, dir: o.TempDir}
	err := inOrder(ctx, len(sources), workersFor(len(sources)), func(_, i int, _ func() bool) (err error) {
		inputs[i], err = open(op, sources[i].Path)
		return err
	}, nil)
	if err != nil {
		return nil, err
	}
	sheets, err := op.sheets(inputs, sources, o)
	if err != nil {
		return nil, err
	}
	return readSheets(ctx, sheets, o)
}

func readSheets(ctx context.Context, sheets []*sheet, o *Options) (*table.Table, error) {
	p, err := newPlan(sheets, o)
	if err != nil {
		return nil, err
	}
	p.guess()
	var s store
	defer s.discard()
	for again := true; again; {
		if again, err = p.review(ctx, p.pass(ctx, &s)); err != nil {
			return nil, err
		}
	}
	if p.rows == 0 {
		return nil, sheets[0].in.fail(errEmpty)
	}
	if p.rows == p.dropped {
		return nil, sheets[0].in.fail(errors.New("no row has a label"))
	}
	return p.table(&s)
}

// table returns the rows that the last pass stored.
func (p *plan) table(s *store) (*table.Table, error) {
	if p.badRow != nil {
		return nil, p.badRow
	}
	schema := p.schema()
	if err := p.describeTargets(schema); err != nil {
		return nil, err
	}
	if p.sheets[0].sparse {
		if err := p.number(schema); err != nil {
			return nil, err
		}
	}
	return s.finish(schema)
}

func (op *opener) sheets(inputs []*input, sources []Source, o *Options) (sheets []*sheet, err error) {
	e := &expected{}
	if s := o.Schema; s == nil {
		e.add(o.Target, o.Weights, o.Trials, o.Offset, o.Cluster)
		e.add(o.Targets...)
	} else {
		if e.noHeader = !s.Named && s.Fields != nil; s.Width == 1 {
			e.single = s
		}
		for j := 0; s.Named && j < len(s.Columns); j++ {
			e.add(s.Columns[j].Name)
		}
	}
	var empty []advice.Note
	for i, in := range inputs {
		s, err := op.sheet(in, o, e)
		if errors.Is(err, errEmpty) && len(inputs) > 1 {
			empty = append(empty, advice.Notef("%v", err))
			continue
		} else if err != nil {
			return nil, err
		}
		if sheets = append(sheets, s); len(sheets) > 1 {
			s.head = nil
		} else if e.noHeader = !s.named; s.named && len(inputs) > 1 {
			e.add(s.names...)
		}
		s.addPartitions(sources[i].Partitions, o)
	}
	if len(sheets) == 0 {
		return nil, inputs[0].fail(errEmpty)
	}
	sheets[0].notes = append(sheets[0].notes, empty...)
	return sheets, nil
}

// pass parses every part of every sheet into the store.
func (p *plan) pass(ctx context.Context, s *store) error {
	p.reset()
	if err := s.begin(p); err != nil {
		return err
	}
	tasks, ends := 0, make([]int, len(p.sheets))
	// Typed files say how many rows they have, so each row's place in the table is known beforehand.
	into := s.all.F64
	if p.options.DropUnlabelled || slices.ContainsFunc(p.sheets, func(sh *sheet) bool { return sh.fields == nil }) {
		into = nil
	}
	for i, sh := range p.sheets {
		if c, ok := sh.reader.(*columnar); ok {
			sh.parts = c.rewind(p.options, into)
		}
		if into != nil {
			into = into[sh.rows*p.width:]
		}
		tasks += sh.parts
		ends[i] = tasks
	}
	batches := make([]batch, workersFor(tasks))
	claims := make([]claim, len(batches))
	return inOrder(ctx, tasks, len(batches), func(worker, task int, turn func() bool) (err error) {
		i, _ := slices.BinarySearch(ends, task+1)
		b, sh := &batches[worker], p.sheets[i]
		b.plan = p
		b.begin(sh, i)
		if err := sh.reader.read(b, task-ends[i]+sh.parts); err != nil {
			return err
		}
		b.finish(sh)
		if !turn() {
			return nil
		}
		if err := b.commit(); err != nil {
			return err
		}
		if claims[worker], err = s.add(b.kept); errors.Is(err, errChanged) {
			return sh.in.fail(err)
		}
		return err
	}, func(worker int) { s.put(batches[worker].kept, claims[worker]) })
}

// review looks at the outcome of a pass, and reports whether the plan now calls for another.
func (p *plan) review(ctx context.Context, err error) (again bool, _ error) {
	if e, ok := errors.AsType[*bareQuotes](err); ok {
		p.unquote(ctx, e)
		return true, ctx.Err()
	}
	if e, ok := errors.AsType[*tooManyLevels](err); ok {
		return true, p.relieve(e)
	}
	if err != nil {
		return false, err
	}
	return p.judge()
}

// unquote makes quotes text in the sheet that asked for it, and in the later ones
// that would: a new pass for each of many shards would take quadratic time.
func (p *plan) unquote(ctx context.Context, first *bareQuotes) {
	settle := func(e *bareQuotes) {
		e.reader.quotes = false
		p.notes = append(p.notes, advice.Notef("%v: a quote does not enclose a cell, so all quotes in the file are read as text", e.at))
	}
	settle(first)
	b := &batch{plan: p}
	for i := first.at.order + 1; i < len(p.sheets); i++ {
		s := p.sheets[i]
		d, ok := s.reader.(*delimited)
		for part := 0; ok && d.sep == '\t' && d.quotes && part < s.parts && ctx.Err() == nil; part++ {
			b.begin(s, i)
			if e, bare := errors.AsType[*bareQuotes](d.read(b, part)); bare {
				settle(e)
			}
		}
	}
}
