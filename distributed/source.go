package distributed

import (
	"context"
	"errors"

	"github.com/expit-go/expit/internal/data/rows"
)

// sampleBytes bounds a sample, which travels to the driver as one element.
const sampleBytes = 64 << 20

// pipelineLatency is about a second of one machine's arithmetic, the least that starting a pipeline takes.
const pipelineLatency = 1e11

// A source is the cluster's rows under one encoding.
type source struct {
	cluster *cluster
	request request
	samples rows.SampleMemo
}

// Encoded implements table.Remote.
func (c *cluster) Encoded(_ context.Context, encoding []byte, shape rows.Shape, labelled bool) (rows.Remote, error) {
	shape.Latency = pipelineLatency
	return &source{cluster: c, request: request{Encoding: encoding, Shape: shape, Labelled: labelled}}, nil
}

func (s *source) Shape() rows.Shape { return s.request.Shape }

func (s *source) Close() error { return nil }

func (s *source) Each(context.Context, func(*rows.Block) error) error {
	return errors.New("this needs the rows one by one, and those of a distributed data set stay on the workers; read the files with data.ReadFiles")
}

func (s *source) Shuffled(context.Context, uint64, func(*rows.Block) error) error {
	return errors.New("a distributed data set cannot give mini-batches, as each would cost a pipeline; use an optimiser without batches, or stream the files with data.ReadFiles")
}

func (s *source) Sums(ctx context.Context, program []byte, args [][]float64) ([]float64, error) {
	r := s.request
	r.Operation, r.Program, r.Args = sumRows, program, args
	t, err := s.cluster.run(ctx, r)
	return t.Sums, err
}

func (s *source) Sample(ctx context.Context, n int, seed uint64) (*rows.Block, error) {
	shape := s.Shape()
	size := 8*shape.Cols + 24
	if shape.Sparse {
		size = int(12*int64(shape.Nonzeros)/int64(shape.Rows)) + 32
	}
	r := s.request
	r.Operation, r.Draws, r.Seed = sampleRows, max(min(n, shape.Rows, sampleBytes/size), 1), seed
	return s.samples.Get(r.Draws, seed, func() (*rows.Block, error) {
		t, err := s.cluster.run(ctx, r)
		sample := new(rows.Block)
		for _, p := range t.Parts {
			appendRows(sample, p.Sample)
		}
		return sample, err
	})
}

// appendRows copies the rows of src to the end of dst.
func appendRows(dst, src *rows.Block) {
	for r := range src.N {
		dst.Append(src, src.Stored(r))
	}
}
