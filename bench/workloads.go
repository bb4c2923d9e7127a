package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/expit-go/expit/data"
)

var (
	tall        = workload{"tall", 1_000_000, 100, 2, fillCorrelated}
	raw         = workload{"raw", 500_000, 50, 2, fillBusiness}
	counts      = workload{"counts", 1_000_000, 50, 0, fillCounts}
	grades      = workload{"grades", 73_421, 14, 5, fillGrades}
	lectures    = workload{"lectures", 73_421, 4, 0, fillLectures}
	curves      = workload{"curves", 500_000, 10, 2, fillCurves}
	responses   = workload{"responses", 500, 2, 0, fillResponses}
	schools     = workload{"schools", 3_000, 6, 2, fillSchools}
	cubic       = workload{"cubic", 200_000, 12, 2, fillCubic}
	wavy        = workload{"wavy", 1_000_000, 8, 2, fillWavy}
	text        = workload{"text", 300_000, 100_000, 2, fillText}
	cancer      = workload{"cancer", 569, 30, 2, fillCancer}
	fashion     = workload{"fashion", 60_000, 784, 10, fillFashion("train")}
	fashionTest = workload{"fashion-test", 10_000, 784, 10, fillFashion("t10k")}
)

func normals(rng *rand.Rand, n int, deviation float64) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = deviation * rng.NormFloat64()
	}
	return v
}

func toss(rng *rand.Rand, logit float64) float64 {
	if rng.Float64() < 1/(1+math.Exp(-logit)) {
		return 1
	}
	return 0
}

// fillCorrelated has standardised columns whose neighbours correlate at 0.9.
func fillCorrelated(in *input, rng *rand.Rand) {
	in.x = normals(rng, in.rows*in.cols, 1)
	w := normals(rng, max(in.classes, 1)*in.cols, 2/math.Sqrt(float64(in.cols)))
	scores := make([]float64, in.classes)
	for i := range in.y {
		x, _ := in.row(i)
		for j := 1; j < len(x); j++ {
			x[j] = 0.9*x[j-1] + math.Sqrt(1-0.81)*x[j]
		}
		switch in.classes {
		case 0:
			in.y[i] = floats.Dot(x, w) + rng.NormFloat64()
		case 2:
			in.y[i] = toss(rng, floats.Dot(x, w[:len(x)])-1)
		default: // The largest score under Gumbel noise is a draw from the softmax.
			for k := range scores {
				scores[k] = floats.Dot(x, w[k*len(x):][:len(x)]) - math.Log(rng.ExpFloat64())
			}
			in.y[i] = float64(floats.MaxIdx(scores))
		}
	}
}

// fillCounts has correlated columns, and negative binomial counts of shape 2.
func fillCounts(in *input, rng *rand.Rand) {
	fillCorrelated(in, rng)
	w := normals(rng, in.cols, 0.5/math.Sqrt(float64(in.cols)))
	for i := range in.y {
		x, _ := in.row(i)
		in.y[i] = distuv.Poisson{Lambda: math.Exp(floats.Dot(x, w)) * (rng.ExpFloat64() + rng.ExpFloat64()) / 2, Src: rng}.Rand()
	}
}

// fillBusiness has scales from 0.01 to 10,000, offsets, a flag in every fifth column, and rare positives.
func fillBusiness(in *input, rng *rand.Rand) {
	in.x = normals(rng, in.rows*in.cols, 1)
	w := normals(rng, in.cols, 1/math.Sqrt(float64(in.cols)))
	scale, offset := make([]float64, in.cols), make([]float64, in.cols)
	for j := range scale {
		scale[j] = 1
		if j%5 != 0 {
			scale[j] = math.Pow(10, 6*rng.Float64()-2)
			offset[j] = 5 * rng.Float64() * scale[j]
		}
	}
	for i := range in.y {
		x, _ := in.row(i)
		floats.AddConst(0.7*rng.NormFloat64(), x)
		for j := 0; j < len(x); j += 5 {
			x[j] = max(0, min(1, math.Ceil(x[j]-1.5)))
		}
		in.y[i] = floats.Dot(x, w)
		floats.Mul(x, scale)
		floats.Add(x, offset)
	}
	top := slices.Sorted(slices.Values(in.y))[in.rows*9/10]
	for i, logit := range in.y {
		in.y[i] = toss(rng, logit-top-2.3)
	}
}

func fillCubic(in *input, rng *rand.Rand) {
	in.x = make([]float64, in.rows*in.cols)
	for i := range in.y {
		x, _ := in.row(i)
		for j := range x {
			x[j] = 2*rng.Float64() - 1
		}
		in.y[i] = toss(rng, 3*x[0]*x[1]-4*x[2]*x[2]*x[2]+2*x[3]*x[3]+floats.Sum(x[4:])/2-0.7)
	}
}

func fillWavy(in *input, rng *rand.Rand) {
	in.x = normals(rng, in.rows*in.cols, 1)
	for i := range in.y {
		x, _ := in.row(i)
		in.y[i] = toss(rng, 2*math.Sin(2*x[0]+x[1])+3*math.Exp(-(x[2]-x[3])*(x[2]-x[3]))-1)
	}
}

// fillText has rows of unit length, each counting 60 words. The word of rank r has a chance of about 1/(r+10).
func fillText(in *input, rng *rand.Rand) {
	column, w := rng.Perm(in.cols), normals(rng, in.cols, 4)
	span := math.Log((float64(in.cols) + 9.5) / 9.5)
	words := make([]int32, 60)
	in.starts = make([]int, in.rows+1)
	in.x, in.index = make([]float64, 0, 60*in.rows), make([]int32, 0, 60*in.rows)
	for i := range in.y {
		for k := range words {
			words[k] = int32(column[min(int(9.5*math.Expm1(span*rng.Float64())), in.cols-1)])
		}
		slices.Sort(words)
		for k, word := range words {
			if k == 0 || word != words[k-1] {
				in.x, in.index = append(in.x, 0), append(in.index, word)
			}
			in.x[len(in.x)-1]++
		}
		in.starts[i+1] = len(in.x)
		x, index := in.row(i)
		floats.Scale(1/floats.Norm(x, 2), x)
		logit := 0.0
		for k, j := range index {
			logit += x[k] * w[j]
		}
		in.y[i] = toss(rng, logit)
	}
}

// fillCancer is the Wisconsin breast cancer table, standardised.
func fillCancer(in *input, _ *rand.Rand) {
	ds := must(data.ReadFile(filepath.Join("testdata", "breast_cancer.csv"), data.Options{Target: "31"}))
	labels := must(ds.Labels())
	in.x = make([]float64, in.rows*in.cols)
	for j, name := range ds.Schema().Names() {
		column := must(ds.Numbers(name))
		mean, deviation := stat.PopMeanStdDev(column, nil)
		for i, v := range column {
			in.x[i*in.cols+j] = (v - mean) / deviation
			if labels[i] != labels[0] {
				in.y[i] = 1
			}
		}
	}
}

// fillFashion is Zalando's Fashion-MNIST, with pixels from 0 to 1.
func fillFashion(part string) func(*input, *rand.Rand) {
	read := func(name string, header int, dst []float64, scale float64) {
		f, err := os.Open(filepath.Join(*fashionDir, part+name))
		if err != nil {
			need(fmt.Errorf("%w; install Debian's dataset-fashion-mnist or set -fashion", err))
		}
		defer f.Close()
		bytes := make([]byte, header+len(dst))
		must(io.ReadFull(must(gzip.NewReader(f)), bytes))
		for i, b := range bytes[header:] {
			dst[i] = float64(b) / scale
		}
	}
	return func(in *input, _ *rand.Rand) {
		in.x = make([]float64, in.rows*in.cols)
		read("-images-idx3-ubyte.gz", 16, in.x, 255)
		read("-labels-idx1-ubyte.gz", 8, in.y, 1)
	}
}
