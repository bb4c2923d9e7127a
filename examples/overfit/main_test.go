package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestTheLossesTellTheStory(t *testing.T) {
	var text strings.Builder
	out := t.TempDir()
	if err := run(t.Context(), &text, out); err != nil {
		t.Fatal(err)
	}
	var train, test []float64
	for line := range strings.Lines(text.String()) {
		if cells := strings.Fields(line); cells[0] == "Degree" {
			a, _ := strconv.ParseFloat(cells[len(cells)-2], 64)
			b, _ := strconv.ParseFloat(cells[len(cells)-1], 64)
			train, test = append(train, a), append(test, b)
		}
	}
	if len(test) != 8 {
		t.Fatalf("want 8 models:\n%s", &text)
	}
	for _, under := range []int{0, 4} {
		right, over, cured := under+1, under+2, under+3
		if train[under] <= train[right] || train[right] <= train[over] || test[right] >= min(test[under], test[over]) || test[cured] >= test[over] {
			t.Errorf("models %d to %d do not go from underfit to overfit and back:\n%s", under, cured, &text)
		}
	}
	for _, name := range []string{"regression", "classes", "degrees"} {
		if _, err := os.Stat(filepath.Join(out, "overfit-"+name+".png")); err != nil {
			t.Error(err)
		}
	}
}
