package main

import (
	"fmt"

	"github.com/expit-go/expit/eval"
)

// scoreTable has a line for each of the scores that is not nil.
func scoreTable(names []string, all ...*eval.Metrics) string {
	t := newTable(1, "", "rows", "errors", "error rate", "cost", "log loss", "Brier", "AUC", "avg precision", "RMSE", "R²", "deviance", "log density")
	for i, s := range all {
		if s != nil {
			t.add(names[i], fmt.Sprint(s.Rows), figure("%.9g", s.Errors), figure("%.2f%%", 100*s.ErrorRate), figure("%.4g", s.Cost),
				figure("%.4f", s.LogLoss), figure("%.4f", s.Brier), figure("%.4f", s.AUC), figure("%.4f", s.AveragePrecision),
				figure("%.6g", s.RMSE), figure("%.4f", s.R2), figure("%.6g", s.Deviance), figure("%.6g", s.LogDensity))
			for _, target := range s.Targets {
				t.add(names[i]+": "+target.Name, "", "", figure("%.2f%%", 100*target.ErrorRate), "", "", "", "", "", figure("%.6g", target.RMSE), figure("%.4f", target.R2), "", "")
			}
		}
	}
	return t.String()
}

// classTable has each class's precision and recall and, if there are few, its line of the confusion matrix.
func classTable(s *eval.Metrics) string {
	if s.Confusion == nil {
		return ""
	}
	header, decided := []string{"actual class", "precision", "recall"}, s.Classes
	if len(decided) > mostShown {
		decided = nil
	}
	for _, class := range decided {
		header = append(header, "as "+class)
	}
	t := newTable(1, header...)
	for k, class := range s.Classes {
		line := []string{class, figure("%.4f", s.Confusion.Precision(k)), figure("%.4f", s.Confusion.Recall(k))}
		for d := range decided {
			line = append(line, figure("%.9g", s.Confusion[k][d]))
		}
		t.add(line...)
	}
	return t.String()
}

func (c *console) noteScores(prefix string, s *eval.Metrics) {
	for _, note := range s.Notes {
		c.note(prefix + note)
	}
}

// scoresJSON has "errors" and "log_loss" for every model, if only as null.
type scoresJSON struct{ scores *eval.Metrics }

func (s scoresJSON) MarshalJSON() ([]byte, error) {
	if s.scores == nil {
		return []byte("null"), nil
	}
	return withDefaults(s.scores, map[string]any{"errors": nil, "log_loss": nil})
}
