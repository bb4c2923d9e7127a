// Package checkpoint keeps the state of a fit in a file, from which only the same fit can go on.
package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"time"

	"github.com/moby/sys/atomicwriter"

	"github.com/expit-go/expit/internal/emit"
	"github.com/expit-go/expit/internal/fitting/training"
)

// Options are those of models.Checkpoint.
type Options struct {
	Path   string
	Resume bool
	Every  time.Duration
}

// The file starts with magic, before the SHA-256 of the rest. The format must change with the meaning of anything in it.
const magic, latestFormat = "expit checkpoint %d\n", 2

// Format is that of the file to be resumed, which it keeps, or else the latest.
func (c Options) Format() int {
	format := latestFormat
	if file, err := os.Open(c.Path); err == nil {
		defer file.Close()
		_, _ = fmt.Fscanf(file, magic, &format) // Open reports a damaged file
	}
	return min(max(format, 1), latestFormat)
}

// An identity tells one fit from another.
type identity struct {
	Settings, Columns [sha256.Size]byte
	Rows              int
	// Probe holds sums over all rows. Their last digits depend on whether the rows
	// are in memory, streamed or remote, and a fit may move between those.
	Probe []float64
}

func identify(t *training.Set, settings string, probe []float64) (identity, error) {
	names := append([]string{fmt.Sprint(t.Encoding.Width())}, t.Encoding.Classes...)
	for j := 0; j < t.Encoding.Width() && t.Encoding.Inputs != nil; j++ {
		names = append(names, t.Encoding.Term(j).Name)
	}
	columns, err := json.Marshal(names)
	return identity{sha256.Sum256([]byte(settings)), sha256.Sum256(columns), t.Source.Shape().Rows, probe}, err
}

func (id identity) match(saved identity) error {
	alike := func(a, b float64) bool {
		tolerance := 1e-11
		if b == float64(float32(b)) { // the first release summed a float32 fit's probe in float32
			tolerance = 1e-5
		}
		return a == b || math.Abs(a-b) <= tolerance*math.Abs(a) || math.IsNaN(a) && math.IsNaN(b)
	}
	switch {
	case id.Rows != saved.Rows:
		return fmt.Errorf("is of a data set with %d rows, not %d", saved.Rows, id.Rows)
	case id.Columns != saved.Columns:
		return errors.New("is of a data set with other columns, levels or classes")
	case id.Settings != saved.Settings:
		return errors.New("is of another model, or of other settings")
	case !slices.EqualFunc(id.Probe, saved.Probe, alike):
		return errors.New("is of other data, or of another f, loss or prior")
	}
	return nil
}

// A Journal keeps the state S of one fit in a checkpoint.
type Journal[S any] struct {
	Options
	record[S]
	Resumed bool
	header  []byte
	written bool
	unsaved bool
	due     time.Time
}

type record[S any] struct {
	Identity identity
	State    S
}

// Open finds out at once, and not hours later, whether the file can be used. The settings spell
// out what steers the fit, and the probe holds sums that depend on all rows and on the objective.
func Open[S any](c Options, t *training.Set, settings string, probe ...float64) (*Journal[S], error) {
	id, err := identify(t, settings, probe)
	if err != nil {
		return nil, err
	}
	j := &Journal[S]{Options: c, header: fmt.Appendf(nil, magic, c.Format()), record: record[S]{Identity: id}}
	file, err := os.ReadFile(c.Path)
	switch {
	case c.Path == "":
		return nil, errors.New("there is no checkpoint to write or resume from; give its Path")
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, fmt.Errorf("cannot read the checkpoint: %w", err)
	case !c.Resume:
		return nil, fmt.Errorf("checkpoint %s already exists; resume from it, or remove it", c.Path)
	default:
		if err := j.load(file); err != nil {
			return nil, fmt.Errorf("checkpoint %s %w; remove it to start afresh", c.Path, err)
		}
	}
	trial, err := atomicwriter.New(c.Path, 0o600)
	if err == nil {
		err = trial.Close() // which, with nothing written, leaves the path alone
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write checkpoint %s: %w", c.Path, err)
	}
	j.wait(0)
	return j, nil
}

func (j *Journal[S]) load(file []byte) error {
	rest, ok := bytes.CutPrefix(file, j.header)
	if !ok {
		return errors.New("is damaged, or is no checkpoint of this release")
	}
	sum, body := rest[:min(len(rest), sha256.Size)], rest[min(len(rest), sha256.Size):]
	if actual := sha256.Sum256(body); !bytes.Equal(sum, actual[:]) {
		return errors.New("is damaged or cut off")
	}
	var saved record[S]
	if gob.NewDecoder(bytes.NewReader(body)).Decode(&saved) != nil {
		return errors.New("is of another model")
	}
	j.State, j.Resumed = saved.State, true
	return j.Identity.match(saved.Identity)
}

// wait sets the time of the next write, from what the last one took.
func (j *Journal[S]) wait(took time.Duration) {
	if j.due = time.Now().Add(j.Every); j.Every <= 0 {
		j.due = j.due.Add(max(10*time.Second, 50*took))
	}
}

// Changed notes that State is new, and writes it if that is due.
func (j *Journal[S]) Changed() error {
	if j.unsaved = true; time.Now().Before(j.due) {
		return nil
	}
	return j.write()
}

func (j *Journal[S]) write() error {
	head := len(j.header) + sha256.Size
	began, file := time.Now(), bytes.NewBuffer(make([]byte, head))
	j.unsaved = false // a write that fails is not tried again
	err := gob.NewEncoder(file).Encode(j.record)
	if err == nil {
		sum := sha256.Sum256(file.Bytes()[head:])
		copy(file.Bytes(), slices.Concat(j.header, sum[:]))
		err = emit.WriteFile(j.Path, file.Bytes())
	}
	if err != nil {
		return fmt.Errorf("cannot write checkpoint: %w", err)
	}
	j.written = true
	j.wait(time.Since(began))
	return nil
}

// Close takes the fit's error and adds its own. A nil journal does nothing.
func (j *Journal[S]) Close(err error) error {
	switch {
	case j == nil:
	case err == nil && (j.Resumed || j.written):
		_ = os.Remove(j.Path) // a file that stays is no reason to lose the model
	case err != nil && j.unsaved:
		return errors.Join(err, j.write())
	}
	return err
}

// Notes tells the user where the fit began.
func (j *Journal[S]) Notes() []string {
	switch {
	case j.Resumed:
		return []string{"resumed from checkpoint " + j.Path}
	case j.Resume:
		return []string{fmt.Sprintf("there was no checkpoint %s, so the fit started afresh", j.Path)}
	}
	return nil
}
