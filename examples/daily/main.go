// Daily keeps a model of late deliveries current. Each day it reads yesterday's model and today's rows alone,
// and a running service takes up the result. It writes day1.csv to day5.csv and late.expit to the current folder.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"sync/atomic"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

const days, modelFile = 5, "late.expit"

func run(ctx context.Context, out io.Writer) error {
	var s service
	for day := 1; day <= days; day++ {
		path := fmt.Sprintf("day%d.csv", day)
		if err := os.WriteFile(path, export(day), 0o644); err != nil {
			return err
		}
		if err := learn(ctx, path, day == 1); err != nil {
			return err
		}
		if err := s.reload(); err != nil {
			return err
		}
		var result expit.Result
		if err := s.scorer.Load().Predict(&result, &parcel{Carrier: "drone", Distance: 30}); err != nil {
			return err
		}
		fmt.Fprintf(out, "day %d: 30 km by drone is late with probability %.3f %v\n", day, result.Proba[1], result.Flags)
	}
	return nil
}

// learn replaces the model's file, whole or not at all.
func learn(ctx context.Context, path string, first bool) error {
	spec, options := models.Logistic{Prior: losses.L2(1), Uncertainty: models.StandardErrors}, data.Options{Target: "late"}
	if !first {
		yesterday, err := expit.LoadFile(modelFile)
		if err != nil {
			return err
		}
		spec, options = models.Logistic{Update: yesterday}, data.Options{Schema: yesterday.Schema()}
	}
	ds, err := data.ReadFile(path, options)
	if err != nil {
		return err
	}
	m, err := spec.Fit(ctx, ds)
	if err != nil {
		return err
	}
	return m.SaveFile(modelFile)
}

type parcel struct {
	Carrier  string
	Distance float64 `expit:"km"`
}

// A service goes on scoring, from any goroutine, while its model is replaced.
type service struct {
	scorer atomic.Pointer[expit.Scorer[parcel]]
}

func (s *service) reload() error {
	m, err := expit.LoadFile(modelFile)
	if err != nil {
		return err
	}
	scorer, err := expit.Bind[parcel](m)
	if err == nil {
		s.scorer.Store(scorer)
	}
	return err
}

// export makes up a day's deliveries. Drones start on the third.
func export(day int) []byte {
	rng := rand.New(rand.NewPCG(uint64(day), 0))
	carriers := []string{"van", "bike", "drone"}[:min(2+day/3, 3)]
	file := []byte("carrier,km,late\n")
	for range 600 {
		carrier, km := rng.IntN(len(carriers)), 50*rng.Float64()
		score := km/20 + []float64{-2, -1, -3}[carrier]
		file = fmt.Appendf(file, "%s,%.1f,%t\n", carriers[carrier], km, rng.Float64() < 1/(1+math.Exp(-score)))
	}
	return file
}
