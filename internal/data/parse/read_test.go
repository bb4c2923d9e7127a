package parse

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

func TestFilesFormOneSet(t *testing.T) {
	first := write(t, "a.csv", "x,town,y\n1,Oslo,a\n")
	for _, memory := range []int64{0, 1} {
		tab, err := Files(t.Context(), []string{
			first,
			write(t, "b.csv.gz", zipped("Y;extra;town;x\nb;0;Rome;2\na;0;Oslo;3\n")),
			write(t, "empty.csv", ""),
			write(t, "c.csv", "4,Bern,b\n"),
		}, Options{Target: "y", MaxMemory: memory})
		if err != nil {
			t.Fatal(err)
		}
		if got, want := show(t, tab), "x:n town:c > y | 1 Oslo > a | 2 Rome > b | 3 Oslo > a | 4 Bern > b"; got != want {
			t.Errorf("got %s", got)
		}
		if notes := fmt.Sprint(tab.Schema().Notes); !strings.Contains(notes, `"extra"`) || !strings.Contains(notes, "empty.csv") {
			t.Errorf("notes: %s", notes)
		}
		if streamed := tab.Memory() == nil; streamed != (memory == 1) {
			t.Errorf("MaxMemory %d: streamed is %v", memory, streamed)
		}
		tab.Close()
	}
	for text, want := range map[string]string{
		"x,y\n1,a\n":         `bad: column "town"`,
		"x,town,y\n1,Rome\n": "bad line 2",
		"1 1:1\n":            "LIBSVM",
		zipped(clean)[:30]:   "bad: unexpected EOF",
	} {
		if _, err := Files(t.Context(), []string{first, write(t, "bad", text)}, Options{Target: "y"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestEachShardKeepsItsOwnQuoting(t *testing.T) {
	bare, proper := write(t, "bare", "n\tt\n1\t\"a\" b\n"), write(t, "proper", "n\tt\n2\t\"c\"\n")
	tab, err := Files(t.Context(), []string{bare, proper, bare}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := show(t, tab); got != `n:n t:c | 1 "a" b | 2 c | 1 "a" b` {
		t.Error(got)
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Files(ctx, []string{write(t, "a", clean)}, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestFileThatChangesIsNamed(t *testing.T) {
	path := write(t, "log.csv", strings.Repeat("1,2\n", heldFile))
	in, err := (&opener{ctx: t.Context()}).file(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, 100); err != nil {
		t.Fatal(err)
	}
	if err := in.fill(make([]byte, 4), 0); !errors.Is(err, errChanged) || !strings.Contains(err.Error(), "log.csv") {
		t.Errorf("got %v", err)
	}
}

func TestLongStreamLeavesNoFile(t *testing.T) {
	dir, rows := t.TempDir(), heldBytes/100+1000
	tab, err := Stream(t.Context(), strings.NewReader(strings.Repeat("1,"+strings.Repeat("a", 97)+"\n", rows)), Options{TempDir: dir})
	if err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(dir); tab.Rows() != rows || len(left) > 0 {
		t.Errorf("%d rows of %d, and %d files left", tab.Rows(), rows, len(left))
	}
}

// Random tables are written with random habits, and must come back as they were.
func TestRandomTablesComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	words := []string{"red", "dark, blue", "say \"hi\"", "two\nlines", "a;b", "é"}
	for range 300 {
		sep, end := string(",;\t"[r.IntN(3)]), []string{"\n", "\r\n", "\r"}[r.IntN(3)]
		kinds := make([]byte, 2+r.IntN(6))
		var row, want []string
		for j := range kinds {
			kinds[j] = "nnc"[r.IntN(3)]
			row, want = append(row, fmt.Sprint("c", j)), append(want, fmt.Sprintf("c%d:%c", j, kinds[j]))
		}
		text := strings.Join(row, sep) + end
		for range 3 + r.IntN(60) {
			want = append(want, "|")
			for j, kind := range kinds {
				cell := words[r.IntN(len(words))]
				if kind == 'n' {
					cell = fmt.Sprint([]float64{r.NormFloat64(), float64(r.IntN(200000)-1000) / 100, float64(r.IntN(9))}[r.IntN(3)])
				}
				if want, row[j] = append(want, cell), cell; strings.ContainsAny(cell, sep+"\"\n") || r.IntN(20) == 0 {
					row[j] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
				}
			}
			text += strings.Join(row, sep) + end
		}
		o := Options{Header: WithHeader, partSize: 1 + r.Int64N(300)}
		if got, _ := outcome(t, text, o); got != strings.Join(want, " ") {
			t.Fatalf("%q\n got %q\nwant %q", text, got, strings.Join(want, " "))
		}
	}
}

// fuzz checks that a text never causes a panic, and reads the same however it is cut.
func fuzz(f *testing.F, base Options, seeds ...string) {
	schema := schemaOf(f, clean, Options{Target: "y"})
	for _, seed := range seeds {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		o := base
		if o.Header = Header(choice % 3); choice&4 != 0 {
			o.Target = "1"
		}
		if choice&8 != 0 {
			o.Schema = schema
		}
		whole, notes := outcome(t, text, o)
		o.partSize = 1 + int64(choice>>4)
		cut, cutNotes := outcome(t, text, o)
		bothFail := strings.HasPrefix(cut, "error") && strings.HasPrefix(whole, "error")
		if (cut != whole || cutNotes != notes) && !bothFail {
			t.Errorf("whole: %q %q\n  cut: %q %q", whole, notes, cut, cutNotes)
		}
	})
}

func FuzzDelimited(f *testing.F) {
	fuzz(f, Options{}, clean, "Title\r\n\r\na;b\r\n1,5;\"x\r\ny\"\r\n", "a\t\"b\" c\nd\te\n", "\"a\" b\n \"1\" 2 3\n", "d,b\n01/02/2024,yes\n31/01/2024,\n", "sep=|\n$1,200|0742\nTotal|3")
}

func FuzzLIBSVM(f *testing.F) {
	fuzz(f, Options{Format: LIBSVM}, "+1 1:0.5 3:-2e-1\n-1\n", "# c\n2 qid:7 0:1 # d\n", "1:1 99999999:2\n")
}
