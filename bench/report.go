package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// A report prints each row as soon as it is measured. A case that fails does not stop the others.
type report struct {
	w        io.Writer
	oursOnly bool
	last     *input
	versions map[string]bool
	failed   []string
}

// input keeps one input at a time, as neighbouring cases often share it.
func (r *report) input(w workload) (*input, error) {
	if r.last != nil && r.last.name == w.name && r.last.shape() == w.shape() && r.last.classes == w.classes {
		return r.last, nil
	}
	r.last = nil
	debug.FreeOSMemory()
	in, err := w.make(*seed)
	if err == nil {
		r.last = in
	}
	return in, err
}

func (r *report) fail(name string, err error) {
	log.Printf("%s: %v", name, err)
	r.failed = append(r.failed, name)
}

func (r *report) races(races []race) {
	if len(races) == 0 {
		return
	}
	if r.oursOnly {
		tableHead(r.w, "case", "shape", "expit", "at defaults", "how")
	} else {
		tableHead(r.w, "case", "shape", "fastest peer", "its time", "expit", "at defaults", "ratio", "aim")
	}
	var notes []string
	for _, c := range races {
		ours, peers, err := r.race(c)
		switch {
		case err != nil:
			r.fail(c.name, err)
			tableRow(r.w, c.name, c.workload.shape(), "**failed**")
		case r.oursOnly:
			tableRow(r.w, c.name, c.workload.shape(), ours.String(), ours.defaults(), ours.detail())
		default:
			tableRow(r.w, c.name+": "+c.about, c.workload.shape(), peers[0].Name, peers[0].String(),
				ours.String(), ours.defaults(), ratio(peers[0], ours), fmt.Sprintf("%g×", c.aim))
			notes = append(notes, footnote(c.name, ours, peers)+"\n")
		}
	}
	fmt.Fprintf(r.w, "\n%s\n", strings.Join(notes, ""))
}

func (r *report) race(c race) (ours timing, peers []timing, err error) {
	in, err := r.input(c.workload)
	if err != nil {
		return ours, nil, err
	}
	ours, ask, err := c.job.run(in)
	if err != nil {
		return ours, nil, err
	}
	if r.oursOnly {
		for _, peer := range ask.timed {
			ours.Note += fmt.Sprintf("; %s takes %s", peer.Name, peer)
		}
		return ours, nil, nil
	}
	debug.FreeOSMemory()
	if peers, err = ask.rivals(in); err != nil {
		return ours, nil, err
	}
	for _, peer := range peers {
		if peer.Version != "" {
			r.versions[peer.Version] = true
		}
	}
	return ours, peers, agreement(ours, peers, ask.agree)
}

func (r *report) checks(checks []check) {
	if len(checks) == 0 {
		return
	}
	tableHead(r.w, "check", "measured", "limit", "met", "note")
	for _, c := range checks {
		var figure float64
		var note string
		in, err := r.input(c.workload)
		if err == nil {
			figure, note, err = c.measure(in)
		}
		if err != nil {
			r.fail(c.name, err)
			tableRow(r.w, c.name, "**failed**")
			continue
		}
		met := "**no**"
		if figure <= c.limit {
			met = "yes"
		}
		tableRow(r.w, c.name+": "+c.about, digits(figure)+c.unit, fmt.Sprintf("%g%s", c.limit, c.unit), met, note)
	}
	fmt.Fprintln(r.w)
}

// setting prints the hardware and the versions.
func (r *report) setting() {
	cpu := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo")
	if m := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); m != nil {
		cpu = string(m[1])
	}
	commit, _ := exec.Command("git", "describe", "--always", "--dirty").Output()
	versions := append([]string{"expit " + string(bytes.TrimSpace(commit)), runtime.Version()}, slices.Sorted(maps.Keys(r.versions))...)
	fmt.Fprintf(r.w, "%d cores of %s, %s. Seed %d. %s.\n", runtime.GOMAXPROCS(0), cpu, runtime.GOOS, *seed, strings.Join(versions, ", "))
}
