// Service scores rows over HTTP with a model that is embedded in the program.
//
//	go run ./examples/service
//	curl localhost:8080/score -d '{"distance_km": 35, "price_usd": 50}'
package main

//go:generate go run ./fit ../../testdata/fraud_two_region_train.csv fraud.expit

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"flag"
	"log"
	"net/http"
	"time"

	"github.com/expit-go/expit"
)

//go:embed fraud.expit
var modelFile []byte

func main() {
	address := flag.String("listen", "localhost:8080", "the address to serve on")
	flag.Parse()
	m, err := expit.Load(bytes.NewReader(modelFile))
	if err != nil {
		log.Fatal(err)
	}
	handler, err := routes(m)
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: *address, Handler: handler, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second}
	log.Printf("scoring %v on %s", m.Schema().Names(), *address)
	log.Fatal(server.ListenAndServe())
}

// A payment's field is nil, and so a missing cell, if the request has it as null or not at all.
type payment struct {
	Distance *float64 `json:"distance_km"`
	Price    *float64 `json:"price_usd"`
}

type answer struct {
	Label         string             `json:"label"`
	Probabilities map[string]float64 `json:"probabilities"`
	Flags         string             `json:"flags,omitempty"`
}

func routes(m *expit.Model) (http.Handler, error) {
	scorer, err := expit.Bind[payment](m)
	if err != nil {
		return nil, err
	}
	classes, mux := m.Classes(), http.NewServeMux()
	mux.HandleFunc("POST /score", func(w http.ResponseWriter, r *http.Request) {
		var row payment
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20))
		decoder.DisallowUnknownFields() // a misspelt name must not pass for a missing cell
		if err := decoder.Decode(&row); err != nil {
			http.Error(w, "send one JSON object of column names and values: "+err.Error(), http.StatusBadRequest)
			return
		}
		if decoder.More() {
			http.Error(w, "send one row in each request", http.StatusBadRequest)
			return
		}
		var result expit.Result
		if err := scorer.Predict(&result, &row); err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		out := answer{Label: result.Label, Probabilities: map[string]float64{}, Flags: result.Flags.String()}
		for k, p := range result.Proba {
			out.Probabilities[classes[k]] = p
		}
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(out); err != nil {
			log.Print(err)
		}
	})
	return mux, nil
}
