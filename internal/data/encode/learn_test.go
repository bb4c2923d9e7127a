package encode

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

func TestEveryKindOfColumn(t *testing.T) {
	train := tab("age|country:c|member:b|joined:d|same|noted|y",
		"10|NA|yes|1970-01-02|1|7|-1", "|US|no|1970-01-04|1||1", "40||yes||1||1", "10| us|yes|1970-01-03|1|7|1")
	e := must(Learn(ctx, train, Options{}))
	want(t, terms(e), "age country=NA country=US member joined missing(age) missing(country) missing(joined) missing(noted)")
	want(t, e.Term(2), Term{Name: "country=US", Column: "country", Level: "US", Input: 1, Kind: Indicator})
	want(t, fmt.Sprint(e.Classes, e.ClassWeights, e.Weight, e.Plain()), "[-1 1] [1 3] 4 false")
	wantRows(t, applied(e, train, true),
		x{10, 1, 0, 1, 1, 0, 0, 0, 0, 0}, x{20, 0, 1, 0, 3, 1, 0, 0, 1, 1}, x{40, 0, 0, 1, 2, 0, 1, 1, 1, 1}, x{10, 0, 1, 1, 2, 0, 0, 0, 0, 1})
	want(t, [4]Flags(flagsOf(e, train)), [4]Flags{0, Imputed, Imputed, 0})
	for _, note := range []string{`constant or empty: "same"`, `"US" and "us"`, `indicator: "age", "joined"`} {
		if !strings.Contains(strings.Join(e.Notes, "\n"), note) {
			t.Errorf("no note has %q: %q", note, e.Notes)
		}
	}
	e = must(Learn(ctx, train, Options{DropFirst: true, KeepConstant: true}))
	want(t, terms(e), "age country=US member joined same noted missing(age) missing(country) missing(joined) missing(noted)")
	e = must(Learn(ctx, train, Options{DropFirst: true, SkipMissing: true}))
	want(t, terms(e), "age country=NA country=US member joined missing(age) missing(joined)")
}

func TestSpellingsOfALevel(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"Café", " CAFE\u0301", true}, {"New York", "new\u00a0york", true}, {"d'Or", "d’or", true}, {"US", "ＵＳ", true}, {"2", "2.0", true},
		{"0742", "742", false}, {"1.1", "1.10", false}, {"10²", "102", false}, {"cafe", "café", false},
	} {
		if e := must(Learn(ctx, tab("c:c", c.a, c.b, "other"), free)); (e.Width() == 2) != c.same {
			t.Errorf("%q and %q give %s", c.a, c.b, terms(e))
		}
	}
}

func TestClasses(t *testing.T) {
	for _, c := range []struct{ labels, positive, want string }{
		{"10 9 2 9", "", "[2 9 10]"},
		{"10 9 b", "", "[10 9 b]"},
		{"Yes no Yes yes", "", "[no Yes]"},
		{"+1 -1 +1 1.0", "", "[-1 +1]"},
		{"0.0 1.0", "0", "[1.0 0.0]"},
		{"ham spam", "HAM", "[spam ham]"},
		{"a b c d e f g h i A B C D E F G H I", "", "[A B C D E F G H I a b c d e f g h i]"},
	} {
		lines := []string{"x|y:c"}
		for i, label := range strings.Fields(c.labels) {
			lines = append(lines, fmt.Sprint(i, "|", label))
		}
		e := must(Learn(ctx, tab(lines...), Options{Positive: c.positive}))
		want(t, fmt.Sprint(e.Classes), c.want)
		want(t, e.Validate(), nil)
	}
	s, c := parts("x|y", "1|1", "2|0")
	s.Target.Spellings = map[float64]string{0: "0.0", 1: "+1"}
	e := must(Learn(ctx, must(table.New(s, c)), Options{Positive: "0"}))
	want(t, fmt.Sprint(e.Classes), "[+1 0.0]")
	wantRows(t, applied(e, tab("x|y", "5|0", "6|1"), true), x{5, 1}, x{6, 0})
}

func TestUnusableSetsAreExplained(t *testing.T) {
	series := func(n int, format string) []string {
		lines := []string{"x|y"}
		for i := range n {
			lines = append(lines, fmt.Sprintf(format, i, i))
		}
		return lines
	}
	for message, lines := range map[string][]string{
		"no rows":               {"x|y"},
		"every row has weight":  {"x|y|w", "1|0|0"},
		`single class, "1"`:     {"x|y|w", "1|1|1", "2|0|0"},
		"no target":             {"x", "1"},
		"empty in every row":    {"x|y", "1|"},
		"no column is left":     {"x|y", "1|0", "1|1"},
		"looks continuous":      series(10, "%d|%d.5"),
		"use models.Regression": series(500, "%d|%d000"),
		"cut it into classes":   series(500, "%d|0.%d"),
		"not UTF-8":             {"x:c|y", "caf\xe9|0", "b|1"},
		"too large to add up":   {"x|y", "1e308|0", "1.5e308|1"},
	} {
		_, err := Learn(ctx, tab(lines...), Options{})
		wantError(t, err, message)
	}
	_, err := Learn(ctx, tab("x|y", "1|0", "2|1"), Options{Positive: "yes"})
	wantError(t, err, `"yes" is not among the classes: "0", "1"`)
}

func TestIdentifiersAreLeftOutOfFoldsToo(t *testing.T) {
	lines, fold := []string{"index|name:c|day"}, []int(nil)
	for i := range 60 {
		if lines = append(lines, fmt.Sprintf("%d|person %d|%d", i, i, i)); i%3 > 0 {
			fold = append(fold, i)
		}
	}
	want(t, terms(must(Learn(ctx, must(tab(lines...).Subset(fold)), free))), "day")
	s, c := parts(lines...)
	s.Positional, s.Columns[1].Declared = true, true
	want(t, must(Learn(ctx, must(table.New(s, c)), free)).Width(), 62)
}

func TestWideOneHotIsSparse(t *testing.T) {
	lines := []string{"zip:c"}
	for i := range 1000 {
		lines = append(lines, fmt.Sprint(i%200))
	}
	train := tab(lines...)
	e := must(Learn(ctx, train, free))
	want(t, must(e.Apply(ctx, train, false)).Shape().Nonzeros, 1000)
	dense := must(Learn(ctx, train, Options{Task: Unsupervised, Dense: true}))
	want(t, dense.Sparse, false)
	wantRows(t, applied(e, train, false), applied(dense, train, false)...)
}

// The figures are those of scikit-learn's CountVectorizer and TfidfVectorizer.
func TestWords(t *testing.T) {
	want(t, must(Learn(ctx, tab("t:t", "us ｕｓ"), free)).Validate(), nil)
	texts := []string{"Free entry: win a FREE prize, free!", "I'll see you at 10 o'clock_sharp", "Café ÜBER prize 2x²", ""}
	test := tab("t:t", texts[0], "prize café unknown café")
	e := must(Learn(ctx, tab(append([]string{"t:t"}, texts...)...), free))
	want(t, strings.Join(e.Inputs[0].Levels, " "), "10 2x² at café clock_sharp entry free ll prize see win you über")
	wantRows(t, applied(e, test, false), x{5: 1, 6: 3, 8: 1, 10: 1, 12: 0}, x{3: 2, 8: 1, 12: 0})
	e = must(Learn(ctx, tab(append([]string{"t:tfidf"}, texts...)...), free))
	wantRows(t, applied(e, test, false),
		x{5: 0.29333722228100645, 6: 0.8800116668430193, 8: 0.23127043535458108, 10: 0.29333722228100645, 12: 0},
		x{3: 0.9303238670444788, 8: 0.3667390112974172, 12: 0})
}

func TestWeightsAreCopiesAndViewsDoNotLeak(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{40, 41, 300} {
		lines := messy(n, true)
		all, weights := tab(lines...), make([]float64, n)
		copies, picks := lines[:1:1], []int(nil)
		for i := range n * 2 / 3 { // the rest has a level, a word and a label of its own
			for range rng.IntN(3) {
				weights[i]++
				copies, picks = append(copies, lines[i+1]), append(picks, i)
			}
		}
		o := Options{DropFirst: true}
		reference := must(Learn(ctx, tab(copies...), o))
		for _, train := range []*table.Table{must(all.WithWeights(weights)), must(all.Subset(picks))} {
			e := must(Learn(ctx, train, o))
			want(t, terms(e), terms(reference))
			want(t, fmt.Sprint(e.Classes, e.ClassWeights), fmt.Sprint(reference.Classes, reference.ClassWeights))
			wantRows(t, applied(e, all, false), applied(reference, all, false)...)
		}
	}
}

func TestJSONKeepsEveryBit(t *testing.T) {
	train := tab(messy(200, true)...)
	e, loaded := must(Learn(ctx, train, Options{DropFirst: true})), new(Encoding)
	must(0, json.Unmarshal(must(json.Marshal(e)), loaded))
	must(0, loaded.Validate())
	want(t, fmt.Sprint(applied(loaded, train, true)), fmt.Sprint(applied(e, train, true)))

	wide := must(table.New(&table.Schema{Width: 1 << 30, Sparse: true}, &table.Chunk{Block: rows.Block{N: 1, Starts: []int{0, 0}}}))
	want(t, string(must(json.Marshal(must(Learn(ctx, wide, free))))), `{"task":2,"columns":1073741824,"sparse":true,"rules":1}`)
}

func TestValidateRefusesEdits(t *testing.T) {
	good := must(json.Marshal(must(Learn(ctx, tab(messy(50, true)...), Options{DropFirst: true}))))
	for k, edit := range []func(*Encoding){
		func(e *Encoding) { e.Task = 9 },
		func(e *Encoding) { e.Classes[1] = e.Classes[0] },
		func(e *Encoding) { e.Columns = 2 },
		func(e *Encoding) { e.Means = e.Means[1:] },
		func(e *Encoding) { e.Gaps[1] = 99 },
		func(e *Encoding) { e.Sparse = false },
		func(e *Encoding) { e.Inputs[0].Name = e.Inputs[1].Name },
		func(e *Encoding) { e.Inputs[0].Kind = table.Category },
		func(e *Encoding) { e.Inputs[1].Shares = []float64{1} },
		func(e *Encoding) { e.Inputs[1].Levels[0] = e.Inputs[1].Levels[1] },
		func(e *Encoding) { e.Inputs[4].IDF[0] = 0 },
	} {
		var e Encoding
		must(0, json.Unmarshal(good, &e))
		if edit(&e); e.Validate() == nil {
			t.Errorf("edit %d passes", k)
		}
	}
}

func FuzzValidEncodingsAreSafe(f *testing.F) {
	train := tab(messy(12, true)...)
	f.Add(must(json.Marshal(must(Learn(ctx, train, Options{DropFirst: true})))), "2020-01-01")
	f.Add([]byte(`{"task":2,"columns":7,"means":[1,2,3,4,5,6,7],"gaps":[1],"numbered":true,"base":1}`), "1")
	f.Fuzz(func(t *testing.T, encoded []byte, value string) {
		var e Encoding
		if json.Unmarshal(encoded, &e) != nil || e.Validate() != nil || e.Width() > 1000 {
			return
		}
		values := map[string]string{}
		for j := range e.Width() {
			values[e.Term(j).Column] = value
		}
		var row Row
		if e.Strings(&row, values) == nil && !finite(append(row.X, row.Values...)) {
			t.Errorf("the row is not finite: %v %v", row.X, row.Values)
		}
		_ = e.Numbers(&row, make([]float64, e.NumInputs()))
		_ = e.SparseNumbers(&row, []int32{1, 0}, []float64{nan, 1})
		_, _ = e.Apply(ctx, train, true)
	})
}

func TestAFinalFullStopIsNoNewLevel(t *testing.T) {
	e := must(Learn(ctx, tab("plan:c|y", "pro|0", "pro|1", "pro.|0", "v1|1", "v1.|0"), Options{}))
	want(t, terms(e), "plan=pro plan=v1 plan=v1.")
	if notes := strings.Join(e.Notes, "\n"); !strings.Contains(notes, `"pro" and "pro."`) {
		t.Errorf("no note names the spellings: %q", notes)
	}
}
