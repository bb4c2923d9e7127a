package ir

import (
	"fmt"

	"github.com/expit-go/expit/internal/cpu/special"
)

// Every process has these Funcs, so a program that calls them can be saved. Their arguments are of one size and class.
var (
	GammaCDF = builtin("gamma_cdf", 2, func(a [][]float64, i int) float64 { return special.GammaCDF(a[0][i], a[1][i]) })
	BetaCDF  = builtin("beta_cdf", 3, func(a [][]float64, i int) float64 { return special.BetaCDF(a[0][i], a[1][i], a[2][i]) })
)

func builtin(name string, arity int, at func(args [][]float64, i int) float64) *Func {
	return &Func{Name: name, builtin: true, Call: func(dst []float64, args [][]float64, _ int) error {
		for _, arg := range args {
			if len(args) != arity || len(arg) != len(dst) {
				return fmt.Errorf("%s takes %d arguments of one size", name, arity)
			}
		}
		for i := range dst {
			dst[i] = at(args, i)
		}
		return nil
	}}
}

// MarshalText returns the name.
func (f *Func) MarshalText() ([]byte, error) { return []byte(f.Name), nil }

// UnmarshalText looks up one that is built in.
func (f *Func) UnmarshalText(name []byte) error {
	for _, known := range []*Func{GammaCDF, BetaCDF} {
		if known.Name == string(name) {
			*f = *known
			return nil
		}
	}
	return fmt.Errorf("unknown function %.40q", name)
}
