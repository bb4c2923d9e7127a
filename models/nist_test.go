package models_test

import (
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	g "github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/testfile"
	"github.com/expit-go/expit/models"
)

// readNIST returns a reference set and, for each parameter, any start values, the certified estimate and its deviation.
func readNIST(t *testing.T, name string) (ds *data.Dataset, certified [][]float64) {
	text := string(must(os.ReadFile(testfile.External(t, "nist/"+name+".dat"))))
	numbers := func(line string) (values []float64) {
		for word := range strings.FieldsSeq(line) {
			values = append(values, must(strconv.ParseFloat(word, 64)))
		}
		return values
	}
	for _, match := range regexp.MustCompile(`(?m)^ +[bB]\d+ +=?([-+ .\dE]+)\r?$`).FindAllStringSubmatch(text, -1) {
		certified = append(certified, numbers(match[1]))
	}
	var x, y []float64
	for _, line := range strings.Split(strings.TrimSpace(text[strings.LastIndex(text, "Data:"):]), "\n")[1:] {
		row := numbers(line)
		x, y = append(x, row[1:]...), append(y, row[0])
	}
	return dense(x, y...), certified
}

// digits returns the fewest digits on which estimates, and standard errors, agree with the certified ones.
func digits(m *expit.Model, certified [][]float64) (estimates, deviations float64) {
	estimates, deviations = 15, 15
	for j, c := range m.Report().Coefficients {
		want := certified[j][len(certified[j])-2:]
		estimates = min(estimates, -math.Log10(math.Abs(c.Estimate/want[0]-1)))
		if want[1] == 0 {
			deviations = min(deviations, -math.Log10(c.StdError))
		} else {
			deviations = min(deviations, -math.Log10(math.Abs(c.StdError/want[1]-1)))
		}
	}
	return estimates, deviations
}

func TestNISTLinear(t *testing.T) {
	for name, degree := range map[string]int{"Norris": 1, "Pontius": 2, "Longley": 1, "Filip": 10, "Wampler1": 5, "Wampler3": 5} {
		ds, certified := readNIST(t, name)
		estimates, deviations := digits(must(models.Regression{F: polynomial(degree), Uncertainty: models.StandardErrors}.Fit(t.Context(), ds)), certified)
		if t.Logf("%s: %.1f and %.1f digits", name, estimates, deviations); !(estimates >= 7 && deviations >= 4) {
			t.Errorf("%s has too few", name)
		}
	}
}

func TestNISTNonlinear(t *testing.T) {
	type nodes = []*G.Node
	decay := func(a, rate, x *G.Node) *G.Node { return g.Mul(a, g.Exp(g.Neg(g.Mul(rate, x)))) }
	bump := func(a, centre, width, x *G.Node) *G.Node {
		return g.Mul(a, g.Exp(g.Neg(g.Square(g.Div(g.Sub(x, centre), width)))))
	}
	saturation := func(b nodes, x *G.Node) *G.Node { return g.Sub(b[0], decay(b[0], b[1], x)) }
	rational := func(b nodes, x *G.Node) *G.Node {
		degree := len(b) / 2
		above, below := b[0], g.Add(g.Mul(b[degree+1], x), 1.0)
		for k := 1; k <= degree; k++ {
			if above = g.Add(above, g.Mul(b[k], g.Pow(x, float64(k)))); k > 1 {
				below = g.Add(below, g.Mul(b[degree+k], g.Pow(x, float64(k))))
			}
		}
		return g.Div(above, below)
	}
	for name, formula := range map[string]func(b nodes, x *G.Node) *G.Node{
		"Misra1a": saturation, "BoxBOD": saturation, "Hahn1": rational, "Kirby2": rational, "Thurber": rational,
		"Bennett5": func(b nodes, x *G.Node) *G.Node { return g.Mul(b[0], g.Pow(g.Add(b[1], x), g.Div(-1.0, b[2]))) },
		"Chwirut2": func(b nodes, x *G.Node) *G.Node {
			return g.Div(g.Exp(g.Neg(g.Mul(b[0], x))), g.Add(b[1], g.Mul(b[2], x)))
		},
		"DanWood": func(b nodes, x *G.Node) *G.Node { return g.Mul(b[0], g.Pow(x, b[1])) },
		"ENSO": func(b nodes, x *G.Node) *G.Node {
			turn := g.Mul(x, 2*math.Pi)
			wave := func(a, b, angle *G.Node) *G.Node { return g.Add(g.Mul(a, g.Cos(angle)), g.Mul(b, g.Sin(angle))) }
			return g.Add(b[0], wave(b[1], b[2], g.Div(turn, 12.0)), wave(b[4], b[5], g.Div(turn, b[3])), wave(b[7], b[8], g.Div(turn, b[6])))
		},
		"Eckerle4": func(b nodes, x *G.Node) *G.Node { return bump(g.Div(b[0], b[1]), b[2], g.Mul(b[1], math.Sqrt2), x) },
		"Gauss1": func(b nodes, x *G.Node) *G.Node {
			return g.Add(decay(b[0], b[1], x), bump(b[2], b[3], b[4], x), bump(b[5], b[6], b[7], x))
		},
		"Lanczos3": func(b nodes, x *G.Node) *G.Node {
			return g.Add(decay(b[0], b[1], x), decay(b[2], b[3], x), decay(b[4], b[5], x))
		},
		"MGH09": func(b nodes, x *G.Node) *G.Node {
			return g.Div(g.Mul(b[0], x, g.Add(x, b[1])), g.Add(g.Mul(x, g.Add(x, b[2])), b[3]))
		},
		"MGH10": func(b nodes, x *G.Node) *G.Node { return g.Mul(b[0], g.Exp(g.Div(b[1], g.Add(x, b[2])))) },
		"MGH17": func(b nodes, x *G.Node) *G.Node { return g.Add(b[0], decay(b[1], b[3], x), decay(b[2], b[4], x)) },
		"Rat43": func(b nodes, x *G.Node) *G.Node {
			return g.Div(b[0], g.Pow(g.Add(g.Exp(g.Sub(b[1], g.Mul(b[2], x))), 1.0), g.Div(1.0, b[3])))
		},
	} {
		ds, certified := readNIST(t, name)
		for start := range 2 {
			f := func(s *g.Scope, x *G.Node) (*G.Node, error) {
				var b nodes
				for j, line := range certified {
					b = append(b, s.Weight("b"+strconv.Itoa(j+1), g.Values(line[start]), 1, 1))
				}
				return formula(b, x), nil
			}
			m, err := models.Regression{F: f, Uncertainty: models.StandardErrors}.Fit(t.Context(), ds)
			if err != nil {
				t.Errorf("%s from start %d: %v", name, start+1, err)
				continue
			}
			estimates, deviations := digits(m, certified)
			if t.Logf("%s from start %d: %.1f and %.1f digits in %d steps", name, start+1, estimates, deviations, m.Report().Iterations); !(estimates >= 6 && deviations >= 4) {
				t.Errorf("%s has too few", name)
			}
		}
	}
}
