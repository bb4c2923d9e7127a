package main

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/expit-go/expit/internal/testfile"
)

// Each bound on the training error lies between the usual figure of a linear model and that of the commonest class.
var classification = []struct {
	file, flags string
	mostErrors  float64
	slow        bool
}{
	{"classic/SAheart.csv", "--target chd", 0.28, false},
	{"classic/endometrial.csv", "--target HG", 0.2, false},
	{"classic/ex2data2.txt", "--target 3", 0.5, false}, // no line parts these
	{"classic/letter-recognition.data", "--target 1", 0.24, true},
	{"classic/spambase.data", "--target 58", 0.08, false},
	{"classic/synth.tr", "--target yc", 0.16, false},
	{"classic/synth.te", "--target yc", 0.13, false},
	{"classic/ucla_binary.csv", "--target admit", 0.31, false},
	{"classic/vowel.train", "--target y", 0.35, false},
	{"classic/vowel.test", "--target y", 0.35, false},
	{"messy/SMSSpamCollection", "--target 1 --text 2", 0.01, true},
	{"messy/adult.data", "--target 15", 0.16, true},
	{"messy/adult.test", "--target 15", 0.16, true},
	{"messy/bank.csv", "--target y", 0.105, false},
	{"messy/creditcard_sample_891.csv", "--target Class", 0.03, false},
	{"messy/german.data", "--target 21", 0.25, false},
	{"messy/penguins.csv", "--target species", 0.02, false},
	{"messy/titanic.csv", "--target Survived", 0.21, false},
	{"messy/winequality-red.csv", "--target quality", 0.43, false},
	{"ship/breast_cancer.csv", "--target diagnosis", 0.05, false},
	{"ship/iris.csv", "--target species", 0.04, false},
	{"ship/wine.csv", "--target cultivar", 0.02, false},
	{"sparse/heart_scale", "", 0.18, false},
	{"sparse/a1a", "", 0.17, false},
	{"sparse/rcv1_small.train.libsvm", "", 0.05, true},
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
}

func TestEveryClassificationFile(t *testing.T) {
	for _, c := range classification {
		for _, prior := range []string{"l2:1", "default"} {
			t.Run(c.file+" "+prior, func(t *testing.T) {
				flags := c.flags
				if prior != "default" {
					flags += " --prior " + prior
				} else if c.slow {
					skipIfShort(t)
				}
				f := fitJSON(t, flags, testfile.External(t, c.file))
				if !f.Converged || f.Train.Errors > c.mostErrors*float64(f.Rows) || f.Train.LogLoss > math.Log(float64(len(f.Classes))) {
					t.Errorf("converged %v with %+v", f.Converged, f.Train)
				}
			})
		}
	}
}

func TestPublishedFigures(t *testing.T) {
	external := func(line, file string) fitted { return fitJSON(t, line, testfile.External(t, file)) }
	near(t, "SAheart", external("--target chd --prior none --features sbp,tobacco,ldl,famhist,obesity,alcohol,age", "classic/SAheart.csv").LogLikelihood, -241.587016, 1e-6)
	near(t, "UCLA's rank=4", external("--target admit --categorical rank --prior none", "classic/ucla_binary.csv").Coefficients[5].StdError, 0.417832, 1e-6)
	near(t, "ex2data2", external("--target 3 --degree 6 --prior l2:1", "classic/ex2data2.txt").Objective, 62.422322, 1e-6)
	near(t, "faithful", external("--model gmm", "classic/faithful.csv").LogLikelihood, -1130.263960, 1e-5)
	near(t, "heart_scale", external("--prior l1:5", "sparse/heart_scale").Objective, 122.487831, 1e-6)
	near(t, "Bishop's line", external("--target t --model regression --prior none", "classic/curvefitting.csv").Coefficients[1].Estimate, -1.27, 0.005)
	if !external("--target t --model regression --prior l2:1", "classic/curvefitting.csv").Converged {
		t.Error("curvefitting did not converge")
	}
	f := fitJSON(t, "--target y --model qda", testfile.External(t, "classic/vowel.train"), "--test", testfile.External(t, "classic/vowel.test"))
	near(t, "QDA's errors on vowel", f.Test.Errors, 244, 0)
}

// split writes the first rows of a file to one file, and the rest to another.
func split(t *testing.T, name string, rows int) (train, test string) {
	lines := strings.SplitAfter(contents(t, testfile.External(t, name)), "\n")
	train, test = filepath.Join(t.TempDir(), "train"), filepath.Join(t.TempDir(), "test")
	write(t, train, strings.Join(lines[:rows], ""))
	write(t, test, strings.Join(lines[rows:], ""))
	return train, test
}

func TestSMS(t *testing.T) {
	train, test := split(t, "messy/SMSSpamCollection", 4000)
	if f := fitJSON(t, "--target 1 --text 2 --model nb", train, "--test", test); f.Test.Rows != 1574 || f.Test.Errors > 23 {
		t.Errorf("%+v, where scikit-learn has 23 errors", f.Test)
	}
}

func TestAdult(t *testing.T) {
	skipIfShort(t)
	test := filepath.Join(t.TempDir(), "test")
	write(t, test, strings.ReplaceAll(contents(t, testfile.External(t, "messy/adult.test")), "K.", "K"))
	if f := fitJSON(t, "--target 15", testfile.External(t, "messy/adult.data"), "--test", test); f.Test.Rows != 16281 || f.Test.LogLoss > 0.319 {
		t.Errorf("%+v, want a log loss of at most 0.319", f.Test)
	}
}

func TestLetterNetwork(t *testing.T) {
	skipIfShort(t)
	train, test := split(t, "classic/letter-recognition.data", 16_000)
	if f := fitJSON(t, "--target 1 --hidden 128", train, "--test", test); f.Test.Rows != 4000 || f.Test.Errors >= 0.06*4000 {
		t.Errorf("%+v, want under 6%% errors", f.Test)
	}
}
