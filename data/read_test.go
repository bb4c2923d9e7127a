package data_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/testfile"
)

// The counts are those that the sets' authors give. Kinds are by first letter.
func TestReferenceFilesNeedOnlyATarget(t *testing.T) {
	for _, c := range []struct {
		file, target string
		rows, width  int
		kinds        string // empty if all are numbers
	}{
		{"classic/SAheart.csv", "chd", 462, 10, "nnnnncnnnn"},
		{"classic/curvefitting.csv", "t", 10, 1, ""},
		{"classic/endometrial.csv", "HG", 79, 3, ""},
		{"classic/ex2data2.txt", "3", 118, 2, ""},
		{"classic/faithful.csv", "", 272, 3, ""},
		{"classic/letter-recognition.data", "1", 20000, 16, ""},
		{"classic/spambase.data", "58", 4601, 57, ""},
		{"classic/synth.te", "yc", 1000, 2, ""},
		{"classic/synth.tr", "yc", 250, 2, ""},
		{"classic/table_1_1.csv", "", 10, 5, ""},
		{"classic/ucla_binary.csv", "admit", 400, 3, ""},
		{"classic/vowel.test", "y", 462, 11, ""},
		{"classic/vowel.train", "y", 528, 11, ""},
		{"messy/SMSSpamCollection", "1", 5574, 1, "t"},
		{"messy/adult.data", "15", 32561, 14, "ncncncccccnnnc"},
		{"messy/adult.test", "15", 16281, 14, "ncncncccccnnnc"},
		{"messy/bank.csv", "y", 4521, 16, "ncccbnbbcncnnnnc"},
		{"messy/creditcard_sample_891.csv", "Class", 891, 30, ""},
		{"messy/german.data", "21", 1000, 20, "cnccnccnccncnccncncc"},
		{"messy/penguins.csv", "species", 344, 7, "cnnnncn"},
		{"messy/titanic.csv", "Survived", 891, 11, "nnccnnncncc"},
		{"messy/winequality-red.csv", "quality", 1599, 11, ""},
		{"sparse/a1a", "", 1605, 119, ""},
		{"sparse/a1a.t", "", 30956, 123, ""},
		{"sparse/heart_scale", "", 270, 13, ""},
		{"sparse/rcv1_small.train.libsvm", "", 1000, 47117, ""},
	} {
		o := data.Options{Target: c.target}
		if c.kinds == "t" {
			o.Text = []string{"2"}
		}
		path := testfile.External(t, c.file)
		ds, err := data.ReadFile(path, o)
		if err != nil {
			t.Error(err)
			continue
		}
		kinds := ""
		for _, column := range ds.Schema().Columns() {
			kinds += column.Kind.String()[:1]
		}
		if c.kinds == "" {
			kinds = strings.Trim(kinds, "n")
		}
		if ds.Rows() != c.rows || ds.Schema().Width() != c.width || kinds != c.kinds {
			t.Errorf("%s: %d × %d, %s; want %d × %d, %s", c.file, ds.Rows(), ds.Schema().Width(), kinds, c.rows, c.width, c.kinds)
		}
		if again, err := data.ReadFile(path, data.Options{Schema: ds.Schema()}); err != nil || again.Rows() != c.rows || again.Schema().String() != ds.Schema().String() {
			t.Errorf("%s reads otherwise with its own schema: %v", c.file, err)
		}
	}
}

func TestCSVSpectrum(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testfile.External(t, "csv-spectrum"), "csvs", "*.csv"))
	if len(paths) == 0 {
		t.Fatal("no files")
	}
	for _, path := range paths {
		twin, err := os.ReadFile(testfile.External(t, "csv-spectrum/json/"+strings.TrimSuffix(filepath.Base(path), "csv")+"json"))
		var want []map[string]string
		if err != nil || json.Unmarshal(twin, &want) != nil {
			t.Fatal(path, err)
		}
		ds, err := data.ReadFile(path, data.Options{})
		if err != nil || ds.Rows() != len(want) || ds.Schema().Width() != len(want[0]) {
			t.Fatalf("%s has the wrong shape: %v", path, err)
		}
		for name := range want[0] {
			cells, err := ds.Strings(name)
			if err != nil {
				t.Fatal(path, err)
			}
			for i, cell := range cells {
				if cell != strings.ReplaceAll(want[i][name], "\r\n", "\n") {
					t.Errorf("%s row %d: %q, want %q", path, i+1, cell, want[i][name])
				}
			}
		}
	}
}

func TestCellsAgreeWithTheStandardLibrary(t *testing.T) {
	path := testfile.Shipped("breast_cancer.csv")
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	records, err := csv.NewReader(f).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	names := records[0]
	for _, memory := range []int64{0, 64 << 10} {
		ds, err := data.ReadFile(path, data.Options{Target: names[len(names)-1], MaxMemory: memory})
		if err != nil {
			t.Fatal(err)
		}
		for j, name := range names[:len(names)-1] {
			var want []float64
			for _, r := range records[1:] {
				v, _ := strconv.ParseFloat(r[j], 64)
				want = append(want, v)
			}
			if got, err := ds.Numbers(name); err != nil || !slices.Equal(got, want) {
				t.Errorf("MaxMemory %d: column %q differs: %v", memory, name, err)
			}
		}
		ds.Close()
	}
}

func TestStandardInput(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func(old *os.File) { os.Stdin = old }(os.Stdin)
	os.Stdin = r
	_, _ = w.WriteString("x,y\n1,0\n2\n")
	w.Close()
	if _, err := data.ReadFile("-", data.Options{}); err == nil || !strings.Contains(err.Error(), "standard input line 3") {
		t.Errorf("got %v", err)
	}
}

func TestReadersLinkNoHeavyLibrary(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, library := range []string{"gorgonia", "gonum", "parquet"} {
		if strings.Contains(string(out), library) {
			t.Errorf("package data links %s", library)
		}
	}
}

func TestSchemaGivesCopiesAndReadsLaterFiles(t *testing.T) {
	read := func(text string, o data.Options) *data.Schema {
		ds, err := data.Read(strings.NewReader(text), o)
		if err != nil {
			t.Fatal(err)
		}
		return ds.Schema()
	}
	s := read("x,town,w,y\n1,a,2,no\n2,b,1,yes\n", data.Options{Target: "y", Weights: "w"})
	s.Columns()[1].Levels[0], s.Target().Levels[0] = "changed", "changed"
	if got := fmt.Sprint(s.Columns(), *s.Target()); got != "[{x number []} {town category [a b]}] {y category [no yes]}" {
		t.Error(got)
	}
	if next := read("cost,town,x\n5,a,1\n", data.Options{Schema: s, Extra: []string{"cost", "x"}}); fmt.Sprint(next.Names()) != "[x town cost]" || s.Width() != 2 {
		t.Errorf("read %v by %v", next.Names(), s.Names())
	}
	if next := read("x,town,w\n1,a,\n", data.Options{Schema: s, Ignore: []string{"w"}}); next.Weights() != "" || s.Weights() != "w" {
		t.Errorf("read weights %q by %q", next.Weights(), s.Weights())
	}
}
