package distributed

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/parse"
)

const (
	// atOnce is how many shards a process works on together. Each uses all cores,
	// so more than one only serves to hide the wait for the file system.
	atOnce = 4
	// Shards that do not fit in memory are kept on disk, up to these limits.
	mostDiskBytes = 64 << 30
	mostDiskFiles = 512
	// idleLife frees the shards on a worker that outlives its driver.
	idleLife = 30 * time.Minute
)

// held is this process's parsed shards.
var held = cache{shards: map[key]*parsed{}, turns: make(chan struct{}, atOnce)}

// A cache keeps the first shards that fit and evicts none. Every pass reads all
// shards, so evicting the oldest would always evict the next to be needed.
type cache struct {
	turns chan struct{}

	mu           sync.Mutex
	shards       map[key]*parsed
	memory, disk int64
	files        int
}

type key struct {
	set   string
	shard int
}

// use calls do with the shard, parsed and checked against its checksum.
func (c *cache) use(ctx context.Context, set string, s shard, o data.Options, do func(*parsed) error) error {
	select {
	case c.turns <- struct{}{}:
		defer func() { <-c.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	k := key{set, s.Number}
	p := c.find(k)
	p.Lock()
	defer p.Unlock()
	err := p.refresh(ctx, s, o)
	if err == nil {
		err = do(p)
	}
	if !c.keeps(k, p) {
		p.release()
	}
	return err
}

func (c *cache) find(k key) *parsed {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shards[k] == nil {
		c.shards[k] = &parsed{expiry: time.AfterFunc(idleLife, func() { c.dropOne(k) })}
	}
	c.shards[k].expiry.Reset(idleLife)
	return c.shards[k]
}

func (c *cache) keeps(k key, p *parsed) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.shards[k] == p && (p.disk == 0 || c.disk <= mostDiskBytes && c.files <= mostDiskFiles)
}

// room is the memory that is left for shards.
func (c *cache) room(o data.Options) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return cmp.Or(o.MaxMemory, parse.DefaultMemory()) - c.memory
}

// charge sets the bytes that a shard takes.
func (c *cache) charge(p *parsed, memory, disk int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.memory, c.disk, c.files = c.memory+memory-p.memory, c.disk+disk-p.disk, c.files+int(min(disk, 1)-min(p.disk, 1))
	p.memory, p.disk = memory, disk
}

// drop frees all shards of a set.
func (c *cache) drop(set string) {
	var keys []key
	c.mu.Lock()
	for k := range c.shards {
		if k.set == set {
			keys = append(keys, k)
		}
	}
	c.mu.Unlock()
	for _, k := range keys {
		c.dropOne(k)
	}
}

func (c *cache) dropOne(k key) {
	c.mu.Lock()
	p := c.shards[k]
	delete(c.shards, k)
	c.mu.Unlock()
	if p != nil {
		p.Lock()
		defer p.Unlock()
		p.expiry.Stop()
		p.release()
	}
}
