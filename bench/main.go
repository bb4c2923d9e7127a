// Bench times expit beside its peers. Run it from the root of the repository.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"time"
)

var (
	_          = flag.Bool("ours", false, "time our side only")
	once       = flag.Bool("once", false, "time everything once, to see that it runs")
	seed       = flag.Uint64("seed", 0, "seed of the inputs")
	cache      = flag.String("cache", "", "`folder` for inputs and environments (default expit-bench in the user's cache)")
	patience   = flag.Duration("patience", 30*time.Second, "give up on a fit after this long")
	profile    = flag.String("cpuprofile", "", "write a CPU profile to `file`; pprof -tagfocus phase=timed leaves out the set-up")
	fashionDir = flag.String("fashion", "/usr/share/datasets/fashion-mnist", "`folder` of Fashion-MNIST")
)

func main() {
	flag.Parse()
	if *cache == "" {
		dir, _ := os.UserCacheDir()
		*cache = filepath.Join(dir, "expit-bench")
	}
	if err := os.MkdirAll(*cache, 0o755); err != nil {
		log.Fatal(err)
	}
	if *profile != "" {
		f, err := os.Create(*profile)
		if err == nil {
			err = pprof.StartCPUProfile(f)
		}
		if err != nil {
			log.Fatal(err)
		}
		defer pprof.StopCPUProfile()
	}
	for _, r := range headline {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), r.name) {
			continue
		}
		in, err := r.workload.make(*seed)
		var t timing
		if err == nil {
			t, _, err = r.job.run(in)
		}
		if err != nil {
			fmt.Println(r.name, "failed:", err)
			continue
		}
		fmt.Printf("%-10s %-22s %10s  %s\n", r.name, in.shape(), t, t.Note)
		if t.atDefaults != nil {
			fmt.Printf("%-10s %-22s %10s  %s\n", "", "at defaults", t.atDefaults, t.atDefaults.Note)
		}
	}
}
