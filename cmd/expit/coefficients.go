package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/internal/model"
)

func (s *summary) coefficients(whole bool) string {
	all := s.report.Coefficients
	if len(all) == 0 {
		return ""
	}
	shown, style := all, (*model.Model)(s.model).Parts().TableStyle()
	if !whole {
		shown = s.shortened()
	}
	deviation, lower, upper := "std error", "2.5%", "97.5%"
	if style.Posterior {
		deviation, lower, upper = "posterior sd", "posterior 2.5%", "posterior 97.5%"
	}
	t := newTable(2, "class", "term", "estimate", "without prior", deviation, style.Statistic, "p", lower, upper, "odds ratio", "effective_draws", "r_hat", "aliased with")
	for _, c := range shown {
		t.add(c.Class, c.Term, figure("%.6g", c.Estimate), figure("%.6g", c.Unpenalised), figure("%.6g", c.StdError), figure("%.2f", c.Z), figure("%.2g", c.P),
			figure("%.4g", c.Lower), figure("%.4g", c.Upper), figure("%.4g", c.OddsRatio), figure("%.0f", c.EffectiveDraws), figure("%.3f", c.RHat), firstTerms(c.AliasedWith))
	}
	text := t.String()
	if len(shown) < len(all) {
		text += fmt.Sprintf("… and %d smaller ones, which --json and expit show list\n", len(all)-len(shown))
	}
	if style.Unpenalised {
		text += "The model predicts with the estimates, which its prior has shrunk. The other figures are those of the fit without it.\n"
	}
	return text
}

// shortened returns the lines of a long table that matter most. Each column gives its largest line
// before any gives a second, so that one column of many levels or words cannot crowd the others out.
func (s *summary) shortened() []expit.Coefficient {
	all, columns := s.report.Coefficients, map[string]bool{}
	if len(all) <= mostLines {
		return all
	}
	for _, c := range s.model.Schema().Columns() {
		columns[c.Name] = true
	}
	columnOf := func(term string) string {
		for i, r := range term {
			if (r == '[' || (r == '=' || r == ':') && columns[term[:i]]) && !columns[term] {
				return term[:i]
			}
		}
		return term
	}
	size := func(i int) float64 {
		if all[i].Term == "intercept" {
			return math.Inf(1)
		}
		if z := all[i].Z; !math.IsNaN(z) {
			return math.Abs(z)
		}
		return math.Abs(all[i].Estimate)
	}
	order, turn, given := make([]int, len(all)), make([]int, len(all)), map[[2]string]int{}
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(size(j), size(i)) })
	for _, i := range order {
		key := [2]string{all[i].Class, columnOf(all[i].Term)}
		turn[i] = given[key]
		given[key]++
	}
	slices.SortStableFunc(order, func(i, j int) int { return turn[i] - turn[j] })
	var shown []expit.Coefficient
	for _, i := range slices.Sorted(slices.Values(order[:min(max(mostLines, len(given)), mostColumns, len(all))])) {
		shown = append(shown, all[i])
	}
	return shown
}

// categories lists each one's baseline, and its test.
func (s *summary) categories() string {
	if s.report.Categories == nil {
		return ""
	}
	t := newTable(2, "category", "baseline", (*model.Model)(s.model).Parts().TableStyle().JointStatistic, "df", "p")
	for _, c := range s.report.Categories {
		t.add(c.Column, c.Baseline, figure("%.2f", c.Statistic), strings.TrimPrefix(fmt.Sprint(c.Freedom), "0"), figure("%.2g", c.P))
	}
	return t.String()
}

// firstTerms keeps a list from widening the whole table.
func firstTerms(list string) string {
	const shown = 2
	if terms := strings.Split(list, ", "); len(terms) > shown+1 {
		return strings.Join(terms[:shown], ", ") + ", …"
	}
	return list
}
