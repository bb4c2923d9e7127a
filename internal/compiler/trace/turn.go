package trace

import "time"

var building = make(chan struct{}, 1)

// A turn is the right to build a graph. Gorgonia's Rectify, Conv2d and pooling
// count in an unguarded global, which only its drawings read. So traces take
// turns, but one that has waited long goes ahead: it may be inside another's f.
type turn struct{ held bool }

func (t *turn) take() {
	select {
	case building <- struct{}{}:
		t.held = true
		return
	default:
	}
	select {
	case building <- struct{}{}:
		t.held = true
	case <-time.After(2 * time.Second):
	}
}

func (t *turn) leave() {
	if t.held {
		t.held = false
		<-building
	}
}
