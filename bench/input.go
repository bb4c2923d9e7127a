package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/expit-go/expit/data"
)

// A workload is the recipe for an input.
type workload struct {
	name       string
	rows, cols int
	classes    int // 0 for a regression
	fill       func(in *input, rng *rand.Rand) error
}

func (w workload) sized(rows, cols int) workload { w.rows, w.cols = rows, cols; return w }
func (w workload) with(classes int) workload     { w.classes = classes; return w }

func (w workload) shape() string {
	s := fmt.Sprintf("%s × %s", count(w.rows), count(w.cols))
	if w.classes > 2 {
		s += fmt.Sprintf(", %d classes", w.classes)
	}
	return s
}

// An input is what both sides are given. Where starts is set, x holds compressed sparse rows.
type input struct {
	workload
	x, y   []float64
	starts []int
	index  []int32
	ds     *data.Dataset
}

func (w workload) make(seed uint64) (*input, error) {
	in := &input{workload: w, y: make([]float64, w.rows)}
	err := w.fill(in, rand.New(rand.NewPCG(seed, 1)))
	if err == nil {
		in.ds, err = in.dataset()
	}
	return in, err
}

func (in *input) dataset() (*data.Dataset, error) {
	if in.starts != nil {
		return data.FromCSR(in.starts, in.index, in.x, in.cols, in.y)
	}
	return data.FromDense(in.x, in.cols, in.y)
}

// row returns the values of row i and, if it is sparse, their columns.
func (in *input) row(i int) ([]float64, []int32) {
	if in.starts != nil {
		return in.x[in.starts[i]:in.starts[i+1]], in.index[in.starts[i]:in.starts[i+1]]
	}
	return in.x[i*in.cols : (i+1)*in.cols], nil
}

// stem starts the names of the input's files. Its checksum keeps seeds, and versions of a recipe, apart.
func (in *input) stem(dir string) string {
	last, _ := in.row(in.rows - 1)
	sum := crc32.ChecksumIEEE(fmt.Append(nil, last, in.y[:min(in.rows, 1000)]))
	return filepath.Join(dir, fmt.Sprintf("%s-%dx%d-%08x", in.name, in.rows, in.cols, sum))
}

// save writes the input as NumPy arrays, unless they are there, and returns their stem.
func (in *input) save(dir string) (string, error) {
	stem := in.stem(dir)
	files := map[string]func(io.Writer) error{
		".x.npy": npy("<f8", in.x),
		".y.npy": npy("<f8", in.y),
	}
	if in.starts != nil {
		files[".index.npy"] = npy("<i4", in.index)
		files[".starts.npy"] = npy("<i4", convert[int32](in.starts))
	}
	for suffix, write := range files {
		if err := writeOnce(stem+suffix, write); err != nil {
			return "", err
		}
	}
	return stem, nil
}

// csv writes the rows, so many times over, to six digits, and returns the path. The target is y.
func (in *input) csv(dir string, copies int) (string, error) {
	path := fmt.Sprintf("%s-%d.csv", in.stem(dir), copies)
	return path, writeOnce(path, func(w io.Writer) error {
		var body []byte
		for i, y := range in.y {
			x, _ := in.row(i)
			for _, v := range x {
				body = append(strconv.AppendFloat(body, v, 'g', 6, 64), ',')
			}
			body = append(strconv.AppendFloat(body, y, 'g', 6, 64), '\n')
		}
		_, err := fmt.Fprintln(w, strings.Join(in.ds.Schema().Names(), ",")+",y")
		for ; copies > 0 && err == nil; copies-- {
			_, err = w.Write(body)
		}
		return err
	})
}

// npy writes a vector in version 1.0 of NumPy's format, with a header of 128 bytes.
func npy[T float64 | int32](kind string, values []T) func(io.Writer) error {
	return func(w io.Writer) error {
		header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%d,)}", kind, len(values))
		_, err := fmt.Fprintf(w, "\x93NUMPY\x01\x00\x76\x00%-117s\n", header)
		for part := range slices.Chunk(values, 1<<16) {
			if err == nil {
				err = binary.Write(w, binary.LittleEndian, part)
			}
		}
		return err
	}
}

// writeOnce creates a file that is not there yet, whole or not at all.
func writeOnce(path string, write func(io.Writer) error) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	f, err := os.CreateTemp(filepath.Dir(path), "partial")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	defer f.Close()
	w := bufio.NewWriter(f)
	// Syncing keeps the kernel's write-back out of the timings that follow.
	for _, step := range []func() error{func() error { return write(w) }, w.Flush, f.Sync, f.Close} {
		if err := step(); err != nil {
			return err
		}
	}
	return os.Rename(f.Name(), path)
}

func convert[To, From int | int32 | float32 | float64](values []From) []To {
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = To(v)
	}
	return out
}
