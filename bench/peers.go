package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/expit-go/expit"
)

// A request tells the peers what to time. Python and GoMLX read it as JSON from standard input.
type request struct {
	Job, Kind string
	// Solvers names the peers, likeliest to win first. Each is asked for one of them.
	Solvers string

	Stem          string // of the input's files
	Cols, Classes int
	File          string

	Degree, Batch int
	Errors        bool // whether standard errors are wanted
	Strengths     []float64
	Params        []expit.Param
	Blocks        []convBlock
	// A fit must come within Gap of Optima. The search for its tolerance starts at Tolerance, if that is set.
	Optima         []float64
	Gap, Tolerance float64

	Patience float64 // seconds after which a run is given up
	Once     bool

	agree float64  // the relative difference allowed between the sides' values
	timed []timing // peers that ran in this process
}

// rivals times the peers, and returns them with the fastest first.
func (r request) rivals(in *input) []timing {
	all := r.timed
	if r.Solvers != "" && r.File == "" {
		r.Stem = in.save()
	}
	r.Cols, r.Classes, r.Once, r.Patience = in.cols, in.classes, *once, patience.Seconds()
	for solver := range strings.FieldsSeq(r.Solvers) {
		r.Solvers, r.Tolerance = solver, 0
		for _, env := range environmentsOf(solver) {
			t := r.ask(env)
			all, r.Tolerance = append(all, t), t.Tolerance
			if !t.Unfinished { // A peer that is clearly slower than another need not finish.
				r.Patience = min(r.Patience, max(1.3*t.Seconds, 2))
			}
		}
	}
	rank(all)
	return all
}

// rank puts the runs that finished first, and sorts by time.
func rank(all []timing) {
	slices.SortStableFunc(all, func(a, b timing) int {
		switch {
		case a.Unfinished == b.Unfinished:
			return cmp.Compare(a.Seconds, b.Seconds)
		case a.Unfinished:
			return 1
		}
		return -1
	})
}

func (r request) ask(env *environment) (t timing) {
	cmd := exec.Command("go", "run", "-C", filepath.Join("bench", "gomlx"), ".")
	if env != nil {
		cmd = exec.Command(env.find(), filepath.Join("bench", "peers", cmp.Or(env.script, r.Solvers+".R")))
	}
	cmd.Stdin = bytes.NewReader(must(json.Marshal(r)))
	if env == rLanguage { // R has no JSON of its own.
		cmd.Stdin = strings.NewReader(strings.NewReplacer("[", "", "]", "").Replace(
			fmt.Sprintf("%s\n%v %v %v %v\n%v\n%v\n", r.Stem, r.Cols, r.Gap, r.Patience, repeats(r.Once), r.Strengths, r.Optima)))
	}
	out, err := output(cmd)
	if err != nil {
		need(fmt.Errorf("%s: %w", r.Solvers, err))
	}
	need(json.Unmarshal(out, &t))
	if env == openBLAS {
		t.Name += ", OpenBLAS"
	}
	return t
}

func repeats(once bool) int {
	if once {
		return 0
	}
	return 2
}

// agreement checks that every peer that finished computed what we did.
func agreement(ours timing, peers []timing, within float64) error {
	var errs []error
	for _, peer := range peers {
		same := func(a, b float64) bool { return math.Abs(a-b) <= within*math.Abs(a) }
		if !peer.Unfinished && !slices.EqualFunc(ours.Values, peer.Values, same) {
			errs = append(errs, fmt.Errorf("%s computes %v, and we %v", peer.Name, peer.Values, ours.Values))
		}
	}
	return errors.Join(errs...)
}
