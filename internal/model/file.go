package model

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/expit-go/expit/internal/emit"
)

// docs/serving.md describes the format. A file that any release wrote must always load.
const (
	formatName    = "expit model"
	formatVersion = 2
	maxFileBytes  = 1 << 30
)

// An envelope is what every version of the file starts with.
type envelope struct {
	Format  string          `json:"format"`
	Version int             `json:"version"`
	SHA256  string          `json:"sha256"` // of the bytes of Model
	Model   json.RawMessage `json:"model"`
}

type savedModel struct {
	Parts
	Report JSONReport `json:"report"`
}

// Marshal returns the model's file.
func (m *Model) Marshal() ([]byte, error) {
	if m.Empty() {
		return nil, ErrEmpty
	}
	body, err := m.marshalBody()
	if err != nil {
		return nil, fmt.Errorf("expit: the model cannot be saved: %w", err)
	}
	return seal(body), nil
}

// marshalBody refuses whatever Load would.
func (m *Model) marshalBody() ([]byte, error) {
	for _, q := range m.parts.Programs() {
		if err := q.Portable(); err != nil {
			return nil, err
		}
	}
	if err := m.parts.Encoding.Validate(); err != nil {
		return nil, err
	}
	body, err := json.Marshal(savedModel{m.parts, convert[emit.Float](m.report)})
	if err != nil {
		return nil, err
	}
	if len(body) > maxFileBytes-len(seal(nil)) {
		return nil, fmt.Errorf("it takes %d bytes, and the limit is %d", len(body), maxFileBytes)
	}
	return body, m.parts.CheckLimits(len(body))
}

func seal(body []byte) []byte {
	return fmt.Appendf(nil, `{"format":%q,"version":%d,"sha256":"%x","model":%s}`+"\n", formatName, formatVersion, sha256.Sum256(body), body)
}

// Load reads and checks what Marshal gave.
func Load(r io.Reader) (*Model, error) {
	if r == nil {
		return nil, errors.New("expit: there is no reader to load a model from")
	}
	body, err := unseal(r)
	if err != nil {
		return nil, fmt.Errorf("expit: %w", err)
	}
	saved, err := unmarshalBody(body)
	if err != nil {
		return nil, fmt.Errorf("expit: the model file is not valid: %w", err)
	}
	return &Model{parts: saved.Parts, report: convert[float64](saved.Report)}, nil
}

func unseal(r io.Reader) ([]byte, error) {
	limited := &io.LimitedReader{R: r, N: maxFileBytes + 1}
	decoder := json.NewDecoder(limited)
	var e envelope
	err := decoder.Decode(&e)
	_, syntax := errors.AsType[*json.SyntaxError](err)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case limited.N == 0:
		return nil, fmt.Errorf("the file is larger than a model can be, %d bytes", maxFileBytes)
	case errors.Is(err, io.EOF):
		return nil, errors.New("the model file is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the model file is cut off; copy or save it again")
	case syntax, mistyped:
		return nil, fmt.Errorf("the file is not an expit model, or is damaged: %w", err)
	case err != nil:
		return nil, fmt.Errorf("reading the model: %w", err)
	case e.Format != formatName || e.Version < 1:
		return nil, errors.New("the file is not an expit model")
	case e.Version > formatVersion:
		return nil, fmt.Errorf("the model file has format %d, and this release reads up to format %d; update expit", e.Version, formatVersion)
	case e.SHA256 != fmt.Sprintf("%x", sha256.Sum256(e.Model)):
		return nil, errors.New("the model file was edited or damaged: its checksum does not match; copy or save it again")
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("the model file was edited or damaged: something follows the model")
	}
	return e.Model, nil
}

func unmarshalBody(body []byte) (*savedModel, error) {
	var saved savedModel
	if err := json.Unmarshal(body, &saved); err != nil {
		return nil, err
	}
	if err := saved.Encoding.Validate(); err != nil {
		return nil, err
	}
	if err := saved.Check(); err != nil {
		return nil, err
	}
	return &saved, saved.CheckLimits(len(body))
}
