package engine

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine/stored"
)

// shelf is a node's cache. All of it is in memory, and in an owner's state:
//
//	key -> written:8 value
//
// One transaction at a time may change it, from its first change until its commit. That
// cannot deadlock: it is a Holder's, which has one cache and waits for no turn. Readers see
// what has been committed, and wait for nobody.
type shelf struct {
	engine *Engine
	owner  flowfile.Owner
	prefix string
	log    zerolog.Logger
	// writer holds a token while a transaction has the right to change the shelf.
	writer chan struct{}
	warned bool

	mu sync.RWMutex
	// entries is nil until the first use.
	entries map[string]*entry
	// ring links the entries in the order in which they were written.
	ring     entry
	size     int64
	watchers map[*watcher]bool
}

type entry struct {
	key            string
	value          []byte
	written        int64
	earlier, later *entry
}

// entryOverhead is about the memory that an entry takes beside its key and value.
const entryOverhead = 112

func (e *entry) size() int64 {
	if e == nil || e.value == nil {
		return 0
	}
	return int64(len(e.key) + len(e.value) + entryOverhead)
}

// valueAt returns nil for no entry, and for one that has expired.
func (e *entry) valueAt(now time.Time, limits component.CacheLimits) []byte {
	if e == nil || limits.TTL > 0 && now.UnixNano()-e.written >= int64(limits.TTL) {
		return nil
	}
	return e.value
}

func newShelf(e *Engine, owner flowfile.Owner, prefix string, log zerolog.Logger) *shelf {
	s := &shelf{engine: e, owner: owner, prefix: prefix, log: log, writer: make(chan struct{}, 1), watchers: map[*watcher]bool{}}
	s.ring.earlier, s.ring.later = &s.ring, &s.ring
	return s
}

func (s *shelf) load() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries != nil {
		return nil
	}
	var all []*entry
	err := s.engine.store.ScanState(s.owner, s.prefix, func(key string, value []byte) error {
		// What is too short was left by a processor of another type. It counts as expired.
		value = append(value, make([]byte, max(0, 8-len(value)))...)
		all = append(all, &entry{key: key[len(s.prefix):], value: value[8:], written: int64(binary.BigEndian.Uint64(value))})
		return nil
	})
	if err != nil {
		return stored.Classify(err)
	}
	slices.SortFunc(all, func(a, b *entry) int { return cmp.Compare(a.written, b.written) })
	s.entries = make(map[string]*entry, len(all))
	for _, e := range all {
		s.insert(e)
	}
	return nil
}

func (s *shelf) insert(e *entry) {
	e.earlier, e.later = s.ring.earlier, &s.ring
	e.earlier.later, s.ring.earlier = e, e
	s.entries[e.key] = e
	s.size += e.size()
}

func (s *shelf) unlink(e *entry) {
	e.earlier.later, e.later.earlier = e.later, e.earlier
	s.size -= e.size()
}

func (s *shelf) get(keys []string, limits component.CacheLimits) ([][]byte, error) {
	if err := s.load(); err != nil {
		return nil, err
	}
	values, now := make([][]byte, len(keys)), s.engine.clock()
	s.mu.RLock()
	defer s.mu.RUnlock()
	for i, key := range keys {
		values[i] = s.entries[key].valueAt(now, limits)
	}
	return values, nil
}

// shelfChanges is what a transaction does to a shelf. As nobody else changes the shelf
// meanwhile, it reads without the mutex. The methods that end it accept nil.
type shelfChanges struct {
	shelf  *shelf
	limits component.CacheLimits
	now    time.Time
	byKey  map[string]*shelfChange
	// inOrder lists each key once.
	inOrder []*shelfChange
}

// shelfChange deletes its key if the value of to is nil.
type shelfChange struct{ from, to *entry }

func (s *shelf) begin(ctx context.Context, limits component.CacheLimits, now time.Time, keys int) (*shelfChanges, error) {
	if err := s.load(); err != nil {
		return nil, err
	}
	select {
	case s.writer <- struct{}{}:
		return &shelfChanges{shelf: s, limits: limits, now: now, byKey: make(map[string]*shelfChange, keys)}, nil
	case <-ctx.Done():
		return nil, component.Unavailable(errHalted)
	}
}

func (c *shelfChanges) update(key string, change func(old []byte) ([]byte, bool)) {
	if earlier := c.byKey[key]; earlier != nil {
		if value, changed := change(earlier.to.value); changed {
			earlier.to.value = value
		}
		return
	}
	from := c.shelf.entries[key]
	if value, changed := change(from.valueAt(c.now, c.limits)); changed {
		c.byKey[key] = &shelfChange{from, &entry{key: key, value: value, written: c.now.UnixNano()}}
		c.inOrder = append(c.inOrder, c.byKey[key])
	}
}

// evict deletes what has expired, and then the oldest entries until the rest fit.
func (c *shelfChanges) evict() {
	s, size, written := c.shelf, c.shelf.size, len(c.inOrder)
	for _, change := range c.inOrder {
		size += change.to.size() - change.from.size()
	}
	early := false
	for e := s.ring.later; e != &s.ring; e = e.later {
		expired := e.valueAt(c.now, c.limits) == nil
		if !expired && size <= c.limits.MaxSize {
			break
		}
		if c.byKey[e.key] == nil {
			c.inOrder = append(c.inOrder, &shelfChange{e, &entry{key: e.key}})
			size, early = size-e.size(), early || !expired
		}
	}
	for i := 0; i < written && size > c.limits.MaxSize; i++ {
		size, early = size-c.inOrder[i].to.size(), true
		c.inOrder[i].to.value = nil
	}
	if early && !s.warned {
		s.warned = true
		s.log.Warn().Msg("the cache is full, and forgets its oldest entries before their ttl is over; raise its max_size")
	}
}

// store adds the changes to the transaction.
func (c *shelfChanges) store(t *txn) {
	if c == nil {
		return
	}
	c.evict()
	var buffer []byte
	for _, change := range c.inOrder {
		var value []byte
		if e := change.to; e.value != nil {
			buffer = append(binary.BigEndian.AppendUint64(buffer[:0], uint64(e.written)), e.value...)
			value = buffer
		}
		if key := c.shelf.prefix + change.to.key; c.shelf.owner == t.head.owner {
			t.setState(key, value)
		} else {
			t.tx.SetState(c.shelf.owner, key, value)
		}
	}
}

// end shows the changes to readers if they were committed, and lets the next writer in.
func (c *shelfChanges) end(committed bool, own *watcher) {
	if c == nil {
		return
	}
	s := c.shelf
	defer func() { <-s.writer }()
	if !committed || len(c.inOrder) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, change := range c.inOrder {
		if change.from != nil {
			s.unlink(change.from)
		}
		if change.to.value != nil {
			s.insert(change.to)
		} else {
			delete(s.entries, change.to.key)
		}
	}
	for w := range s.watchers {
		if w != own {
			w.tell(c.inOrder)
		}
	}
}
