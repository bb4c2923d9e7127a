package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/testfile"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serve(t *testing.T) (m *expit.Model, post func(body string) (int, string)) {
	m = must(expit.Load(bytes.NewReader(modelFile)))
	server := httptest.NewServer(must(routes(m)))
	t.Cleanup(server.Close)
	return m, func(body string) (int, string) {
		response := must(server.Client().Post(server.URL+"/score", "application/json", strings.NewReader(body)))
		defer response.Body.Close()
		return response.StatusCode, string(must(io.ReadAll(response.Body)))
	}
}

func TestItAnswersAsPredictDoesAndBeatsGuessing(t *testing.T) {
	m, post := serve(t)
	ds := must(data.ReadFile(testfile.Shipped("fraud_two_region_test.csv"), data.Options{Schema: m.Schema()}))
	pred, distance, price := must(m.Predict(ds)), must(ds.Numbers("distance_km")), must(ds.Numbers("price_usd"))
	wrong, frauds := 0, 0
	for i, label := range must(ds.Labels()) {
		_, body := post(fmt.Sprintf(`{"price_usd": %v, "distance_km": %v}`, price[i], distance[i]))
		var got answer
		if err := json.Unmarshal([]byte(body), &got); err != nil || got.Label != pred.Label(i) || math.Abs(got.Probabilities["1"]-pred.Proba(i)[1]) > 1e-12 {
			t.Fatalf("row %d: %s, want %v", i, body, pred.Proba(i))
		}
		if got.Label != label {
			wrong++
		}
		if label == "1" {
			frauds++
		}
	}
	if wrong >= frauds {
		t.Errorf("%d errors, where never saying fraud makes %d", wrong, frauds)
	}
}

func TestOddRequests(t *testing.T) {
	_, post := serve(t)
	for _, c := range []struct {
		body   string
		status int
		want   string
	}{
		{`{"distance_km": null, "price_usd": 50}`, http.StatusOK, `"flags":"imputed"`},
		{`{"distance_km": 3}`, http.StatusOK, `"flags":"imputed"`},
		{`{"distance_km": 3, "price": 50}`, http.StatusBadRequest, `"price"`},
		{`{"distance_km": "far", "price_usd": 50}`, http.StatusBadRequest, "distance_km"},
		{`{"distance_km": 1e300, "price_usd": 1e300}`, http.StatusUnprocessableEntity, "expit: "},
		{`[1, 2]`, http.StatusBadRequest, "one JSON object"},
		{`{} {}`, http.StatusBadRequest, "one row"},
	} {
		if status, body := post(c.body); status != c.status || !strings.Contains(body, c.want) {
			t.Errorf("%s: %d %s", c.body, status, body)
		}
	}
}
