package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/models"
)

var (
	splits    = flag.Int("splits", 3, "test each real table on this `number` of its quarters")
	interpret = flag.Bool("interpret", false, "also fit interpret's model to the real tables, which needs a longer -patience on the larger ones")
)

// A realTable is a file in the folder of EXPIT_DATA, on which test losses are compared.
type realTable struct {
	name, path, target string
	quantity           bool
	ignore             []string
}

func (t realTable) String() string { return t.name }

var realTables = []realTable{
	{name: "adult", path: "messy/adult.data", target: "15"},
	{name: "bank", path: "messy/bank.csv", target: "y"},
	{name: "spambase", path: "classic/spambase.data", target: "58"},
	{name: "german", path: "messy/german.data", target: "21"},
	{name: "red-wine", path: "messy/winequality-red.csv", target: "quality", quantity: true},
	{name: "letter", path: "classic/letter-recognition.data", target: "1"},
	{name: "insteval", path: "families/insteval.csv", target: "y", quantity: true},
	{name: "titanic", path: "messy/titanic.csv", target: "Survived", ignore: []string{"PassengerId", "Name", "Ticket", "Cabin"}},
	{name: "creditcard", path: "messy/creditcard_sample_891.csv", target: "Class"},
	{name: "breast-cancer", path: "ship/breast_cancer.csv", target: "31"},
	{name: "vowel", path: "classic/vowel.train", target: "y", ignore: []string{"row.names"}},
	{name: "heart", path: "classic/SAheart.csv", target: "chd", ignore: []string{"row.names"}},
	{name: "admissions", path: "classic/ucla_binary.csv", target: "admit"},
	{name: "penguins", path: "messy/penguins.csv", target: "species"},
	{name: "sleepstudy", path: "families/sleepstudy.csv", target: "Reaction", quantity: true},
	{name: "wine", path: "ship/wine.csv", target: "cultivar"},
	{name: "iris", path: "ship/iris.csv", target: "species"},
	{name: "quine", path: "families/quine.csv", target: "Days", quantity: true},
	{name: "mcycle", path: "families/mcycle.csv", target: "accel", quantity: true},
}

// The first peer is the one that the others are measured against.
var (
	tablePeers = []string{"lightgbm", "interpret-core"}
	tableForms = []string{"linear", "hidden 64", "additive", "network", "best"}
)

// forms returns the models of tableForms, as the command makes them.
func (t realTable) forms() []expit.Fitter {
	with := func(f graph.Func) expit.Fitter {
		if t.quantity {
			return models.Regression{F: f, Prior: models.AutoPrior{}, Seed: *seed}
		}
		return models.Logistic{F: f, Prior: models.AutoPrior{}, Seed: *seed}
	}
	var base models.Base = models.Logistic{Seed: *seed}
	if t.quantity {
		base = models.Regression{Seed: *seed}
	}
	hidden := layers.Chain(layers.Tame(), layers.Dense(64), layers.ReLU, layers.Output())
	return []expit.Fitter{with(nil), with(hidden), with(layers.Additive()), models.Network{Base: base}, models.Best{Base: base}}
}

// split writes the table as two plain files, which both sides read. Every fourth row, from the given one, is for the test.
func (t realTable) split(first int) (stem string) {
	folder := os.Getenv("EXPIT_DATA")
	if folder == "" {
		need(errors.New("set EXPIT_DATA to the folder of the reference sets"))
	}
	ds := must(data.ReadFile(filepath.Join(folder, t.path), data.Options{Target: t.target, Ignore: t.ignore}))
	defer ds.Close()
	header, columns := []string{"y"}, [][]string{must(ds.Labels())}
	for j, name := range ds.Schema().Names() {
		header, columns = append(header, "c"+strconv.Itoa(j)), append(columns, must(ds.Strings(name)))
	}
	records := map[bool][][]string{false: {header}, true: {header}}
	for row := range ds.Rows() {
		var record []string
		for _, column := range columns {
			record = append(record, column[row])
		}
		records[row%4 == first] = append(records[row%4 == first], record)
	}
	stem = filepath.Join(*cache, fmt.Sprint(t.name, "-", first))
	for tested, ending := range map[bool]string{false: ".train.csv", true: ".test.csv"} {
		var file bytes.Buffer
		need(csv.NewWriter(&file).WriteAll(records[tested]))
		need(os.WriteFile(stem+ending, file.Bytes(), 0o644))
	}
	return stem
}

// measure returns each model's time on a split, with its test loss as the value. The peers' come last.
func (t realTable) measure(stem string, peers []string) (all []timing) {
	train := must(data.ReadFile(stem+".train.csv", data.Options{Target: "y"}))
	test := must(data.ReadFile(stem+".test.csv", data.Options{Schema: train.Schema()}))
	metric, kind := eval.ByLogLoss, "classes"
	if t.quantity {
		metric, kind = eval.ByRMSE, "quantity"
	}
	for _, form := range t.forms() {
		var m *expit.Model
		seconds := elapsed(func() { m = fit(form, train) })
		all = append(all, timing{Seconds: seconds, Values: []float64{metric.Of(must(eval.Measure(context.Background(), m, test)))}})
	}
	for _, peer := range peers {
		all = append(all, request{Job: "table", Kind: kind, Solvers: peer, Stem: stem, Patience: patience.Seconds()}.ask(python))
	}
	return all
}

// A score is a test loss and a time. The loss is NaN if a run was given up.
type score struct{ loss, seconds float64 }

func (s score) String() string {
	if math.IsNaN(s.loss) {
		return "> " + duration(s.seconds)
	}
	return fmt.Sprintf("%#.4g, %s", s.loss, duration(s.seconds))
}

func geometricMean(scores []score) (mean score) {
	for _, s := range scores {
		mean.loss, mean.seconds = mean.loss+math.Log(s.loss), mean.seconds+math.Log(s.seconds)
	}
	return score{math.Exp(mean.loss / float64(len(scores))), math.Exp(mean.seconds / float64(len(scores)))}
}

// tables prints each model's test loss and time on each table, and then its ratios to each peer's, on the tables that the peer finished.
func (r *report) tables(tables []realTable) {
	if len(tables) == 0 {
		return
	}
	peers := tablePeers
	if r.oursOnly {
		peers = nil
	} else if !*interpret {
		peers = peers[:1]
	}
	names := slices.Concat(tableForms, peers)
	tableHead(r.w, append([]string{"test loss and time"}, names...)...)
	var lines [][]score
	for _, t := range tables {
		r.try(func() {
			bySplit, line, cells := make([][]score, len(names)), []score{}, []string{t.name}
			for first := range min(max(*splits, 1), 4) {
				for i, run := range t.measure(t.split(first), peers) {
					if run.Unfinished {
						run.Values = []float64{math.NaN()}
					}
					bySplit[i] = append(bySplit[i], score{run.Values[0], run.Seconds})
					if run.Version != "" {
						r.versions[run.Version] = true
					}
				}
			}
			for _, scores := range bySplit {
				line = append(line, geometricMean(scores))
				cells = append(cells, line[len(line)-1].String())
			}
			lines = append(lines, line)
			tableRow(r.w, cells...)
		}, t.name)
	}
	for peer := len(tableForms); peer < len(names); peer++ {
		finished := slices.DeleteFunc(slices.Clone(lines), func(line []score) bool { return math.IsNaN(line[peer].loss) })
		cells := []string{fmt.Sprintf("**over %s**, on %d tables", names[peer], len(finished))}
		for i := range tableForms {
			var ratios []score
			for _, line := range finished {
				ratios = append(ratios, score{line[i].loss / line[peer].loss, line[i].seconds / line[peer].seconds})
			}
			mean := geometricMean(ratios)
			cells = append(cells, fmt.Sprintf("**%.3f**, %.2g×", mean.loss, mean.seconds))
		}
		tableRow(r.w, cells...)
	}
	fmt.Fprintln(r.w)
}
