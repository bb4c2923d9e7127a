package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/expit-go/expit/internal/testfile"
)

func TestBothFitsEqualScikitLearns(t *testing.T) {
	const want = "Linear: 27 errors in 150 rows, log loss 0.4463\nQuadratic: 28 errors in 150 rows, log loss 0.4020\n"
	var text strings.Builder
	out := t.TempDir()
	if err := run(t.Context(), &text, testfile.Shipped("iris.csv"), out); err != nil || text.String() != want {
		t.Fatalf("got %v and\n%s\nwant\n%s", err, &text, want)
	}
	if _, err := os.Stat(filepath.Join(out, "softmax.png")); err != nil {
		t.Error(err)
	}
}
