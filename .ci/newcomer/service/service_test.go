package service

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/expit-go/expit"
)

func TestScoresRawValues(t *testing.T) {
	m, err := expit.LoadFile("loans.model")
	if err != nil {
		t.Fatal(err)
	}
	for body, want := range map[string]string{
		`{"Month": 1, "Income": 20, "Region": "south"}`:  `"Yes"`,
		`{"Month": 7, "Income": null, "Region": "West"}`: `"no"`,
		`{"Month": 7, "Region": "North"}`:                `Income`,
	} {
		w := httptest.NewRecorder()
		Handler(m)(w, httptest.NewRequest("POST", "/", strings.NewReader(body)))
		if !strings.Contains(w.Body.String(), want) {
			t.Errorf("%s: got %s, want %s", body, w.Body, want)
		}
	}
}
