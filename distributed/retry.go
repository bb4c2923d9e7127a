package distributed

import (
	"context"
	"errors"
	"io/fs"
	"syscall"
	"time"

	"github.com/avast/retry-go/v4"
)

// A worker tries again by itself before it fails a bundle, since Prism does not retry one.
const (
	attempts   = 4
	firstDelay = 200 * time.Millisecond // doubled after each attempt
)

// A transientError may not happen again, as when a connection is reset.
type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

// storageFailure marks an error of a file system as transient, unless it is about the path itself.
func storageFailure(err error) error {
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EISDIR) {
		return err
	}
	return transientError{err}
}

func isTransient(err error) bool { return errors.As(err, new(transientError)) }

// withRetries calls do until its error is not transient, or the attempts are used up.
func withRetries[T any](ctx context.Context, do func() (T, error)) (T, error) {
	return retry.DoWithData(do, retry.Context(ctx), retry.RetryIf(isTransient), retry.Attempts(attempts), retry.Delay(firstDelay), retry.LastErrorOnly(true))
}
