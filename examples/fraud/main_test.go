package main

import (
	"strings"
	"testing"

	"github.com/expit-go/expit/internal/testfile"
)

func TestFigures(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out, testfile.Shipped("")); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(out.String(), "\n")
	linear, quadratic, exact := strings.Fields(lines[1]), strings.Fields(lines[2]), strings.Fields(lines[3])
	if linear[4] != "1" || quadratic[4] != "0" || quadratic[3] != "0.08035143" {
		t.Errorf("want 1 linear error, and no quadratic one at a mean loss of 0.08035143:\n%s", &out)
	}
	if linear[3] != exact[3] {
		t.Errorf("the two linear fits end at different losses:\n%s", &out)
	}
}
