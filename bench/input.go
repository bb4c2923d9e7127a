package main

import (
	"encoding/binary"
	"errors"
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
	fill       func(in *input, rng *rand.Rand)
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

func (w workload) make(seed uint64) *input {
	in := &input{workload: w, y: make([]float64, w.rows)}
	w.fill(in, rand.New(rand.NewPCG(seed, 1)))
	in.ds = must(in.dataset())
	return in
}

func (in *input) inFloat32() *data.Dataset {
	return must(data.FromDense(convert[float32](in.x), in.cols, in.y))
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
func (in *input) stem() string {
	last, _ := in.row(in.rows - 1)
	sum := crc32.ChecksumIEEE(fmt.Append(nil, last, in.y[:min(in.rows, 1000)]))
	return filepath.Join(*cache, fmt.Sprintf("%s-%dx%d-%08x", in.name, in.rows, in.cols, sum))
}

// save writes the input as NumPy arrays, unless they are there, and returns their stem.
func (in *input) save() string {
	stem := in.stem()
	saveArray(stem+".x.npy", "<f8", in.x)
	saveArray(stem+".y.npy", "<f8", in.y)
	if in.starts != nil {
		saveArray(stem+".index.npy", "<i4", in.index)
		saveArray(stem+".starts.npy", "<i4", convert[int32](in.starts))
	}
	return stem
}

// csv writes the rows, so many times over, to six digits, and returns the path. The target is y.
func (in *input) csv(copies int) string {
	return writeOnce(fmt.Sprintf("%s-%d.csv", in.stem(), copies), func(w io.Writer) {
		var body []byte
		for i, y := range in.y {
			x, _ := in.row(i)
			for _, v := range x {
				body = append(strconv.AppendFloat(body, v, 'g', 6, 64), ',')
			}
			body = append(strconv.AppendFloat(body, y, 'g', 6, 64), '\n')
		}
		must(fmt.Fprintln(w, strings.Join(in.ds.Schema().Names(), ",")+",y"))
		for range copies {
			must(w.Write(body))
		}
	})
}

// saveArray writes a vector in version 1.0 of NumPy's format, with a header of 128 bytes.
func saveArray[T float64 | int32](path, kind string, values []T) {
	writeOnce(path, func(w io.Writer) {
		header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%d,)}", kind, len(values))
		must(fmt.Fprintf(w, "\x93NUMPY\x01\x00\x76\x00%-117s\n", header))
		for part := range slices.Chunk(values, 1<<16) {
			need(binary.Write(w, binary.LittleEndian, part))
		}
	})
}

// writeOnce creates a file that is not there yet, whole or not at all, and returns its path.
func writeOnce(path string, write func(io.Writer)) string {
	if _, err := os.Stat(path); err == nil {
		return path
	}
	f := must(os.CreateTemp(filepath.Dir(path), "partial"))
	defer os.Remove(f.Name())
	defer f.Close()
	write(f)
	need(errors.Join(f.Sync(), f.Close())) // Syncing keeps the kernel's write-back out of the timings that follow.
	need(os.Rename(f.Name(), path))
	return path
}

func convert[To, From int | int32 | float32 | float64](values []From) []To {
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = To(v)
	}
	return out
}
