package parse

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSkippedRows(t *testing.T) {
	skip := func(rows ...int) Options { return Options{Target: "y", SkipRows: rows} }
	const survey = "x,y\r\n\"How old,\r\nare you?\",Why?\r\n5,1\r\n"
	known := Options{Schema: schemaOf(t, survey, skip(2))}
	answers := strings.Repeat("a,no\nb,yes\n", 20)
	check(t, []example{
		{"a row of two lines", survey + "oops\r\n6,1", skip(4, 2), shown("n", "5", "6"), "skipped 2 rows"},
		{"lines keep their numbers", survey + "6,1,1\r\n", skip(2), "error~line 5", ""},
		{"empty rows count", "a;b;c\n\nx,y\n5,1\nTotal,1\n", skip(1, 5), shown("n", "5"), ""},
		{"row 0", survey, skip(0), "error~from 1", ""},
		{"the same captions again", survey, known, shown("n", "5"), "skipped 1 row"},
		{"new rows without them", cells(",", "6", "7"), known, shown("n", "6", "7"), ""},
		{"captions over categories", "x,y\nWhich?,Would you?\n" + answers, skip(), "error~line 2~SkipRows", ""},
	})
	if got, notes := outcome(t, cells(",", strings.Fields(strings.Repeat("5 ", 40_000)+"oops")...), skip(40_002)); !strings.Contains(notes, "line 40002: skipped 1 row") || strings.Count(got, "|") != 40_000 {
		t.Errorf("a row far down: got %.100s, %s", got, notes)
	}
	if got, _ := outcome(t, "x,y\nrare,no\n"+answers, skip()); strings.HasPrefix(got, "error") {
		t.Error(got)
	}
}

func TestNamedEncodings(t *testing.T) {
	in := func(name string) Options { return Options{Target: "y", Encoding: name} }
	known := Options{Schema: schemaOf(t, cells(",", "K\xf6ln"), in("latin-1"))}
	check(t, []example{
		{"none", cells(",", "K\xf6ln"), in(""), "error~line 2~Encoding", ""},
		{"Windows", cells(",", "K\xf6ln \x80"), in("CP1252"), shown("c", "Köln €"), ""},
		{"Japanese", cells(",", "\x93\x8c\x8b\x9e"), in("shift_jis"), shown("c", "東京"), ""},
		{"DOS", cells(",", "K\x94ln"), in("IBM850"), shown("c", "Köln"), ""},
		{"Polish", cells(",", "\xa3\xf3d\xbc"), in("ISO-8859-2"), shown("c", "Łódź"), ""},
		{"Chinese", cells(",", "\xb1\xb1\xbe\xa9"), in("gb2312"), shown("c", "北京"), ""},
		{"UTF-16 with no mark", strings.Join(strings.Split(cells(",", "a"), ""), "\x00") + "\x00", in("utf-16le"), shown("c", "a"), ""},
		{"a mark goes first", "\ufeff" + cells(",", "Köln"), in("windows-1252"), shown("c", "Köln"), ""},
		{"UTF-8 is still checked", cells(",", "K\xf6ln"), in("utf8"), "error~line 2", ""},
		{"unknown", cells(",", "a"), in("klingon"), `error~"klingon"`, ""},
		{"remembered", cells(",", "K\xf6ln"), known, shown("c", "Köln"), ""},
		{"new rows in UTF-8", cells(",", "Köln"), known, shown("c", "Köln"), ""},
	})
}

func TestFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, text := range map[string]string{
		"run=1/set/year=2020/town=S%C3%A3o Paulo/a.csv":             "x,y\n1,0\n",
		"run=1/set/year=2020/town=__HIVE_DEFAULT_PARTITION__/a.csv": "x,y\n2,1\n",
		"run=1/set/_SUCCESS": "", "run=1/set/_temporary/a.csv": "junk", "run=1/set/.a.crc": "junk",
		"bare/k=a/part": "1,0\n2,1\n", "bare/k=b/part": "3,0\n4,1\n",
		"plain": "5,0\n", "delta/_delta_log/0.json": "{}", "empty/_SUCCESS": "",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ path, target, want string }{
		{"run=1/set", "y", "x:n year:n town:c > y | 1 2020 São Paulo > 0 | 2 2020 _ > 1"},
		{"run=1/set/*/*/a.csv", "y", "x:n town:c > y | 1 São Paulo > 0 | 2 _ > 1"},
		{"run=1/set/year=2020/town=S%C3%A3o Paulo/a.csv", "y", "x:n > y | 1 > 0"},
		{"bare", "k", "x1:n x2:n > k | 1 0 > a | 2 1 > a | 3 0 > b | 4 1 > b"},
		{"delta", "y", "Delta"},
		{"bare/k=a/part+plain", "2", "x1:n > x2 | 1 > 0 | 2 > 1 | 5 > 0"},
		{"empty", "y", "no files"},
	} {
		tab, err := Files(t.Context(), strings.Split(c.path, "+"), Options{Target: c.target})
		if err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", c.path, err)
		} else if err == nil && show(t, tab) != c.want {
			t.Errorf("%s: got %s", c.path, show(t, tab))
		}
	}
}
