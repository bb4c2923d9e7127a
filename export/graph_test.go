package export

import (
	"errors"
	"testing"

	"github.com/expit-go/expit/internal/model/modeltest"
)

func TestGraphAboveTheLimitIsRefused(t *testing.T) {
	d := modeltest.New(modeltest.Numeric(100, 3))
	parts := d.Finish(d.Dense(d.X, 3))
	size := len(modeltest.Must(translate(&parts, maxBytes)))
	for limit, want := range map[int]error{size: nil, size - 1: errTooLarge, 100: errTooLarge} {
		if _, err := translate(&parts, limit); !errors.Is(err, want) {
			t.Errorf("%d bytes under a limit of %d: got %v, want %v", size, limit, err, want)
		}
	}
}
