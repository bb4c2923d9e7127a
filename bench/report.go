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
func (r *report) input(w workload) *input {
	if r.last == nil || r.last.name != w.name || r.last.shape() != w.shape() || r.last.classes != w.classes {
		r.last = nil
		debug.FreeOSMemory()
		r.last = w.make(*seed)
	}
	return r.last
}

// try runs a case. If that fails, it gets a row that starts with its name and the cells.
func (r *report) try(run func(), name string, cells ...string) {
	if err := attempt(run); err != nil {
		log.Printf("%s: %v", name, err)
		r.failed = append(r.failed, name)
		tableRow(r.w, slices.Concat([]string{name}, cells, []string{"**failed**"})...)
	}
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
		r.try(func() {
			ours, peers := r.race(c)
			if r.oursOnly {
				tableRow(r.w, c.name, c.workload.shape(), ours.String(), ours.defaults(), ours.detail())
				return
			}
			tableRow(r.w, c.name+": "+c.about, c.workload.shape(), peers[0].Name, peers[0].String(),
				ours.String(), ours.defaults(), ratio(peers[0], ours), fmt.Sprintf("%g×", c.aim))
			notes = append(notes, footnote(c.name, ours, peers)+"\n")
		}, c.name, c.workload.shape())
	}
	fmt.Fprintf(r.w, "\n%s\n", strings.Join(notes, ""))
}

func (r *report) race(c race) (ours timing, peers []timing) {
	in := r.input(c.workload)
	ours, ask := c.job.run(in)
	if r.oursOnly {
		for _, peer := range ask.timed {
			ours.Note += fmt.Sprintf("; %s takes %s", peer.Name, peer)
		}
		return ours, nil
	}
	debug.FreeOSMemory()
	peers = ask.rivals(in)
	for _, peer := range peers {
		if peer.Version != "" {
			r.versions[peer.Version] = true
		}
	}
	need(agreement(ours, peers, ask.agree))
	return ours, peers
}

func (r *report) checks(checks []check) {
	if len(checks) == 0 {
		return
	}
	tableHead(r.w, "check", "measured", "limit", "met", "note")
	for _, c := range checks {
		r.try(func() {
			figure, note := c.measure(r.input(c.workload))
			met := "**no**"
			if figure <= c.limit {
				met = "yes"
			}
			tableRow(r.w, c.name+": "+c.about, digits(figure)+c.unit, fmt.Sprintf("%g%s", c.limit, c.unit), met, note)
		}, c.name)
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
