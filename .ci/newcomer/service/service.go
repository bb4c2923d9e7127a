// Package service scores loans over HTTP.
package service

import (
	"encoding/json"
	"net/http"

	"github.com/expit-go/expit"
)

// Handler answers a JSON object of raw values with its label.
func Handler(m *expit.Model) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var row map[string]any
		var result expit.Result
		err := json.NewDecoder(r.Body).Decode(&row)
		if err == nil {
			err = m.PredictRow(&result, expit.ValueRow(row))
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(result.Label)
	}
}
