// Coins estimates a coin's chance of heads as the flips come in. Maximum likelihood
// believes the first few outright. The MAP estimate starts at the prior, and the two meet.
//
//	go run ./examples/coins
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/expit-go/expit/models"
)

const flips = "HHHTHHTHTHHHTHTHHTHHHTTHHHTHHTHT"

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer) error {
	fmt.Fprintln(out, "flips  heads     ML    MAP  95% interval")
	for n := 1; n <= len(flips); n *= 2 {
		heads := strings.Count(flips[:n], "H")
		p, err := models.EstimateBernoulli(float64(heads), float64(n-heads), models.Beta{Alpha: 3, Beta: 3})
		if err != nil {
			return err
		}
		interval, err := p.Posterior.Interval(0.95)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%5d  %5d  %.3f  %.3f  %.3f to %.3f\n", n, heads, p.ML, p.MAP, interval.Lower, interval.Upper)
	}
	return nil
}
