package main

import (
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/data"
	_ "github.com/expit-go/expit/data/parquet"
)

// readParquet times the way from a Snappy-compressed file to numbers in memory that a fit can take.
type readParquet struct{}

func (readParquet) run(in *input) (timing, request) {
	path := in.parquet()
	ds, seconds := bestOf(func() (*data.Dataset, error) { return data.ReadFile(path, data.Options{Target: "y"}) })
	return timing{Seconds: seconds, Values: []float64{floats.Sum(must(ds.Numbers("x2")))}}, request{Job: "parquet", Solvers: "pyarrow", File: path, agree: 1e-9}
}

// parquet returns the path of the input as a Snappy-compressed file.
func (in *input) parquet() string { return writeOnce(in.stem()+".parquet", in.writeParquet) }

func (in *input) writeParquet(w io.Writer) {
	names := slices.Concat(in.ds.Schema().Names(), []string{"y"})
	group := parquet.Group{}
	for _, name := range names {
		group[name] = parquet.Leaf(parquet.DoubleType)
	}
	schema := parquet.NewSchema("table", group)
	var source []int // a group sorts its fields by name
	for _, field := range schema.Fields() {
		source = append(source, slices.Index(names, field.Name()))
	}
	file := parquet.NewWriter(w, schema, parquet.Compression(&parquet.Snappy))
	row := make(parquet.Row, len(names))
	var cells []float64
	for i, y := range in.y {
		x, _ := in.row(i)
		cells = append(append(cells[:0], x...), y)
		for column, j := range source {
			row[column] = parquet.DoubleValue(cells[j]).Level(0, 0, column)
		}
		must(file.WriteRows([]parquet.Row{row}))
	}
	need(file.Close())
}
