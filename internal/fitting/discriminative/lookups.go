package discriminative

import (
	"errors"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/training"
)

// encodeAndCompile encodes the rows as f needs them, and compiles the objective. Most needs show before
// there is an x. For one that does not, as after a layer that learns from the data, the rows are encoded again.
func (f *fitting) encodeAndCompile(ds *data.Dataset, options encode.Options) (err error) {
	if f.F != nil && ds != nil && (*table.Table)(ds).Schema() != nil {
		options.Add(trace.Needs(f.traced, (*table.Table)(ds).Schema().Width))
	}
	options.Add(f.needs)
	for {
		if f.Set, err = training.Encode(f.ctx, ds, options); err != nil {
			return err
		}
		if err = f.compile(); err == nil {
			f.needs = options.Needs
			return nil
		}
		closed := f.Source.Close()
		if uncoded, ok := errors.AsType[*trace.Uncoded](err); closed != nil || !ok || !options.Add(uncoded.Needs) {
			return errors.Join(err, closed)
		}
	}
}
