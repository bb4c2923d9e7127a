package rows

import "sync"

// A SampleMemo keeps the largest sample of a source for which drawing one costs a pass.
type SampleMemo struct {
	mu    sync.Mutex
	block *Block
	n     int
	seed  uint64
}

// Get returns the kept sample if it has this size and seed, and else calls draw.
func (m *SampleMemo) Get(n int, seed uint64, draw func() (*Block, error)) (*Block, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if n < m.n {
		return draw()
	}
	if n > m.n || seed != m.seed {
		m.block, m.n = nil, 0 // so that two large samples are not held at once
		block, err := draw()
		if err != nil {
			return nil, err
		}
		m.block, m.n, m.seed = block, n, seed
	}
	return m.block, nil
}
