package parse

import (
	"context"
	"io"
	"sync"
)

// inboxBytes is the most text that is read ahead, and so about the size of the largest batch.
// Each batch looks its levels up anew, so smaller ones are slow for a column with very many.
const inboxBytes = 32 << 20

// An inbox reads ahead from a pipe, so that whatever has arrived can be taken without waiting for more.
type inbox struct {
	mu   sync.Mutex
	text []byte
	end  error // io.EOF, or why reading failed

	arrived, full, taken chan struct{}
}

func newInbox() *inbox {
	return &inbox{arrived: make(chan struct{}, 1), full: make(chan struct{}, 1), taken: make(chan struct{}, 1)}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// fill reads r until it or ctx ends.
func (b *inbox) fill(ctx context.Context, r io.Reader) {
	piece := make([]byte, 64<<10)
	for ctx.Err() == nil {
		n, err := r.Read(piece)
		b.mu.Lock()
		b.text, b.end = append(b.text, piece[:n]...), err
		full := len(b.text) >= inboxBytes
		b.mu.Unlock()
		signal(b.arrived)
		if err != nil || full {
			signal(b.full)
		}
		if err != nil {
			return
		}
		if full {
			select {
			case <-b.taken:
			case <-ctx.Done():
			}
		}
	}
}

// take appends what has arrived to text. The error is io.EOF if that is the last of it.
func (b *inbox) take(text []byte) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.text) >= inboxBytes {
		signal(b.taken)
	}
	text, b.text = append(text, b.text...), b.text[:0]
	return text, b.end
}
