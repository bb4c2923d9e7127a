package fitted

import (
	"fmt"
	"slices"
)

// Append adds a named piece to the end of Theta, and returns its place.
func (p *Parts) Append(name string, values []float64, shape ...int) (at int) {
	at = len(p.Theta)
	p.Theta = append(p.Theta, values...)
	p.Params = append(p.Params, Param{Name: name, Shape: shape, At: at, Size: len(values)})
	return at
}

// Piece returns the named piece of Theta and its shape, or nil.
func (p *Parts) Piece(name string) (values []float64, shape []int) {
	for _, param := range p.Params {
		if param.Name == name {
			return p.Theta[param.At:][:param.Size], param.Shape
		}
	}
	return nil, nil
}

// Shaped returns the named piece of Theta, which must be finite and have the given shape.
func (p *Parts) Shaped(name string, shape ...int) ([]float64, error) {
	values, has := p.Piece(name)
	if !slices.Equal(has, shape) || !finite(values) {
		return nil, fmt.Errorf("the model has no finite parameter %q of shape %v", name, shape)
	}
	return values, nil
}
