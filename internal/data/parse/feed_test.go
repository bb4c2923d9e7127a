package parse

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/expit-go/expit/internal/data/table"
)

// rowsOf spells each row of a table, with its place.
func rowsOf(t *testing.T, rows *table.Table) string {
	var b strings.Builder
	s := rows.Schema()
	err := rows.Each(t.Context(), func(p table.Piece) error {
		for i := range p.N {
			b.WriteString(rows.Where(p.First + i))
			for j := range s.Width {
				if c := s.Column(j); c.Kind == table.Text {
					fmt.Fprintf(&b, " %q", p.Text[j][i])
				} else {
					fmt.Fprintf(&b, " %q", c.Text(p.Cell(i, j)))
				}
			}
			b.WriteByte('\n')
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func newTestFeed(t *testing.T, o Options, got *strings.Builder) *feed {
	return &feed{options: &o, line: 1, charset: o.earlier().Charset, visit: func(rows *table.Table) error {
		got.WriteString(rowsOf(t, rows))
		return nil
	}}
}

// inPieces feeds text in pieces of the sizes that next gives. It returns the rows that came before its end, and all rows.
func inPieces(t *testing.T, text string, o Options, next func() int) (early, all string, err error) {
	var got strings.Builder
	var pending []byte
	f := newTestFeed(t, o, &got)
	for text != "" {
		n := min(next(), len(text))
		pending, text = append(pending, text[:n]...), text[n:]
		used, err := f.add(t.Context(), pending, false)
		if err != nil {
			return got.String(), got.String(), err
		}
		pending = pending[used:]
	}
	early = got.String()
	err = f.finish(t.Context(), pending)
	return early, got.String(), err
}

func TestBatchesGiveTheRowsOfTheWholeText(t *testing.T) {
	named := Options{Schema: schemaOf(t, "town,size,day,y\nOslo,1.5,2024-01-31,a\nBern,2,2024-02-01,b\n", Options{Target: "y"})}
	with := func(change func(*Options)) Options {
		o := named
		change(&o)
		return o
	}
	latin := Options{Schema: schemaOf(t, "town,size\nK\xf6ln,1\nBern,2\n", Options{Encoding: "windows-1252"})}
	for name, c := range map[string]struct {
		text string
		o    Options
	}{
		"plain":              {"town,size,day\nOslo,1,2024-01-01\nRiga,,2024-01-02\nOslo,3e2,\n", named},
		"CRLF and a mark":    {"\ufefftown,size\r\nOslo,1\r\nRiga,2\r\n\r\nBern,3\r\n", named},
		"no header":          {"Oslo,1,2024-01-01\nRiga,2,2024-01-02\n", named},
		"title and remarks":  {"# made today\nSizes by town\n\nsize;town\n1,5;Oslo\n1.234;Riga\n", named},
		"quoted line ends":   {"\"town\",size\n\"Os\nlo\",1\n\"a \"\"b\"\",\n\nc\",2\nBern,\"3\"\n", named},
		"empty rows":         {"town,size\n\n,\nOslo,1\n,\n\nRiga,2\n\n", named},
		"a rule":             {"town,size\n---,---\nOslo,1\nRiga,2\n", named},
		"order from row one": {"day,size\n31/01/2024,1\n01/02/2024,2\n", named},
		"skipped rows":       {"town,size\nname,km\nOslo,1\nx,y\nRiga,2\nBern,3\n", with(func(o *Options) { o.SkipRows = []int{4, 2} })},
		"Total among data":   {"id,size\na,1\nTotal,2\nb,3\n", named},
		"schema's encoding":  {"town,size\nBern,1\nK\xf6ln,2\nBern,3\n", latin},
		"one column":         {"x\n1\n2\n", Options{Schema: schemaOf(t, "x,y\n1,a\n2,b\n", Options{Target: "y"})}},
		"labels of any kind": {"x,y\n1,2\n2,unknown\n3,4\n4,\n", Options{Schema: schemaOf(t, "x,y\n1,0.5\n2,1.5\n", Options{Target: "y"})}},
		"free text":          {"win now, friend\nsee you\n", Options{Schema: schemaOf(t, "ham\tone\nham\ttwo\n", Options{Target: "1", Text: []string{"2"}})}},
		"LIBSVM":             {"# remark\n1 1:2 3:4\n\n-1 2:5\n1 3:1\n", Options{Schema: schemaOf(t, "1 1:1 3:5\n", Options{})}},
	} {
		t.Run(name, func(t *testing.T) {
			whole, err := Stream(t.Context(), strings.NewReader(c.text), c.o)
			if err != nil {
				t.Fatal(err)
			}
			want, rng := rowsOf(t, whole), rand.New(rand.NewPCG(1, 2))
			for longest := 1; longest < 40; longest++ {
				early, all, err := inPieces(t, c.text, c.o, func() int { return 1 + rng.IntN(longest) })
				if err != nil || all != want || early != want {
					t.Fatalf("in pieces of up to %d bytes, error %v, rows\n%s\nof which before the end\n%s\nwant\n%s", longest, err, all, early, want)
				}
			}
		})
	}
}

func TestBatchesFailLoudly(t *testing.T) {
	o := Options{Schema: schemaOf(t, "size,day,y\n1.5,31/01/2024,a\n2,01/02/2024,b\n", Options{Target: "y"})}
	for text, want := range map[string]string{
		"":                               "no rows",
		"size,day\n":                     "no rows",
		"p,q\n1,2\n":                     "is missing",
		"size\n1\n2\nbig\n":              `line 4, column "size"`,
		"size,y\n1,a\n2,b,c\n":           "line 3~3 cells",
		"size,y\n1,a\n2,\"b\n3,a\n":      "line 3~quote",
		"size,y\n1,a\n2,\xff\n":          "line 3~UTF-8",
		"size;y\n1,234;a\n1,5;a\n":       `line 2~"1,234"~Decimal`,
		"size;y\n1.5;a\n1,5;a\n":         "line 3~decimal comma~line 2",
		"day\n01/02/2024\n01/31/2024\n":  `line 2~"01/02/2024"~DateOrder`,
		"size,y\n$1,a\n€2,b\n":           "line 3~another unit",
		"id,size\na,1\nb,2\nTotal,3\n\n": "line 4~totals",
	} {
		_, _, err := inPieces(t, text, o, func() int { return 1 })
		for part := range strings.SplitSeq(want, "~") {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("%q: got %v, want %s", text, err, want)
			}
		}
	}
}

func TestPipesOfEveryKind(t *testing.T) {
	o := Options{Schema: schemaOf(t, "town,y\nOslo,a\nBern,b\n", Options{Target: "y"})}
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = io.WriteString(w, "town\nKöln\nBern")
	w.Close()
	const utf16 = "t\x00o\x00w\x00n\x00\n\x00K\x00\xf6\x00l\x00n\x00\n\x00B\x00e\x00r\x00n\x00"
	for _, c := range [][2]string{
		{"town\rKöln\rBern\r", ""}, {zipped.String(), ""}, {"\xff\xfe" + utf16, ""}, {utf16, "utf-16le"}, {"town\nK\xf6ln\nBern\n", "windows-1252"},
	} {
		var got strings.Builder
		o.Encoding = c[1]
		if err := newTestFeed(t, o, &got).readPipe(t.Context(), strings.NewReader(c[0])); err != nil || got.String() != "line 2 \"Köln\"\nline 3 \"Bern\"\n" {
			t.Errorf("%q: error %v, rows\n%s", c[0], err, &got)
		}
	}
	var got strings.Builder
	broken := io.MultiReader(strings.NewReader("town\nOslo\nBe"), iotest.ErrReader(io.ErrClosedPipe))
	if err := newTestFeed(t, o, &got).readPipe(t.Context(), broken); !errors.Is(err, io.ErrClosedPipe) || got.String() != "line 2 \"Oslo\"\n" {
		t.Errorf("a broken pipe gave error %v, rows\n%s", err, &got)
	}
}

func TestLongPipeComesInBoundedBatches(t *testing.T) {
	if testing.Short() {
		t.Skip("reads 100 MB")
	}
	o := Options{Schema: schemaOf(t, "x,note,y\n1,a,a\n2,b,b\n", Options{Target: "y", Ignore: []string{"note"}})}
	const rows = 3 * inboxBytes / 1000
	var text strings.Builder
	text.WriteString("x,note\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,\"a\n%1000d\"\n", i, i)
	}
	next := 0
	f := &feed{options: &o, line: 1, visit: func(batch *table.Table) error {
		for _, x := range batch.Memory().F64 {
			if x != float64(next) || batch.Rows() > rows/2 {
				return fmt.Errorf("row %d is %v, in a batch of %d", next, x, batch.Rows())
			}
			next++
		}
		return nil
	}}
	if err := f.readPipe(t.Context(), strings.NewReader(text.String())); err != nil || next != rows {
		t.Errorf("%d of %d rows, error %v", next, rows, err)
	}
}
