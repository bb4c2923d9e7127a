package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/internal/emit"
	"github.com/expit-go/expit/losses"
)

// A comparison is one run of expit compare.
type comparison struct {
	*console
	reading reading
	task    string
	metric  eval.Metric
	folds   int
	seed    uint64
	json    bool
	// likelihood, unless nil, is that of every candidate, and family is its name.
	likelihood losses.Loss
	family     string
}

func compareCommand(console *console) *cobra.Command {
	c := &comparison{console: console, folds: 5}
	g := newGroup("Comparing")
	value(g, &c.folds, "folds", atLeast(2), "cross-validate on `N` folds (default 5)")
	metrics := map[string]eval.Metric{}
	for _, m := range []eval.Metric{eval.ByLogLoss, eval.ByErrorRate, eval.ByBrier, eval.ByAUC, eval.ByAveragePrecision, eval.ByRMSE} {
		metrics[strings.ReplaceAll(string(m), "_", "-")] = m
	}
	choice(g, &c.metric, "metric", metrics, "the `FIGURE` to rank by: error-rate (default), log-loss, brier, auc, average-precision, or for a regression rmse")
	choice(g, &c.task, "task", words("classification", "regression"), "the `KIND` of target: classification or regression (default: by its values)")
	g.Func("family", "compare regressions under the likelihood of this `NAME`, as expit fit takes it", func(text string) (err error) {
		c.family = text
		c.likelihood, err = parseFamily(text)
		return err
	})
	g.Uint64Var(&c.seed, "seed", 0, "the `N` that fixes the folds and the fits")
	g.BoolVar(&c.json, "json", false, "print JSON in place of the table")
	return withGroups(&cobra.Command{
		Use:     "compare FILE... --target COL",
		Short:   "Rank the models that suit the data, on the same folds",
		Long:    "Cross-validate every model that suits the data on the same folds, and rank them.\nEach is named as expit fit takes it after --model.",
		Example: "  expit compare train.csv --target fraud",
		Args:    takes("FILE..."),
		RunE: func(cmd *cobra.Command, paths []string) error {
			call := &call{flags: cmd.Flags()}
			if c.task != "" {
				call.needs((c.metric == eval.ByRMSE) == (c.task == "regression"), "to suit --task "+c.task, "metric")
			}
			if c.likelihood == nil && call.has("trials") {
				c.likelihood = losses.Binomial{}
			}
			_, ofQuantity := c.likelihood.(losses.Predictive)
			call.needs(ofQuantity && c.task != "classification", "a quantity as the target", "family", "trials")
			if err := c.reading.check(call, paths...); err != nil {
				return err
			}
			return c.run(cmd.Context(), paths)
		},
	}, g, c.reading.columnFlags(), c.reading.layoutFlags())
}

func (c *comparison) run(ctx context.Context, paths []string) error {
	ds, err := c.reading.readLabelled(ctx, c.console, paths)
	if err != nil {
		return err
	}
	defer ds.Close()
	regression := c.task == "regression" || c.metric == eval.ByRMSE || c.likelihood != nil
	o := eval.Options{Splitter: eval.Stratified{K: c.folds, Seed: c.seed}, Metric: c.metric}
	if c.task == "" && c.metric == "" && !regression {
		if regression, err = isQuantity(ds, "--task classification or --task regression"); err != nil {
			return err
		} else if regression {
			c.note("the target is taken for a quantity; if it holds classes, add --task classification")
		}
	}
	if regression {
		o.Splitter = eval.Shuffled{K: c.folds, Seed: c.seed}
	}
	list, err := candidates(ctx, ds, c.likelihood, regression, c.reading.Text != nil, c.seed)
	if err != nil {
		return err
	}
	for i := 0; i < len(list) && c.family != ""; i++ {
		list[i].Name += " --family " + c.family
	}
	c.progress.begin("comparing", len(list)*c.folds)
	o.Progress = func(done, _ int) { c.progress.set("comparing", done) }
	result, err := eval.Compare(ctx, list, ds, o)
	if result == nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	c.note(result.Notes...)
	for _, t := range result.Trials {
		if t.Err != nil {
			c.note(t.Name + ": " + inFlags(t.Err))
		}
	}
	if c.json {
		return cmp.Or(err, c.printJSON(c.object(result, ds.Rows())))
	}
	return cmp.Or(err, c.print(c.text(result, ds.Rows())))
}

func (c *comparison) text(result *eval.Comparison, rows int) string {
	t := newTable(2, "rank", "model", "error rate", "log loss", "Brier", "AUC", "avg precision", "RMSE", "R²", "± "+result.Metric.String(), "")
	for i, trial := range result.Trials {
		rank, remark, spread := fmt.Sprint(i+1), "", figure("%.3g", trial.StdError)
		if trial.Err != nil || math.IsNaN(trial.Value) {
			rank = "-"
		}
		if trial.Validation == nil {
			t.add(rank, trial.Name, "", "", "", "", "", "", "", "", "failed")
			continue
		}
		if trial.Err != nil {
			remark = "did not converge"
		}
		if result.Metric == eval.ByErrorRate {
			spread = figure("%.2f%%", 100*trial.StdError)
		}
		s := trial.Validation.Metrics
		t.add(rank, trial.Name, figure("%.2f%%", 100*s.ErrorRate), figure("%.4f", s.LogLoss), figure("%.4f", s.Brier), figure("%.4f", s.AUC),
			figure("%.4f", s.AveragePrecision), figure("%.6g", s.RMSE), figure("%.4f", s.R2), spread, remark)
	}
	return fmt.Sprintf("%d-fold cross-validation on %s, ranked by %v\n\n%v", c.folds, count(rows, "row"), result.Metric, t)
}

func (c *comparison) object(result *eval.Comparison, rows int) any {
	type trial struct {
		Model    string     `json:"model"`
		Value    emit.Float `json:"value"`
		StdError emit.Float `json:"std_error"`
		Scores   scoresJSON `json:"scores"`
		Error    string     `json:"error,omitempty"`
	}
	trials := make([]trial, len(result.Trials))
	for i, t := range result.Trials {
		trials[i] = trial{Model: t.Name, Value: emit.Float(t.Value), StdError: emit.Float(t.StdError)}
		if t.Validation != nil {
			trials[i].Scores.scores = t.Validation.Metrics
		}
		if t.Err != nil {
			trials[i].Error = inFlags(t.Err)
		}
	}
	return map[string]any{"rows": rows, "folds": c.folds, "metric": result.Metric, "models": trials}
}
