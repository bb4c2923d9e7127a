package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/expit-go/expit/internal/testfile"
)

func TestOnlyLargeRatesOscillate(t *testing.T) {
	var text strings.Builder
	out := t.TempDir()
	if err := run(t.Context(), &text, testfile.Shipped("fraud_one_region_train.csv"), out); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(text.String(), "\n")
	if want := "weights -2.6542 and -2.1326 and intercept -4.3717"; len(lines) != 6 || !strings.HasSuffix(lines[0], want) {
		t.Fatalf("want %s, and four rates:\n%s", want, &text)
	}
	for i, steady := range []bool{true, true, false, false} {
		if strings.HasSuffix(lines[i+1], " 0 went up") != steady {
			t.Errorf("want steady = %v: %s", steady, lines[i+1])
		}
	}
	for _, name := range []string{"losses", "paths"} {
		if _, err := os.Stat(filepath.Join(out, "stepsizes-"+name+".png")); err != nil {
			t.Error(err)
		}
	}
}
