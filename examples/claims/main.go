// Claims fits the yearly rate of insurance claims, with a curve for the driver's age and an effect for each
// region, and prices a policy. It writes claims.csv and claims.expit to the current folder.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	if err := os.WriteFile("claims.csv", export(), 0o644); err != nil {
		return err
	}
	ds, err := data.ReadFile("claims.csv", data.Options{Target: "claims", Exposure: "years"})
	if err != nil {
		return err
	}
	f := layers.Sum(layers.Output(), layers.Smooth("age"), layers.Groups("region"))
	m, err := models.Regression{F: f, Loss: losses.Poisson{}, Uncertainty: models.StandardErrors}.Fit(ctx, ds)
	if err != nil {
		return err
	}
	for _, c := range m.Report().Coefficients {
		fmt.Fprintf(out, "%-12s %6.3f ± %.3f\n", c.Term, c.Estimate, c.StdError)
	}
	for _, p := range m.Report().LearnedPriors {
		fmt.Fprintf(out, "%-12s deviation %.3f, %.1f effective parameters\n", p.Term, p.SD, p.EffectiveParameters)
	}
	if err := m.SaveFile("claims.expit"); err != nil {
		return err
	}
	return serve(out)
}

type policy struct {
	Region int
	Age    int
	Use    string
	Years  float64
}

func serve(out io.Writer) error {
	m, err := expit.LoadFile("claims.expit")
	if err != nil {
		return err
	}
	scorer, err := expit.Bind[policy](m)
	if err != nil {
		return err
	}
	var result expit.Result
	for _, p := range []policy{{101, 20, "private", 1}, {101, 50, "private", 0.5}, {999, 50, "trade", 1}} {
		if err := scorer.Predict(&result, &p); err != nil {
			return err
		}
		fmt.Fprintf(out, "%+v expects %.3f claims %v\n", p, result.Value, result.Flags)
	}
	return nil
}

const regionDeviation, tradeEffect = 0.3, 0.5

// rate is that of private use in an average region.
func rate(age int) float64 { return 0.3 * math.Exp(1.2*math.Exp(-float64(age-18)/8)) }

// export makes up policies in 40 regions, of which the first are large and the last small.
func export() []byte {
	rng := rand.New(rand.NewPCG(1, 2))
	regions := make([]float64, 40)
	for r := range regions {
		regions[r] = regionDeviation * rng.NormFloat64()
	}
	file := []byte("policy_id,region,age,use,years,claims\n")
	for i := range 8000 {
		region, age, trade, years := int(40*math.Pow(rng.Float64(), 2)), 18+rng.IntN(60), rng.IntN(4)/3, float64(1+rng.IntN(36))/12
		mean, claims := years*rate(age)*math.Exp(regions[region]+tradeEffect*float64(trade)), 0
		for wait := rng.ExpFloat64(); wait < mean; wait += rng.ExpFloat64() {
			claims++
		}
		file = fmt.Appendf(file, "%d,%d,%d,%s,%.4f,%d\n", 50001+i, 101+region, age, []string{"private", "trade"}[trade], years, claims)
	}
	return file
}
