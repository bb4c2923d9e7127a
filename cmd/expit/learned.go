package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/layers"
)

// learned holds the flags of the terms with learned priors.
type learned struct{ smooth, monotone, interact, groups []string }

func (l *learned) flags(g group) {
	list(g, &l.smooth, "smooth", "give each of these numeric `COLUMNS` a curve")
	list(g, &l.monotone, "monotone", "give `COLUMNS` curves that go one way, as in income=up,debt=down")
	list(g, &l.interact, "interact", "add the joint effects of `PAIRS` of columns, as in age:sex")
	list(g, &l.groups, "groups", "give the levels of `COLUMNS` random intercepts, or with school:year random slopes on year")
}

// withTerms adds them to f, which is nil for the linear one.
func (l *learned) withTerms(f graph.Func) (graph.Func, error) {
	terms := []graph.Func{f}
	if f == nil {
		terms[0] = layers.Output()
	}
	directions := map[string]func(string) graph.Func{"up": layers.Increasing, "down": layers.Decreasing}
	curved := map[string]bool{}
	for _, item := range l.monotone {
		column, direction, _ := strings.Cut(item, "=")
		curve := directions[strings.ToLower(direction)]
		if curve == nil {
			return nil, wrongCallf("--monotone %s: it must be a column with =up or =down", item)
		}
		terms, curved[column] = append(terms, curve(column)), true
	}
	for _, column := range l.smooth {
		if !curved[column] {
			terms, curved[column] = append(terms, layers.Smooth(column)), true
		}
	}
	for _, pair := range l.interact {
		first, second, ok := strings.Cut(pair, ":")
		if !ok {
			return nil, wrongCallf("--interact %s: it must be two columns, as in age:sex", pair)
		}
		terms = append(terms, layers.Interaction(first, second))
	}
	for _, item := range l.groups {
		if column, on, ok := strings.Cut(item, ":"); ok {
			terms = append(terms, layers.GroupSlopes(column, on))
		} else {
			terms = append(terms, layers.Groups(column))
		}
	}
	if len(terms) == 1 {
		return f, nil
	}
	return layers.Sum(terms...), nil
}

// learnedPriors is the summary's table of them, the most important first.
func (s *summary) learnedPriors(whole bool) string {
	priors, importance := s.report.LearnedPriors, map[string]float64{}
	if priors == nil {
		return ""
	}
	for _, effect := range (*model.Model)(s.model).Parts().Effects {
		importance[effect.Term] = effect.Importance
	}
	priors = slices.SortedStableFunc(slices.Values(priors), func(a, b expit.LearnedPrior) int { return cmp.Compare(importance[b.Term], importance[a.Term]) })
	t, more := newTable(1, "learned prior", "sd", "effective parameters", "importance"), ""
	if len(priors) > mostLines && !whole {
		priors, more = priors[:mostLines], fmt.Sprintf("… and %d lesser ones, which --json and expit show list\n", len(priors)-mostLines)
	}
	for _, p := range priors {
		shown := ""
		if x, ok := importance[p.Term]; ok {
			shown = figure("%.3g", x)
		}
		t.add(p.Term, figure("%.6g", p.SD), figure("%.2f", p.EffectiveParameters), shown)
	}
	return t.String() + more
}
