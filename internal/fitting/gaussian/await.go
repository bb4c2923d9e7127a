package gaussian

import "context"

// Await returns what work does or, as soon as ctx ends, its error. It serves work that cannot be
// interrupted at every point, such as gonum's or the filling of large matrices. That may
// go on unheard for a while, so it must not touch the rows or anything that the caller reads later.
func Await[T any](ctx context.Context, work func() (T, error)) (value T, err error) {
	if ctx.Done() == nil {
		return work()
	}
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := work()
		done <- result{value, err}
	}()
	select {
	case <-ctx.Done():
		return value, ctx.Err()
	case r := <-done:
		return r.value, r.err
	}
}
