package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPrintsWhatTheDocQuotes(t *testing.T) {
	var out strings.Builder
	path := filepath.Join(t.TempDir(), "fraud.expit")
	if err := fit(t.Context(), &out, "../../testdata", path); err != nil {
		t.Fatal(err)
	}
	if err := serve(&out, path); err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out.String(), "label 1,") {
		t.Errorf("a payment inside the disc is not labelled as fraud:\n%s", &out)
	}
	for line := range strings.Lines(out.String()) {
		if !strings.Contains(string(page), strings.TrimSpace(line)) {
			t.Errorf("docs/tutorial.md lacks the output %q", line)
		}
	}
}
