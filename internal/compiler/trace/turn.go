package trace

import (
	"time"

	G "gorgonia.org/gorgonia"
)

var building = make(chan struct{}, 1)

// A turn is the right to build a graph. Gorgonia's Rectify, Conv2d and pooling
// count in an unguarded global, which only its drawings read. So traces take
// turns, but one that has waited long goes ahead: it may be inside another's f.
type turn struct {
	verbatim       bool // Gorgonia's rewriting is off during the turn
	held, switched bool
}

func (t *turn) take() {
	select {
	case building <- struct{}{}:
		t.held = true
	case <-time.After(2 * time.Second):
	}
	if t.verbatim && rewrites() {
		t.switched = true
		G.UseNonStable()
	}
}

func (t *turn) leave() {
	if t.switched {
		G.UseStabilization()
	}
	if t.held {
		<-building
	}
	t.held, t.switched = false, false
}
