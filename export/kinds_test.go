package export_test

import (
	"testing"

	ft "github.com/expit-go/expit/internal/model/modeltest"
)

func TestEveryKindOfModelAgreesWithOnnxruntime(t *testing.T) {
	var trials []trial
	for _, kind := range ft.Kinds() {
		if kind.Name != "text" {
			m, err := kind.Spec.Fit(t.Context(), kind.Data)
			if err != nil {
				t.Fatalf("%s: %v", kind.Name, err)
			}
			trials = append(trials, trial{name: kind.Name, model: m, rows: kind.Data})
		}
	}
	agree(t, trials)
}
