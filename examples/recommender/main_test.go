package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestRatingsArePredicted(t *testing.T) {
	t.Chdir(t.TempDir())
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	t.Log(&out)
	// Without taste and traits, the error would be about √(0.4² + 2·0.8⁴), which is 1.
	var rmse float64
	if _, err := fmt.Sscanf(out.String(), "cross-validated RMSE %f", &rmse); err != nil || rmse < noise || rmse > 0.7 {
		t.Errorf("the error is %v (%v)", rmse, err)
	}
	if strings.Count(out.String(), "new user: true") != 1 {
		t.Error("one user, and only one, is new")
	}
}
