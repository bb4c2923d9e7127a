package parse

import (
	"testing"

	"github.com/expit-go/expit/internal/data/table"
)

func TestFollowingASchema(t *testing.T) {
	named := Options{Schema: schemaOf(t, "zip;size;day;ok;y\n0742;1,5;31/01/2024;yes;a\n", Options{Target: "y"})}
	bare := Options{Schema: schemaOf(t, "a,1,0742,9\nb,2,0743,9\n", Options{Target: "1", Ignore: []string{"4"}})}
	words := Options{Schema: schemaOf(t, "ham\tone\nham\ttwo\n", Options{Target: "1", Text: []string{"2"}})}
	trailing := Options{Schema: schemaOf(t, "1,2,3,\n0,4,5,\n", Options{Target: "1"})}
	offset := Options{Schema: schemaOf(t, "x,w,o,y\n1,2,3,4\n", Options{Target: "y", Weights: "w", Offset: "o"})}
	memory := Options{Schema: &table.Schema{Width: 2, Positional: true, Target: &table.Target{Name: "y"}}}
	const row = "zip:c size:n day:d ok:b | 1200 1234 2024-02-01 1"
	check(t, []example{
		{name: "kinds and styles", text: "zip;size;day;ok\n1200;1.234;01/02/2024;1\n", options: named, want: row},
		{name: "other order, case and columns", text: "OK,junk,Day,size,ZIP\ntrue,?!,2024-02-01,1234,1200\n", options: named, want: row},
		{name: "header left off", text: "1200;1234;01/02/2024;yes\n", options: named, want: row},
		{name: "the file's own style", text: "size,day\n1.5,01/02/2024\n1.234,01/31/2024\n", options: named, want: "size:n day:d | 1.5 2024-01-02 | 1.234 2024-01-31"},
		{name: "labels stay text", text: "size,y\n1,5\n", options: named, want: "size:n > y | 1 > 5"},
		{name: "word for a number", text: "size,y\nbig,a\n", options: named, want: `error~line 2, column "size"`},
		{name: "another table", text: "p,q\n1,2\n", options: named, want: `error~is missing~"p", "q"`},

		{name: "with the target", text: "b,3,1200,9\n", options: bare, want: "x2:n x3:c > x1 | 3 1200 > b"},
		{name: "without the target", text: "3,1200,9\n", options: bare, want: "x2:n x3:c | 3 1200"},
		{name: "features alone", text: "3,1200\n", options: bare, want: "x2:n x3:c | 3 1200"},
		{name: "header added", text: "y,p,q,r\nb,3,1200,9\n", options: bare, want: "x2:n x3:c > x1 | 3 1200 > b"},
		{name: "trailing separator left off", text: "1,2,3\n", options: trailing, want: "x2:n x3:n > x1 | 2 3 > 1"},
		{name: "trailing separator kept", text: "1,2,3,\n", options: trailing, want: "x2:n x3:n > x1 | 2 3 > 1"},
		{name: "other width", text: "1,2,3,4,5\n", options: bare, want: "error~5 columns~had 4"},

		{name: "text with labels", text: "spam\twin, now\nham\thi\n", options: words, want: "x2:t > x1 | win, now > spam | hi > ham"},
		{name: "text alone", text: "win now, friend\nsee you, then\n", options: words, want: "x2:t | win now, friend | see you, then"},
		{name: "one text alone", text: "call me\n", options: words, want: "x2:t | call me"},

		{name: "weights are optional", text: "x,o,y\n1,3,unknown\n", options: offset, want: "x:n > y | 1 > unknown o3"},
		{name: "an offset is not", text: "x\n1\n", options: offset, want: `error~"o" is missing`},

		{name: "from memory", text: "a,y,b\n1,0,2\n", options: memory, want: "a:n b:n > y | 1 2 > 0"},
		{name: "from memory, too wide", text: "1,0,2\n", options: memory, want: "error~3 features~Target"},
	})
}

func TestLIBSVM(t *testing.T) {
	fromZero := Options{Schema: schemaOf(t, "1 0:1 2:5\n", Options{})}
	fromOne := Options{Schema: schemaOf(t, "1 1:1 3:5\n", Options{})}
	check(t, []example{
		{name: "plain", text: "+1 1:0.5 3:-2e-1 \r\n-1\n-1\t2:07\n", want: "3 from 1 > label | 0:0.5 2:-0.2 > 1 | > -1 | 1:7 > -1"},
		{name: "remarks and queries", text: "# by hand\n2 qid:7 0:1 # first\n\n", want: "1 from 0 > label | 0:1 > 2", note: "line 3"},
		{name: "named labels", text: "cat 1:1 2:1\ndog 2:1 3:1\n", want: "3 from 1 > label | 0:1 1:1 > cat | 1:1 2:1 > dog"},
		{name: "no labels", text: "1:1 2:3\n2:4\n", want: "2 from 1 | 0:1 1:3 | 1:4"},
		{name: "base and width from the schema", text: "1 2:5\n", options: fromZero, want: "3 from 0 > label | 2:5 > 1"},
		{name: "narrower", text: "1 1:5\n", options: fromOne, want: "3 from 1 > label | 0:5 > 1"},
		{name: "wider", text: "1 9:5\n", options: fromOne, want: "9 from 1 > label | 8:5 > 1"},
		{name: "other base", text: "1 1:5\n1 0:5\n", options: fromOne, want: "error~line 2~from 1"},
		{name: "huge index", text: "1 1:1\n1 2147483648:1\n", want: "error~line 2~2147483648~limit of 67108864"},
		{name: "index twice", text: "1 1:1\n1 2:1 2:3\n", want: "error~line 2"},
		{name: "bad pair", text: "1 1:1\n1 1:1 2:x\n", want: `error~line 2~"2:x"`},
		{name: "negative index", text: "1 1:1\n1 -2:1\n", want: `error~line 2~"-2:1"`},
		{name: "many labels", text: "1,2 1:1\n", want: "error~line 1~list of labels"},
		{name: "columns named", text: "1 1:1\n", options: Options{Weights: "w"}, want: "error~LIBSVM"},
	})
}
