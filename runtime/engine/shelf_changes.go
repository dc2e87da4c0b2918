package engine

import (
	"context"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"time"

	"github.com/weir/weir/runtime/component"
)

// A shelf is compacted when its replaced entries take this much more than a half of its live ones.
const shelfSlack = 64 << 10

// shelfChanges is what a transaction does to a shelf. As nobody else changes the shelf
// meanwhile, it reads without the mutex. The methods that end it accept nil.
type shelfChanges struct {
	shelf  *shelf
	limits component.CacheLimits
	now    time.Time
	// changes lists each key once, and positions finds it there by its hash.
	changes   []shelfChange
	positions map[uint64]int
	// replaced is the size of the entries that they make void.
	replaced int64

	// The commit drops so many of the oldest chunks, and adds these.
	drops int
	added []chunk
	shown chan struct{}
}

type shelfChange struct {
	key   string
	value []byte
}

func (s *shelf) begin(ctx context.Context, limits component.CacheLimits, now time.Time, keys int) (*shelfChanges, error) {
	if err := s.load(); err != nil {
		return nil, err
	}
	select {
	case s.writer <- struct{}{}:
		return &shelfChanges{shelf: s, limits: limits, now: now, positions: make(map[uint64]int, keys), changes: make([]shelfChange, 0, keys)}, nil
	case <-ctx.Done():
		return nil, component.Unavailable(errHalted)
	}
}

func (c *shelfChanges) update(key string, change func(old []byte) ([]byte, bool)) {
	hash := maphash.String(c.shelf.seed, key)
	at, again := c.positions[hash]
	if again && c.changes[at].key == key {
		if value, changed := change(c.changes[at].value); changed {
			c.changes[at].value = value
		}
		return
	}
	old, size := c.shelf.find(key, hash, c.now, c.limits)
	if value, changed := change(old); changed {
		c.positions[hash], c.changes, c.replaced = len(c.changes), append(c.changes, shelfChange{key, value}), c.replaced+size
	}
}

func (c *shelfChanges) get(key string) (value []byte) {
	c.update(key, func(old []byte) ([]byte, bool) {
		value = old
		return nil, false
	})
	return value
}

func (c *shelfChanges) addChunk(data []byte) {
	if len(data) > writtenBytes {
		c.added = append(c.added, chunk{c.shelf.next + uint64(len(c.added)), slices.Clone(data)})
	}
}

// trim drops the oldest chunks while they have expired or the shelf is too full. While too much
// of it is void it drops them too, but copies what they still have to the end.
func (c *shelfChanges) trim() {
	s := c.shelf
	live, total := s.live-c.replaced, s.total
	for _, change := range c.changes {
		size := int64(len(change.key) + len(change.value) + entryOverhead)
		if total += size; change.value != nil {
			live += size
		}
	}
	var kept []byte
	for ; c.drops < len(s.chunks); c.drops++ {
		oldest := s.chunks[c.drops]
		expired, full := oldest.hasExpired(c.now, c.limits), live > c.limits.MaxSize
		if !expired && !full && total <= live+live/2+shelfSlack {
			return
		}
		kept = append(kept[:0], oldest.data[:writtenBytes]...)
		for offset, e := range oldest.entries() {
			hash := maphash.Bytes(s.seed, e.key)
			switch _, changed := c.positions[hash]; {
			case changed || !s.isLive(c.drops, offset, hash):
				total -= e.size()
			case !expired && !full:
				kept = appendEntry(kept, e.key, e.value)
			default:
				if live, total = live-e.size(), total-e.size(); !expired && !s.warned {
					s.warned = true
					s.log.Warn().Msg("the cache is full, and forgets its oldest entries before their ttl is over; raise its max_size")
				}
			}
		}
		c.addChunk(kept)
	}
}

// holdReaders makes those who come from now on wait for end.
func (c *shelfChanges) holdReaders() {
	shown := make(chan struct{})
	c.shown = shown
	c.shelf.shown.Store(&shown)
}

// store adds the changes to the transaction.
func (c *shelfChanges) store(t *txn) {
	if c == nil {
		return
	}
	c.holdReaders()
	c.trim()
	data := binary.BigEndian.AppendUint64(nil, uint64(c.now.UnixNano()))
	for _, change := range c.changes {
		if data = appendEntry(data, change.key, change.value); len(data) >= chunkBytes {
			c.addChunk(data)
			data = data[:writtenBytes]
		}
	}
	c.addChunk(data)
	set := func(key string, value []byte) { t.tx.SetState(c.shelf.owner, key, value) }
	if c.shelf.owner == t.head.owner {
		set = t.setState // so that the cluster's copy follows
	}
	for _, dropped := range c.shelf.chunks[:c.drops] {
		set(c.shelf.stateKey(dropped), nil)
	}
	for _, added := range c.added {
		set(c.shelf.stateKey(added), added.data)
	}
}

// end shows the changes to readers if they were committed, and lets the next writer in.
func (c *shelfChanges) end(committed bool, own *watcher) {
	if c == nil {
		return
	}
	s := c.shelf
	defer func() { <-s.writer }()
	if c.shown != nil {
		defer close(c.shown)
	}
	if !committed {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for range c.drops {
		s.dropOldest()
	}
	for _, added := range c.added {
		s.append(added)
	}
	for w := range s.watchers {
		if w != own && len(c.changes) > 0 {
			w.tell(c.changes)
		}
	}
}
