package eval

import (
	"fmt"
	"math"
)

// A Metric is the figure of [Metrics] that a choice goes by. Its value is the figure's name in JSON.
type Metric string

// The metrics. The empty one is the first that every model has of log loss, error
// rate, deviance, RMSE and log density.
const (
	ByLogLoss          Metric = "log_loss"
	ByErrorRate        Metric = "error_rate"
	ByBrier            Metric = "brier"
	ByCost             Metric = "cost"
	ByAUC              Metric = "auc"
	ByAveragePrecision Metric = "average_precision"
	ByDeviance         Metric = "deviance"
	ByRMSE             Metric = "rmse"
	ByLogDensity       Metric = "log_density"
)

var metrics = map[Metric]struct {
	name string
	sign float64 // 1 if less is better
	of   func(*Metrics) float64
}{
	ByLogLoss:          {"log loss", 1, func(s *Metrics) float64 { return s.LogLoss }},
	ByErrorRate:        {"error rate", 1, func(s *Metrics) float64 { return s.ErrorRate }},
	ByBrier:            {"Brier score", 1, func(s *Metrics) float64 { return s.Brier }},
	ByCost:             {"cost", 1, func(s *Metrics) float64 { return s.Cost }},
	ByAUC:              {"AUC", -1, func(s *Metrics) float64 { return s.AUC }},
	ByAveragePrecision: {"average precision", -1, func(s *Metrics) float64 { return s.AveragePrecision }},
	ByDeviance:         {"deviance", 1, func(s *Metrics) float64 { return s.Deviance }},
	ByRMSE:             {"RMSE", 1, func(s *Metrics) float64 { return s.RMSE }},
	ByLogDensity:       {"log density", -1, func(s *Metrics) float64 { return s.LogDensity }},
}

// Of returns the metric's figure, which is NaN if the scores are nil or lack it.
func (m Metric) Of(s *Metrics) float64 {
	if entry, ok := metrics[m]; ok && s != nil {
		return entry.of(s)
	}
	return math.NaN()
}

// String spells the metric for people, such as "log loss".
func (m Metric) String() string {
	if entry, ok := metrics[m]; ok {
		return entry.name
	}
	return string(m)
}

func (m Metric) check() error {
	if _, ok := metrics[m]; !ok && m != "" {
		return fmt.Errorf("eval: there is no metric %q; use one such as %q or %q", string(m), string(ByLogLoss), string(ByErrorRate))
	}
	return nil
}

// resolve settles the empty metric: on the one that most of the scores have.
func (m Metric) resolve(scores ...*Metrics) Metric {
	if m != "" {
		return m
	}
	most := -1
	for _, candidate := range []Metric{ByLogLoss, ByErrorRate, ByDeviance, ByRMSE, ByLogDensity} {
		have := 0
		for _, s := range scores {
			if !math.IsNaN(candidate.Of(s)) {
				have++
			}
		}
		if have > most {
			m, most = candidate, have
		}
	}
	return m
}
