package main

// Any error ends the case that it occurs in, and the other cases go on. So must and need unwind to attempt.

type failure struct{ error }

func must[T any](value T, err error) T {
	need(err)
	return value
}

func need(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// attempt returns the error that ended run, if one did.
func attempt(run func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.error
		default:
			panic(r)
		}
	}()
	run()
	return nil
}
