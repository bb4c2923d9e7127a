package parse

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/expit-go/expit/internal/data/table"
)

// show spells a table as "name:kind ... > target | row | row", with _ for a missing cell.
func show(t testing.TB, tab *table.Table) string {
	t.Helper()
	s := tab.Schema()
	cell := func(kind table.Kind, levels []string, v float64) string {
		switch {
		case math.IsNaN(v):
			return "_"
		case kind == table.Date:
			return time.Unix(int64(math.Round(v*86400)), 0).UTC().Format(time.DateOnly)
		case kind == table.Category:
			return levels[int(v)]
		}
		return fmt.Sprint(v)
	}
	var out []string
	for _, c := range s.Columns {
		out = append(out, c.Name+":"+c.Kind.String()[:1])
	}
	if s.Sparse {
		out = append(out, fmt.Sprintf("%d from %d", s.Width, s.Base))
	}
	labels := table.Number
	if s.Target != nil {
		if out = append(out, ">", s.Target.Name); s.Target.Levels != nil {
			labels = table.Category
		}
	}
	err := tab.Each(context.Background(), func(p table.Piece) error {
		for r := range p.N {
			i := p.Stored(r)
			out = append(out, "|")
			for j, c := range s.Columns {
				if c.Kind == table.Text {
					out = append(out, p.Text[j][i])
				} else {
					out = append(out, cell(c.Kind, c.Levels, p.Cell(i, j)))
				}
			}
			if s.Sparse {
				for k := p.Starts[i]; k < p.Starts[i+1]; k++ {
					out = append(out, fmt.Sprintf("%d:%v", p.Index[k], p.Values[k]))
				}
			}
			if s.Target != nil {
				out = append(out, ">", cell(labels, s.Target.Levels, p.Y[i]))
			}
			if p.W != nil {
				out = append(out, fmt.Sprint("w", p.W[i]))
			}
			if p.Offset != nil {
				out = append(out, fmt.Sprint("o", p.Offset[i]))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(out, " ")
}

// outcome is the table in a text with its notes, or else the error.
func outcome(t testing.TB, text string, o Options) (shown, notes string) {
	t.Helper()
	tab, err := Stream(context.Background(), strings.NewReader(text), o)
	if err != nil {
		return "error: " + err.Error(), ""
	}
	defer tab.Close()
	return show(t, tab), fmt.Sprint(tab.Schema().Notes)
}

// An example is a text and what it reads as. If want starts with "error", the
// rest lists parts of the message between tildes.
type example struct {
	name, text string
	options    Options
	want, note string
}

// check reads each example whole, in tiny parts and into a cache.
func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			dir := t.TempDir()
			for _, way := range []Options{{}, {partSize: 1}, {partSize: 9, MaxMemory: 1}} {
				e.options.partSize, e.options.MaxMemory, e.options.TempDir = way.partSize, way.MaxMemory, dir
				got, notes := outcome(t, e.text, e.options)
				ok := got == e.want
				if strings.HasPrefix(e.want, "error") {
					ok = true
					for part := range strings.SplitSeq(e.want, "~") {
						ok = ok && strings.Contains(got, part)
					}
				}
				if !ok || !strings.Contains(notes, e.note) {
					t.Fatalf("parts of %d bytes:\n got %s\nwant %s\nnotes %q, want %q", way.partSize, got, e.want, notes, e.note)
				}
			}
			if left, _ := os.ReadDir(dir); len(left) > 0 {
				t.Errorf("%s is left behind", left[0].Name())
			}
		})
	}
}

func write(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func schemaOf(t testing.TB, text string, o Options) *table.Schema {
	t.Helper()
	tab, err := Stream(context.Background(), strings.NewReader(text), o)
	if err != nil {
		t.Fatal(err)
	}
	return tab.Schema()
}
