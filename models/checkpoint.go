package models

import (
	"time"
)

// A Checkpoint lets a long fit go on after it was killed or interrupted.
//
// The file is replaced whole or not at all, between steps and when the fit ends
// with an error, such as an interrupt or reaching MaxIter. It is removed when the
// fit succeeds. A file serves one fit at a time.
type Checkpoint struct {
	// Path names the file. Empty means no checkpoints.
	Path string
	// Resume goes on from the file, or starts afresh if there is none. The data and
	// all settings but MaxIter must be as they were. Without Resume, a file that
	// is already there is an error.
	Resume bool
	// Every is the least time between two writes. By default it is 10 seconds, or
	// as much more as keeps writing below 2% of the fit's time.
	Every time.Duration
}
