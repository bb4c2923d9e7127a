package parse

import (
	"encoding/csv"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSimplyQuoted(t *testing.T) {
	d := &delimited{sep: ',', quotes: true}
	for line, want := range map[string]bool{
		`"a",1,"b, c"`: true, `1,""`: true, "\"é\"\r": true,
		`"",""`: false, `"a""b"`: false, `"a`: false, `"a"b`: false, `"a",b"c"`: false, ` "a"`: false, `"a" ,1`: false,
	} {
		if got := d.simplyQuoted(line+"\n", 0); got != want {
			t.Errorf("%q: got %v, want %v", line, got, want)
		}
	}
}

// A space after a closing quote changes no cell, but sends the line to the splitter.
func TestSimpleQuotesReadAsTheSplitterDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 8))
	pools := [][]string{
		{"1", "-2.5", " 3e2 ", "0.12345678901234567890123456789012345", "NA", ""},
		{"1,5", "2,25", "7", ""},
		{"1,234.5", "$5", "12"},
		{"a", " b ", "c,d;e|f", "g\th", "é", "\u00a0", ""},
		{"2024-01-31", "2023-12-01", ""},
		{"yes", "no"},
	}
	odd := []string{`say ""hi""`, "two\nlines", `stray"quote`, "word"}
	tables := 0
	for range 3000 {
		sep, end := string(",;\t|"[r.IntN(4)]), []string{"\n", "\r\n"}[r.IntN(2)]
		kinds := r.Perm(len(pools))[:1+r.IntN(5)]
		text := strings.Join(strings.Fields("p q r s t u")[:len(kinds)], sep) + end
		for range 1 + r.IntN(12) {
			var row []string
			for _, k := range kinds {
				cell, quote := pools[k][r.IntN(len(pools[k]))], r.IntN(2) == 0
				if r.IntN(80) == 0 {
					cell, quote = odd[r.IntN(len(odd))], true
				}
				if quote || strings.Contains(cell, sep) {
					cell = `"` + cell + `"~`
				}
				row = append(row, cell)
			}
			switch r.IntN(80) {
			case 0:
				row = row[1:]
			case 1:
				row = append(row, `""~`)
			}
			text += strings.Join(row, sep) + end
		}
		o := Options{Header: WithHeader, Separator: rune(sep[0]), partSize: 1 + r.Int64N(300)}
		got, notes := outcome(t, strings.ReplaceAll(text, "~", ""), o)
		want, wantNotes := outcome(t, strings.ReplaceAll(text, "~", " "), o)
		if strings.Contains(wantNotes, "all quotes in the file are read as text") && notes == wantNotes {
			continue // then the spaces are text too
		}
		if got != want || notes != wantNotes {
			t.Fatalf("%q\n got %q %q\nwant %q %q", text, got, notes, want, wantNotes)
		}
		if !strings.HasPrefix(got, "error") {
			tables++
		}
	}
	if tables < 1500 {
		t.Errorf("only %d texts were tables", tables)
	}
}

func TestSplitterReadsWhatEncodingCSVWrites(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a", "é", `"`, ",", ";", "\t", "\n", " ", "12"}
	for range 3000 {
		want := make([]string, 2+r.IntN(4))
		for j := range want {
			for range r.IntN(5) {
				want[j] += pieces[r.IntN(len(pieces))]
			}
		}
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rune(",;\t"[r.IntN(3)]), r.IntN(2) == 0
		if err := w.WriteAll([][]string{want, {`"next"`}}); err != nil {
			t.Fatal(err)
		}
		s := splitter{sep: byte(w.Comma), quotes: true}
		got, next, err := s.record(text.String(), 0)
		if err != nil || !slices.Equal(got, want) || strings.TrimSpace(text.String()[next:]) != `"""next"""` {
			t.Fatalf("%q: got %q up to byte %d, %v", &text, got, next, err)
		}
	}
}
