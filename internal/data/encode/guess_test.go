package encode

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

func TestCaseIsIgnoredOnlyWhereThatLosesNothing(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		spellings string
		effect    bool // of the first spelling, on the target
		levels    int
	}{
		{"Male male Female female", false, 2},
		{"M m F f", false, 2},
		{"NY ny CA", false, 2},
		{"Male male", false, 0},
		{"AA Aa aa", false, 3},
		{"mW MW kW", false, 3},
		{"Mb MB", false, 2},
		{"Mb MB GB", true, 3},
		{"Polish polish wax", true, 3},
	} {
		spellings := strings.Fields(c.spellings)
		for _, task := range []Task{Classify, Regress} {
			for _, weight := range []float64{1, 1e-9} {
				lines := []string{"c:c|x|w|y"}
				for i := range 400 {
					k, y := rng.IntN(len(spellings)), rng.IntN(2)
					if c.effect && k == 0 && i%4 > 0 {
						y = 1
					}
					lines = append(lines, fmt.Sprintf("%s|%d|%g|%d", spellings[k], i%7, weight, y))
				}
				if e := must(Learn(ctx, tab(lines...), Options{Task: task})); e.Width()-1 != c.levels {
					t.Errorf("%s, task %d, weights of %g: got %s", c.spellings, task, weight, terms(e))
				}
			}
		}
	}
	for labels, classes := range map[string]string{"AA Aa aa": "[AA Aa aa]", "Y y N n Y N": "[N Y]", "mW MW": "[MW mW]", "A a B b": "[A B a b]"} {
		lines := []string{"x|y:c"}
		for i, label := range strings.Fields(labels) {
			lines = append(lines, fmt.Sprint(i, "|", label))
		}
		e := must(Learn(ctx, tab(lines...), Options{}))
		want(t, fmt.Sprint(e.Classes, e.Validate()), classes+" <nil>")
	}
}

func TestIdentifiersThatRepeatAreCategories(t *testing.T) {
	lines, fold := []string{"store_id|order_id|y"}, []int(nil)
	for i := range 60 {
		if lines = append(lines, fmt.Sprintf("%d|%d|%d", 100_000*(1+i%3), 7*i, i%2)); i%3 > 0 {
			fold = append(fold, i)
		}
	}
	all := tab(lines...)
	want(t, terms(must(Learn(ctx, all, Options{}))), "store_id=100000 store_id=200000 store_id=300000")
	e := must(Learn(ctx, must(all.Subset(fold)), Options{}))
	wantRows(t, applied(e, all, false)[:3], x{0, 0}, x{1, 0}, x{0, 1})

	halves := must(table.Merge(must(tab(lines[:31]...).FullStats(ctx)), must(tab(append(lines[:1:1], lines[31:]...)...).FullStats(ctx))))
	want(t, must(Learn(ctx, table.NewRemote(halves, farAway{}), Options{})).Width(), 3)
}

type farAway struct{ table.Remote }

func TestWordsOfOtherScripts(t *testing.T) {
	for text, words := range map[string]string{
		"अच्छा खाना, है।":       "अच्छा खाना है",
		"\u095eिल्म":            "फ़िल्म",
		"Cafe\u0301 ÉTÉ":        "café été",
		"服务很好。好":                "服务 务很 很好 好",
		"新iPhone手机15台":          "新 iphone 手机 15 台",
		"このカメラは良い":              "この カメラ は良 良い",
		"ดีมาก":                 "ดีม มา าก",
		"한국어 문장":                "한국어 문장",
		"می\u200cخواهم שָׁלוֹם": "می\u200cخواهم " + norm.NFC.String("שָׁלוֹם"),
	} {
		var got []string
		new(table.Tokenizer).Each(text, false, func(word []byte) { got = append(got, string(word)) })
		want(t, strings.Join(got, " "), words)
	}
}

func TestMissingCodesHoldForEveryFormOfRow(t *testing.T) {
	s, c := parts("age|town:c", "10|Oslo", "30|Rome", "|")
	s.Missing = []string{"-999", "refused"}
	e := must(Learn(ctx, must(table.New(s, c)), free))
	gaps := x{20, 0, 0, 1, 1}
	wantRows(t, applied(e, tab("age|town:c", "-999|Refused"), false), gaps)
	var row Row
	must(0, e.Strings(&row, map[string]string{"age": " -999.0", "town": "refused"}))
	wantRows(t, [][]float64{row.X}, gaps)
	must(0, e.Values(&row, map[string]any{"age": json.Number("-999"), "town": -999}))
	wantRows(t, [][]float64{row.X}, gaps)

	s, c = parts("age", "10", "30")
	s.Missing = []string{"-999"}
	e = must(Learn(ctx, must(table.New(s, c)), free))
	wantRows(t, applied(e, tab("age", "-999"), false), x{20})
	must(0, e.Numbers(&row, x{-999}))
	wantRows(t, [][]float64{row.X}, x{20})
}

func TestOnlyTheColumnsThatOccurAreEncoded(t *testing.T) {
	const width = 1 << 24
	sparse := func(numbered bool, index []int32, values x) *table.Table {
		s := &table.Schema{Width: width, Sparse: true, Numbered: numbered, Base: 1}
		return must(table.New(s, &table.Chunk{Block: rows.Block{N: 2, Starts: []int{0, 1, len(index)}, Index: index, Values: values}}))
	}
	for _, numbered := range []bool{false, true} {
		var e Encoding
		must(0, json.Unmarshal(must(json.Marshal(must(Learn(ctx, sparse(numbered, []int32{width - 1, 4, width - 1}, x{nan, 2, 3}), free)))), &e))
		must(0, e.Validate())
		want(t, terms(&e), "x5 x16777216 missing(x16777216)")
		want(t, e.Schema().Width, width)
		test := sparse(numbered, []int32{4, 1, width - 1}, x{7, 8, nan})
		wantRows(t, applied(&e, test, false), x{7, 0, 0}, x{0, 3, 1})
		want(t, [2]Flags(flagsOf(&e, test)), [2]Flags{0, Unseen | Imputed})
		var row Row
		must(0, e.SparseNumbers(&row, []int32{0, width - 1}, x{5, 6}))
		want(t, fmt.Sprint(row.Index, row.Values, row.Flags), fmt.Sprint("[1] [6] ", Unseen))
		must(0, e.Strings(&row, map[string]string{"x5": "1", "x16777216": "2"}))
		want(t, fmt.Sprint(row.Index, row.Values), "[0 1] [1 2]")
	}
}
