// Bench times expit beside its peers on the same inputs, and prints the ratios as Markdown.
// Run it from the root of the repository:
//
//	go run ./bench [flags] [case…]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"strings"
	"time"
)

var (
	oursOnly   = flag.Bool("ours", false, "time our side only, by default on the headline cases")
	once       = flag.Bool("once", false, "repeat no timing, to see quickly that a case runs")
	seed       = flag.Uint64("seed", 0, "seed of the inputs")
	cache      = flag.String("cache", "", "`folder` for inputs and environments (default expit-bench in the user's cache)")
	patience   = flag.Duration("patience", time.Minute, "give up on a fit after this long")
	profile    = flag.String("cpuprofile", "", "write a CPU profile to `file`; pprof -tagfocus phase=timed leaves out the set-up")
	fashionDir = flag.String("fashion", "/usr/share/datasets/fashion-mnist", "`folder` of Fashion-MNIST")
)

func main() {
	log.SetFlags(0)
	flag.Usage = func() {
		log.Println("usage: go run ./bench [flags] [case or group…]")
		log.Println("  headline:", strings.Join(names(headline), " "))
		log.Println("  untuned:", strings.Join(names(untuned), " "))
		log.Println("  checks:", strings.Join(names(checks), " "))
		log.Println("  only if named:", huge.name)
		log.Println("  tables, only if named:", strings.Join(names(realTables), " "))
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := attempt(func() { run(flag.Args()) }); err != nil {
		log.Fatal(err)
	}
}

func run(wanted []string) {
	groups := []string{"headline", "untuned", "checks"}
	known := slices.Concat(groups, names(headline), names(untuned), names(checks), names(realTables), []string{huge.name, "tables"})
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			need(fmt.Errorf("there is no case %q; -help lists them", name))
		}
	}
	if len(wanted) == 0 {
		if wanted = groups; *oursOnly {
			wanted = groups[:1]
		}
	}
	openCache()
	if *profile != "" {
		f := must(os.Create(*profile))
		defer f.Close()
		need(pprof.StartCPUProfile(f))
		defer pprof.StopCPUProfile()
	}

	r := report{w: os.Stdout, oursOnly: *oursOnly, versions: map[string]bool{}}
	r.races(pick(headline, "headline", wanted))
	r.races(pick(untuned, "untuned", wanted))
	r.checks(append(pick(checks, "checks", wanted), pick([]check{huge}, huge.name, wanted)...))
	r.tables(pick(realTables, "tables", wanted))
	r.setting()
	if len(r.failed) > 0 {
		need(fmt.Errorf("failed: %s", strings.Join(r.failed, " ")))
	}
}

func openCache() {
	if _, err := os.Stat(filepath.Join("bench", "peers")); err != nil {
		need(fmt.Errorf("run this from the root of the repository: %w", err))
	}
	if *cache == "" {
		dir, err := os.UserCacheDir()
		if err != nil {
			need(fmt.Errorf("%w; set -cache", err))
		}
		*cache = filepath.Join(dir, "expit-bench")
	}
	*cache = must(filepath.Abs(*cache))
	need(os.MkdirAll(*cache, 0o755))
}

func (r race) String() string  { return r.name }
func (c check) String() string { return c.name }

func names[T fmt.Stringer](cases []T) []string {
	var all []string
	for _, c := range cases {
		all = append(all, c.String())
	}
	return all
}

func pick[T fmt.Stringer](cases []T, group string, wanted []string) []T {
	return slices.DeleteFunc(slices.Clone(cases), func(c T) bool {
		return !slices.Contains(wanted, group) && !slices.Contains(wanted, c.String())
	})
}
