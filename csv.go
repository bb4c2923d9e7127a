package expit

import (
	"context"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/emit"
	"github.com/expit-go/expit/internal/model"
)

// CSVOptions add to what WriteCSV writes.
type CSVOptions struct {
	// Level adds the columns "lower" and "upper", as from Prediction.Interval or,
	// without that, "score_lower_<class>" and "score_upper_<class>".
	// LogDensity adds "log_density".
	PredictOptions
	// Flags adds the column "flags".
	Flags bool
	// NoHeader leaves the header out, for rows that follow others.
	NoHeader bool
	// Flagged, unless nil, is called in order for each row that has flags. Rows count from 0.
	Flagged func(row int, flags Flags)
}

// WriteCSV writes a header, and a line for each row of ds: "prediction", then
// "p_<class>" for each class. A classifier without probabilities has "score", or
// "score_<class>" for each class, in their place. Several targets have "prediction_<target>"
// and, if they are labels, "p_<target>". Memory does not grow with the rows.
//
// A label that a spreadsheet would run as a formula gets an apostrophe in front,
// and control characters other than tab and newline are spelled out as \u001b.
func (m *Model) WriteCSV(ctx context.Context, w io.Writer, ds *data.Dataset, o CSVOptions) error {
	t := csvTable{CSVOptions: o, classes: m.Classes(), scores: m.NumScores(), proba: m.HasProbabilities()}
	t.targets, t.ofLabels = m.Schema().Targets(), m.parts().Family.OfLabels()
	if t.scoreNames = m.parts().ScoreNames; t.scoreNames == nil {
		t.scoreNames = t.classes
	}
	for _, class := range t.classes {
		t.labels = append(t.labels, csvCell(class))
	}
	// Formatting numbers takes longer than predicting them, so all cores share it.
	parts := make([][]byte, team.Size())
	return m.PredictChunks(ctx, ds, o.PredictOptions, func(p *Prediction) error {
		team.Run(team.Func(func(_, k int) {
			b := parts[k][:0]
			if k == 0 && p.First() == 0 && !o.NoHeader {
				b = t.appendHeader(b, p)
			}
			for i := k * p.Len() / len(parts); i < (k+1)*p.Len()/len(parts); i++ {
				b = t.appendRow(b, p, i)
			}
			parts[k] = b
		}), len(parts), len(parts))
		for i := 0; i < p.Len() && o.Flagged != nil; i++ {
			if flags := p.Flags(i); flags != 0 {
				o.Flagged(p.First()+i, flags)
			}
		}
		for _, part := range parts {
			if _, err := w.Write(part); err != nil {
				return err
			}
		}
		return nil
	})
}

// A csvTable lays predictions out as lines.
type csvTable struct {
	CSVOptions
	classes, labels     []string // as they are, and as cells
	scoreNames, targets []string
	ofLabels            bool
	scores              int
	proba               bool
}

func (t *csvTable) appendHeader(b []byte, p *Prediction) []byte {
	if t.targets == nil {
		b = append(b, ",prediction"...)
	}
	add := func(count int, names ...string) {
		for k := range count {
			for _, name := range names {
				if count > 1 {
					name += "_" + t.scoreNames[k]
				}
				b = append(append(b, ','), csvCell(name)...)
			}
		}
	}
	if add(len(t.targets), "prediction"); t.ofLabels {
		add(len(t.targets), "p")
	}
	if t.proba {
		for _, class := range t.classes {
			add(1, "p_"+class)
		}
	} else if t.classes != nil {
		add(t.scores, "score")
	}
	if len(p.b.Bounds) == 2 {
		add(t.scores, "score_lower", "score_upper")
	} else if p.b.Bounds != nil {
		add(1, "lower", "upper")
	}
	if t.LogDensity {
		add(1, "log_density")
	}
	if t.Flags {
		add(1, "flags")
	}
	return append(b[1:], '\n')
}

func (t *csvTable) appendRow(b []byte, p *Prediction, i int) []byte {
	add := func(values ...float64) {
		for _, x := range values {
			b = strconv.AppendFloat(append(b, ','), x, 'g', -1, 64)
		}
	}
	if values := p.Values(i); values != nil {
		for j, x := range values {
			if t.ofLabels {
				x = model.Decides(x)
			}
			if j > 0 {
				b = append(b, ',')
			}
			b = strconv.AppendFloat(b, x, 'g', -1, 64)
		}
		if t.ofLabels {
			add(values...)
		}
	} else if b = append(b, t.labels[p.Class(i)]...); p.Proba(i) != nil {
		add(p.Proba(i)...)
	} else {
		add(p.Scores(i)...)
	}
	if n := t.scores; len(p.b.Bounds) == 2 {
		for k := range n {
			add(p.b.Bounds[0][i*n+k], p.b.Bounds[1][i*n+k])
		}
	} else if p.b.Bounds != nil {
		add(p.b.Bounds[2][i], p.b.Bounds[3][i])
	}
	if t.LogDensity {
		add(p.b.Density[0][i])
	}
	if t.Flags {
		b = append(append(b, ','), p.Flags(i).String()...)
	}
	return append(b, '\n')
}

// csvCell quotes text for a spreadsheet of any locale, which may split at a semicolon or a tab.
func csvCell(text string) string {
	text = emit.Printable(text, "\t\n")
	if strings.IndexAny(strings.TrimSpace(text), "=+-@＝＋－＠") == 0 {
		if number, _ := regexp.MatchString(`^[+-](\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$|^[+-]$`, text); !number {
			text = "'" + text
		}
	}
	if strings.ContainsAny(text, "\",;\t\n") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}
