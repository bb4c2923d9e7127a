package discriminative

import (
	"errors"
	"slices"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/training"
)

// encodeAndCompile encodes the rows as f's lookups need them, and compiles the objective. Most lookups show before
// there is an x. For one that does not, as after a layer that learns from the data, the rows are encoded again.
func (f *fitting) encodeAndCompile(ds *data.Dataset, options encode.Options) (err error) {
	if f.F != nil && ds != nil && (*table.Table)(ds).Schema() != nil {
		options.Lookups = trace.Lookups(f.traced, (*table.Table)(ds).Schema().Width)
	}
	for {
		if f.Set, err = training.Encode(f.ctx, ds, options); err != nil {
			return err
		}
		if err = f.compile(); err == nil {
			return nil
		}
		closed := f.Source.Close()
		uncoded, _ := errors.AsType[trace.Uncoded](err)
		isNew := func(column string) bool { return !slices.Contains(options.Lookups, column) }
		if closed != nil || !slices.ContainsFunc(uncoded, isNew) {
			return errors.Join(err, closed)
		}
		options.Lookups = append(options.Lookups, uncoded...)
	}
}
