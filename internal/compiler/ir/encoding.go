package ir

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
)

// Floats are written as base64 of little-endian IEEE 754 doubles, which keeps every bit.
type Floats []float64

// Indices are written as base64 of little-endian 32-bit integers.
type Indices []int32

// MarshalText implements encoding.TextMarshaler.
func (f Floats) MarshalText() ([]byte, error) { return pack(f) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *Floats) UnmarshalText(text []byte) (err error) {
	*f, err = unpack[float64](text)
	return err
}

// MarshalText implements encoding.TextMarshaler.
func (x Indices) MarshalText() ([]byte, error) { return pack(x) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (x *Indices) UnmarshalText(text []byte) (err error) {
	*x, err = unpack[int32](text)
	return err
}

func pack[T float64 | int32](values []T) ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, values)
	return base64.StdEncoding.AppendEncode(nil, raw), err
}

func unpack[T float64 | int32](text []byte) ([]T, error) {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return nil, err
	}
	width := binary.Size(T(0))
	if len(raw)%width != 0 {
		return nil, fmt.Errorf("%d bytes are not a whole number of %d-byte values", len(raw), width)
	}
	values := make([]T, len(raw)/width)
	_, err = binary.Decode(raw, binary.LittleEndian, values)
	return values, err
}

// Portable returns an error that names a step which only this process can run.
func (p *Program) Portable() error {
	for _, n := range p.Nodes {
		if n.Op != Custom || n.Func.builtin {
			continue
		}
		return fmt.Errorf("op %q is Go code that runs only in this process; write it with Gorgonia's or graph's ops", n.Func.Name)
	}
	return nil
}

type plainProgram Program

// MarshalJSON encodes a portable program.
func (p *Program) MarshalJSON() ([]byte, error) {
	if err := p.Portable(); err != nil {
		return nil, err
	}
	return json.Marshal((*plainProgram)(p))
}

// UnmarshalJSON decodes a program and checks every step of it.
func (p *Program) UnmarshalJSON(text []byte) error {
	*p = Program{}
	if err := json.Unmarshal(text, (*plainProgram)(p)); err != nil {
		return err
	}
	return p.validate()
}
