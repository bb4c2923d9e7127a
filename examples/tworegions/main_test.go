package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFlexibleModelsBeatQDA(t *testing.T) {
	var out strings.Builder
	picture := filepath.Join(t.TempDir(), "regions.svg")
	if err := run(t.Context(), &out, "../../testdata", picture); err != nil {
		t.Fatal(err)
	}
	wrong := map[string]int{}
	for line := range strings.Lines(out.String()) {
		var name string
		var count int
		if _, err := fmt.Sscanf(line, "%s %d errors of 50", &name, &count); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		wrong[name] = count
	}
	if len(wrong) != 3 || wrong["QDA"] != 4 || wrong["mixtures"] >= 4 || wrong["polynomial"] >= 4 {
		t.Errorf("errors: %v", wrong)
	}
	if svg, err := os.ReadFile(picture); err != nil || !strings.Contains(string(svg), "mixtures") {
		t.Errorf("the picture lacks its title: %v", err)
	}
}
