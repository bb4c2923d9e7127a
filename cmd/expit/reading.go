package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	stored "github.com/expit-go/expit/internal/data/table"
)

// reading holds the flags that say how to read data files.
type reading struct {
	data.Options
	header, noHeader bool
}

func (r *reading) columnFlags() group {
	g := newGroup("Columns, by name or by number from 1")
	value(g, &r.Target, "target", notEmpty, "the `COL` to predict; a LIBSVM file and a mixture need none")
	list(g, &r.Targets, "targets", "several `COLS` to predict with one f: labels or quantities")
	list(g, &r.Features, "features", "use only these `COLS`, as in a,b")
	list(g, &r.Ignore, "ignore", "leave these `COLS` out")
	list(g, &r.Categorical, "categorical", "read these `COLS` as categories")
	list(g, &r.Numeric, "numeric", "read these `COLS` as numbers")
	list(g, &r.Dates, "dates", "read these `COLS` as dates")
	list(g, &r.Text, "text", "read these `COLS` as free text, and count their words")
	g.BoolVar(&r.TFIDF, "tfidf", false, "weigh the words of --text by tf-idf")
	value(g, &r.Weights, "weights", notEmpty, "the `COL` of row weights")
	value(g, &r.Trials, "trials", notEmpty, "the `COL` of trials, of which the target counts the successes")
	value(g, &r.Offset, "offset", notEmpty, "a `COL` to add to each row's score")
	value(g, &r.Exposure, "exposure", notEmpty, "a `COL`, such as years at risk, whose logarithm is the offset")
	value(g, &r.Cluster, "cluster", notEmpty, "a `COL` that groups dependent rows, for clustered standard errors")
	r.labelFlags(g)
	return g
}

// labelFlags adds the flags for files that have a target.
func (r *reading) labelFlags(g group) {
	g.BoolVar(&r.DropUnlabelled, "drop-unlabelled", false, "leave out the rows whose target is missing")
}

func (r *reading) layoutFlags() group {
	g := newGroup("Reading; the layout is detected unless it is given")
	choice(g, &r.Format, "format", map[string]data.Format{"csv": data.CSV, "libsvm": data.LIBSVM}, "the `NAME` of the format: csv or libsvm")
	value(g, &r.Separator, "separator", separator, "the `SIGN` between cells, or tab, or space for runs of spaces")
	g.BoolVar(&r.header, "header", false, "the first row names the columns")
	g.BoolVar(&r.noHeader, "no-header", false, "the first row is data")
	choice(g, &r.Decimal, "decimal", map[string]rune{".": '.', ",": ',', "point": '.', "comma": ','}, "the decimal `MARK`: . or ,")
	choice(g, &r.DateOrder, "date-order", map[string]data.DateOrder{"day-first": data.DayFirst, "month-first": data.MonthFirst},
		"the `ORDER` in 01/02/2024: day-first or month-first")
	g.BoolVar(&r.NoQuotes, "no-quotes", false, "read quotes as ordinary text")
	value(g, &r.Encoding, "encoding", notEmpty, "the `NAME` of the text's encoding, such as windows-1252 (default: UTF-8)")
	value(g, &r.FirstYear, "first-year", atLeast(1000), "two-digit years lie in the hundred years from this `YEAR`")
	list(g, &r.Missing, "missing", "read these `CODES` as missing cells, as in '-999,refused'")
	g.Func("skip-rows", "pass over these `ROWS` of each file, as in 2,3 or 1-5; the first is 1", r.skipRows)
	value(g, &r.MaxMemory, "max-memory", byteSize, "stream data that needs more than this `SIZE`, such as 512M (default: half the machine's memory)")
	value(g, &r.TempDir, "temp-dir", notEmpty, "the `DIR` for the cache of streamed data")
	return g
}

func (r *reading) skipRows(text string) error {
	const longestRange = 1_000_000
	for item := range strings.SplitSeq(text, ",") {
		ends := strings.SplitN(item, "-", 2)
		first, firstErr := atLeast(1)(ends[0])
		last, lastErr := atLeast(first)(ends[len(ends)-1])
		if firstErr != nil || lastErr != nil || last-first >= longestRange {
			return errors.New("it must list rows from 1, or ranges of up to a million rows, as in 2,3 or 1-5")
		}
		for k := range last - first + 1 {
			r.SkipRows = append(r.SkipRows, first+k)
		}
	}
	return nil
}

func separator(text string) (rune, error) {
	if sign, ok := map[string]rune{"tab": '\t', `\t`: '\t', "space": ' ', "comma": ',', "semicolon": ';'}[text]; ok {
		return sign, nil
	}
	if len(text) != 1 || !strings.Contains(" \t,;|:~^!#&*/=@_", text) {
		return 0, errors.New("it must be one sign such as , ; | or :, or tab, space, comma or semicolon")
	}
	return rune(text[0]), nil
}

// check refuses flags and paths that contradict each other.
func (r *reading) check(c *call, paths ...string) error {
	c.excludes("features", "ignore")
	c.excludes("header", "no-header")
	c.needs(c.has("text"), "--text", "tfidf")
	c.needs(r.Format != data.LIBSVM, "a table, not --format libsvm", "separator", "header", "no-header", "decimal", "date-order", "no-quotes")
	c.needs(len(r.Features) > 0, "at least one column", "features")
	if i := slices.Index(paths, "-"); c.err == nil && i >= 0 && slices.Contains(paths[i+1:], "-") {
		return wrongCallf("standard input (-) can be read only once")
	}
	used := slices.Concat([]string{r.Target, r.Weights, r.Trials, r.Offset, r.Exposure, r.Cluster}, r.Targets, r.Categorical, r.Numeric, r.Dates, r.Text)
	for _, column := range r.Ignore {
		if c.err == nil && column != "" && slices.Contains(used, column) {
			return wrongCallf("--ignore leaves out %q, which another flag uses", column)
		}
	}
	if r.header {
		r.Header = data.WithHeader
	} else if r.noHeader {
		r.Header = data.NoHeader
	}
	return c.err
}

// like returns the reading of files with a known schema.
func (r reading) like(schema *data.Schema) reading {
	r.Features, r.Ignore, r.Categorical, r.Numeric, r.Dates, r.Text, r.TFIDF = nil, nil, nil, nil, nil, nil, false
	r.Schema = schema
	return r
}

// read returns the rows of the files as one set, which must be closed.
func (r reading) read(ctx context.Context, c *console, paths []string) (*data.Dataset, error) {
	c.progress.begin("reading", 0)
	var ds *data.Dataset
	err := interruptible(ctx, func() (err error) {
		ds, err = data.ReadFiles(ctx, paths, r.Options)
		return err
	})
	if err != nil {
		return nil, err
	}
	noteReading(c, ds)
	return ds, nil
}

// readBatches calls visit with the rows of the files, and with those of a pipe as they arrive.
func (r reading) readBatches(ctx context.Context, c *console, paths []string, visit func(*data.Dataset) error) error {
	c.progress.begin("reading", 0)
	return interruptible(ctx, func() error {
		return data.ReadBatches(ctx, paths, r.Options, func(ds *data.Dataset) error {
			c.progress.end()
			noteReading(c, ds)
			if ds.Rows() == 0 {
				return nil
			}
			return visit(ds)
		})
	})
}

// interruptible stops waiting for read soon after ctx ends.
// A reader that waits on a silent pipe never sees an interrupt. Any other has time to tidy up.
func interruptible(ctx context.Context, read func() error) error {
	done := make(chan error, 2)
	go func() { done <- read() }()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, func() { done <- ctx.Err() }) })()
	return <-done
}

func noteReading(c *console, ds *data.Dataset) {
	for _, note := range (*stored.Table)(ds).Schema().Notes {
		c.note(note.Word(flagFor))
	}
}

// readLabelled is read for files that must have a target.
func (r reading) readLabelled(ctx context.Context, c *console, paths []string) (*data.Dataset, error) {
	ds, err := r.read(ctx, c, paths)
	if err == nil && ds.Schema().Target() == nil {
		return nil, errors.Join(wrongCallf("--target is missing: name the column to predict, one of %s", brief(ds.Schema().Names())), ds.Close())
	}
	return ds, err
}

// loadModel loads a model, and warns if its fit did not converge.
func loadModel(c *console, path string) (*expit.Model, error) {
	m, err := expit.LoadFile(path)
	if err != nil {
		return nil, err
	}
	if r := m.Report(); !r.Converged {
		c.note("this model's fit did not converge: " + r.Reason)
	}
	return m, nil
}
