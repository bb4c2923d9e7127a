package parse

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	clean      = "size,town,y\n1.5,Oslo,0\n-20,Rome,1\n3,Oslo,1\n"
	cleanTable = "size:n town:c > y | 1.5 Oslo > 0 | -20 Rome > 1 | 3 Oslo > 1"
)

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.String()
}

func TestSavingsOfOneTable(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swap(",", "\t", "\n", "\r\n"))
	var examples []example
	for _, e := range [][3]string{
		{"clean", clean},
		{"semicolons", swap(",", ";")},
		{"decimal comma", swap(",", ";", ".", ",")},
		{"quoted decimal comma", swap("1.5", `"1,5"`)},
		{"tabs", swap(",", "\t")},
		{"bars", swap(",", " | ")},
		{"runs of spaces", " " + swap(",", "  \t", "\n", " \n ")},
		{"padding", swap(",", " , ")},
		{"all quoted", `"` + strings.TrimSuffix(swap(",", `","`, "\n", "\"\n\""), `"`)},
		{"padded quotes", swap("Oslo", ` "Oslo" `)},
		{"quotes between spaces", swap(",", " ", "Oslo", `"Oslo"`, "\n", " \n")},
		{"CRLF", swap("\n", "\r\n")},
		{"CR", swap("\n", "\r")},
		{"no last line end", strings.TrimSpace(clean)},
		{"BOM", "\ufeff" + clean},
		{"UTF-16", utf16},
		{"gzip", zipped(clean)},
		{"gzipped UTF-16", zipped(utf16)},
		{"trailing separators", swap("\n", ",\n")},
		{"trailing separators below the header", swap("0\n", "0,\n", "1\n", "1,\n")},
		{"NumPy header", "# " + clean},
		{"NumPy header with spaces", "# " + swap(",", " ")},
		{"empty rows", swap("Rome,1\n", "Rome,1\n\n , ,\n\"\",\"\",\"\"\n"), "line 4: skipped an empty row (3 in all)"},
		{"title", "Sales by town\n\n" + clean, `line 1: skipped 1 line above the table, starting with "Sales by town"`},
		{"padded title", "Sales,,\n,,\n" + clean, `"Sales"`},
		{"title with commas", "Sales, first quarter, north, final\n" + clean, "skipped 1 line"},
		{"remarks", "# made: 2024-01-01\n# by: hand\n" + clean, "skipped 2 lines"},
		{"rule", swap("y\n", "y\n----,,-\n"), "dashes"},
		{"group names", "Inputs,,Output\n" + clean, "skipped 1 line"},
		{"Excel's sep line", "sep=;\n" + swap(",", ";"), "sep="},
	} {
		examples = append(examples, example{e[0], e[1], Options{Target: "y"}, cleanTable, e[2]},
			example{e[0] + " by number", e[1], Options{Target: "3"}, cleanTable, e[2]})
	}
	check(t, examples)
}

func TestHeaders(t *testing.T) {
	check(t, []example{
		{name: "none", text: "1,a\n2,b\n", options: Options{Target: "2"}, want: "x1:n > x2 | 1 > a | 2 > b"},
		{name: "none, under a title", text: "|junk here\n1, a, 5\n2, b, 6\n", want: "x1:n x2:c x3:n | 1 a 5 | 2 b 6", note: "junk"},
		{name: "none, with gaps first", text: "a,,\nb,1,2\nc,3,4\n", want: "x1:c x2:n x3:n | a _ _ | b 1 2 | c 3 4"},
		{name: "none, decimal commas", text: "1,5;2,5\n3,5;4,5\n", want: "x1:n x2:n | 1.5 2.5 | 3.5 4.5"},
		{name: "none, all text", text: "a,p\nb,q\na,q\n", want: "x1:c x2:c | a p | b q | a q"},
		{name: "all text", text: "u,v\na,p\nb,p\n", want: "u:c v:c | a p | b p", note: "took this line for the header"},
		{name: "a name that is also a level", text: "smoker,a,b\nsmoker,1,2\nnever,3,4\n", want: "smoker:c a:n b:n | smoker 1 2 | never 3 4"},
		{name: "one row", text: "1,2\n", want: "x1:n x2:n | 1 2"},
		{name: "one column", text: "x\n1\n2\n", want: "x:n | 1 | 2"},
		{name: "years", text: "town,2019,2020\nOslo,5,9\nRome,7,3\n", want: "error~line 1~Header"},
		{name: "years and a name", text: "y,2019,2020\n1,5,9\n0,7,3\n", options: Options{Target: "y"}, want: "2019:n 2020:n > y | 5 9 > 1 | 7 3 > 0"},
		{name: "numbered by pandas", text: "0,1,2\n0.5,1.5,1\n2.5,3.5,0\n", want: "error~line 1~Header"},
		{name: "word in the first row", text: "1,oops,7\n2,5,6\n3,4,5\n", want: "error~line 1~Header"},
		{name: "forced", text: "5,6\n1,2\n", options: Options{Header: WithHeader, Target: "6"}, want: "5:n > 6 | 1 > 2"},
		{name: "denied", text: "u,v\na,p\n", options: Options{Header: NoHeader}, want: "x1:c x2:c | u v | a p"},
		{name: "R's row names", text: "\"a\" \"b\"\n\"1\" 5 6\n\"2\" 7 8\n", want: "row.names:n a:n b:n | 1 5 6 | 2 7 8"},
		{name: "no name", text: ",a\n0,5\n1,6\n", want: "Unnamed: 0:n a:n | 0 5 | 1 6"},
		{name: "name twice", text: "a,b,a\n1,2,3\n", want: "error~columns 1 and 3~Ignore"},
		{name: "name twice, ignored", text: "a,b,a\n1,2,3\n", options: Options{Ignore: []string{"3"}}, want: "a:n b:n | 1 2"},
		{name: "only", text: "a,b\n", want: "error~no rows"},
		{name: "empty", text: " \n", want: "error~no rows"},
	})
}

func TestQuotes(t *testing.T) {
	text := Options{Text: []string{"2"}}
	check(t, []example{
		{name: "line ends", text: "a,b\n1,\"x\n2,y\r\n\"\"z\"\"\"\n3,w\n", want: "a:n b:c | 1 x\n2,y\n\"z\" | 3 w"},
		{name: "lines are still counted", text: "a,b\n1,\"x\n\ny\"\n2\n3,z\n", want: "error~line 5"},
		{name: "inches", text: "a,b\n1,5\" disk\n2,3\" disk\n", want: "a:n b:c | 1 5\" disk | 2 3\" disk"},
		{name: "left open", text: "a,b\n1,x\n2,\"y\n3,z\n", want: "error~line 3~NoQuotes"},
		{name: "as text", text: "a,b\n1,x\n2,\"y\n", options: Options{NoQuotes: true}, want: "a:n b:c | 1 x | 2 \"y"},
		{name: "bare among tabs", text: "1\t\"Hi\" he said\n2\t\"ok\"\n", options: text, want: "x1:n x2:t | 1 \"Hi\" he said | 2 \"ok\"", note: "read as text"},
		{name: "swallowing rows", text: "1\tw\n2\t\"x\n3\ty\n4\tz\"\n", options: text, want: "x1:n x2:t | 1 w | 2 \"x | 3 y | 4 z\""},
		{name: "proper among tabs", text: "a\tb\n1\t\"x\ny\"\n2\t\"p\tq\"\n", want: "a:n b:c | 1 x\ny | 2 p\tq"},
	})
}

func TestBrokenFiles(t *testing.T) {
	y := Options{Target: "y"}
	check(t, []example{
		{name: "short row", text: clean + "4,Oslo\n", options: y, want: "error~line 5~2 cells~3 columns"},
		{name: "long row", text: clean + "4,5,Oslo,1\n", options: y, want: "error~line 5~4 cells"},
		{name: "long row that ends empty", text: clean + "4,5,1,\n", options: y, want: "error~line 5~4 cells"},
		{name: "short first row", text: "1,2\n1,2,3\n4,5,6\n", want: "error~line 1~2 cells"},
		{name: "short row between spaces", text: "1 2 3\n4 5 \n6 7 8\n", want: "error~line 2~2 cells"},
		{name: "all rows long", text: "x,y\n1,5,0\n2,5,1\n", options: y, want: "error~line 2~3 cells"},
		{name: "units", text: "x,y\ncm,kg\n1,2\n3,4\n5,6\n", options: y, want: "error~line 2~\"cm\""},
		{name: "totals", text: "town,y\nOslo,1\nRome,2\nTotal,3\n", options: y, want: "error~line 4~totals"},
		{name: "Latin-1", text: clean + "1,K\xf6ln,0\n", want: "error~line 5~0xf6~UTF-8"},
		{name: "workbook", text: "PK\x03\x04...", want: "error~workbook"},
		{name: "cut-off gzip", text: zipped(clean)[:30], want: "error~unexpected EOF"},
		{name: "Parquet", text: "PAR1\x00\x00PAR1", want: "error~expit/data/parquet"},
		{name: "separator", text: clean, options: Options{Separator: '"'}, want: "error~Separator"},
	})
}

func TestLimits(t *testing.T) {
	for text, want := range map[string]string{
		strings.Repeat("1", maxLine+200<<10):   "limit of 32 MiB",
		strings.Repeat("1,", maxColumns) + "1": "limit of 1000000",
	} {
		if got, _ := outcome(t, text, Options{}); !strings.Contains(got, want) {
			t.Errorf("got %.200s, want %s", got, want)
		}
	}
}
