package expit

import (
	"fmt"
	"io"
	"os"

	"github.com/expit-go/expit/internal/emit"
	"github.com/expit-go/expit/internal/model"
)

// Save writes the model as one file of plain data. A model whose f uses a
// Gorgonia op of the user's own cannot be saved, and the error names the op.
func (m *Model) Save(w io.Writer) error {
	file, err := m.open().Marshal()
	if err == nil {
		_, err = w.Write(file)
	}
	return err
}

// SaveFile is Save to a path. The file is replaced whole or not at all, so a
// service that reloads it never sees half a model.
func (m *Model) SaveFile(path string) error {
	file, err := m.open().Marshal()
	if err != nil {
		return err
	}
	if err := emit.WriteFile(path, file); err != nil {
		return fmt.Errorf("expit: %w", err)
	}
	return nil
}

// Load reads a model that Save wrote. It needs neither Gorgonia nor the source of
// f. It checks all of the file and runs no code from it, and what a model can ask
// for in time and memory is in proportion to its file, which may have up to 1 GiB.
func Load(r io.Reader) (*Model, error) { return wrap(model.Load(r)) }

// LoadFile is Load from a path.
func LoadFile(path string) (*Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("expit: %w", err)
	}
	defer f.Close()
	m, err := Load(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}
