package layers_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace/tracetest"
	"github.com/expit-go/expit/layers"
)

// BenchmarkConvGradient also reports its best time, which a busy machine does not spoil.
func BenchmarkConvGradient(b *testing.B) {
	for _, c := range []struct{ channels, height, width, first, second, size, rows int }{
		{1, 28, 28, 32, 64, 3, 32}, {3, 32, 32, 6, 16, 5, 16}, {5, 1, 201, 20, 30, 7, 50}, {3, 64, 64, 16, 16, 3, 4},
	} {
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			block := func(filters int) graph.Func {
				return layers.Chain(layers.Conv(filters, c.size), layers.ReLU, layers.MaxPool(2))
			}
			f, cols := layers.Chain(layers.Image(c.channels, c.height, c.width), block(c.first), block(c.second), layers.Output()), c.channels*c.height*c.width
			m := tracetest.Build(b, tracetest.Spec(f, cols, 10), tracetest.Rows(c.rows, cols, 10))
			gradient, best := tracetest.Summer[float32](m, m.Grads...), time.Duration(math.MaxInt64)
			for b.Loop() {
				start := time.Now()
				gradient(m.Start)
				best = min(best, time.Since(start))
			}
			b.ReportMetric(float64(best), "best-ns/op")
		})
	}
}
