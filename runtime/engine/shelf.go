package engine

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"iter"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/repos/wire"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine/stored"
)

// shelf is a node's cache: a log of chunks in an owner's state, so that a key costs no key of
// Pebble's, and the same chunks in memory, with an index that the garbage collector need not read.
//
//	shelfKeys number -> written:8 (key:text length+1:uvarint value)...
//
// A length+1 of 0 deletes the key. Only the oldest chunk is ever dropped, so what a later one
// has replaced or deleted cannot come back.
//
// One transaction at a time may change it, from its first change until its commit. That
// cannot deadlock: it is a Holder's, which has one cache and waits for no turn. Readers see
// what has been committed.
type shelf struct {
	engine *Engine
	owner  flowfile.Owner
	prefix string
	log    zerolog.Logger
	// writer holds a token while a transaction has the right to change the shelf.
	writer chan struct{}
	warned bool
	// shown is closed once the last changes that went into a commit can be read, or are void.
	shown atomic.Pointer[chan struct{}]

	mu sync.RWMutex
	// index is nil until the first use. Of two keys with one hash, the earlier is forgotten.
	index  map[uint64]spot
	seed   maphash.Seed
	chunks []chunk
	// dropped is how many chunks have gone since the load, and next the number for a new one.
	dropped uint32
	next    uint64
	// live is the size of the entries in the index, and total that of all.
	live, total int64
	watchers    map[*watcher]bool
}

const (
	shelfKeys    = "\x00cache/" // which no other state starts with
	chunkBytes   = 32 << 10
	writtenBytes = 8
	// entryOverhead is about the memory that an entry takes beside its key and value.
	entryOverhead = 64
)

type chunk struct {
	number uint64
	data   []byte
}

// spot is where an entry is. Its chunk counts from the load.
type spot struct{ chunk, offset uint32 }

// shelfEntry has a nil value if it deletes its key.
type shelfEntry struct{ key, value []byte }

func (e shelfEntry) size() int64 { return int64(len(e.key) + len(e.value) + entryOverhead) }

func (c chunk) written() int64 { return int64(binary.BigEndian.Uint64(c.data)) }

func (c chunk) hasExpired(now time.Time, limits component.CacheLimits) bool {
	return limits.TTL > 0 && now.UnixNano()-c.written() >= int64(limits.TTL)
}

// entryAt returns the offset of the next entry too, or 0 if this one cannot be read.
func (c chunk) entryAt(offset uint32) (e shelfEntry, next uint32) {
	in := wire.Reader{Rest: c.data[offset:]}
	e.key = in.Text()
	if length := in.Uint(); length > uint64(len(in.Rest))+1 {
		in.Fail()
	} else if length > 0 {
		e.value, in.Rest = in.Rest[:length-1:length-1], in.Rest[length-1:]
	}
	if in.Err("a cache") != nil {
		return e, 0
	}
	return e, uint32(len(c.data) - len(in.Rest))
}

func (c chunk) entries() iter.Seq2[uint32, shelfEntry] {
	return func(yield func(uint32, shelfEntry) bool) {
		for offset := uint32(writtenBytes); int(offset) < len(c.data); {
			e, next := c.entryAt(offset)
			if next == 0 || !yield(offset, e) {
				return
			}
			offset = next
		}
	}
}

func appendEntry[K string | []byte](data []byte, key K, value []byte) []byte {
	if data = wire.AppendText(data, key); value == nil {
		return append(data, 0)
	}
	return append(wire.AppendUint(data, len(value)+1), value...)
}

func newShelf(e *Engine, owner flowfile.Owner, namespace string, log zerolog.Logger) *shelf {
	return &shelf{
		engine: e, owner: owner, prefix: namespace + shelfKeys, log: log,
		writer: make(chan struct{}, 1), seed: maphash.MakeSeed(), watchers: map[*watcher]bool{},
	}
}

func (s *shelf) stateKey(c chunk) string { return fmt.Sprintf("%s%016x", s.prefix, c.number) }

func (s *shelf) load() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.index != nil {
		return nil
	}
	var all []chunk
	err := s.engine.store.ScanState(s.owner, s.prefix, func(key string, data []byte) error {
		if number, err := strconv.ParseUint(key[len(s.prefix):], 16, 64); err == nil && len(data) >= writtenBytes {
			all = append(all, chunk{number, data})
		}
		return nil
	})
	if err != nil {
		return stored.Classify(err)
	}
	s.index = map[uint64]spot{}
	for _, c := range all {
		s.append(c)
	}
	return nil
}

func (s *shelf) append(c chunk) {
	position := s.dropped + uint32(len(s.chunks))
	s.chunks, s.next = append(s.chunks, c), c.number+1
	for offset, e := range c.entries() {
		hash := maphash.Bytes(s.seed, e.key)
		if at, replaces := s.index[hash]; replaces {
			old, _ := s.chunks[at.chunk-s.dropped].entryAt(at.offset)
			s.live -= old.size()
		}
		if s.total += e.size(); e.value == nil {
			delete(s.index, hash)
		} else {
			s.index[hash], s.live = spot{position, offset}, s.live+e.size()
		}
	}
}

// isLive reports whether an entry of the i-th chunk is still its key's.
func (s *shelf) isLive(i int, offset uint32, hash uint64) bool {
	at, indexed := s.index[hash]
	return indexed && at == spot{s.dropped + uint32(i), offset}
}

func (s *shelf) dropOldest() {
	for offset, e := range s.chunks[0].entries() {
		if hash := maphash.Bytes(s.seed, e.key); s.isLive(0, offset, hash) {
			delete(s.index, hash)
			s.live -= e.size()
		}
		s.total -= e.size()
	}
	s.chunks[0] = chunk{}
	s.chunks, s.dropped = s.chunks[1:], s.dropped+1
}

// find returns a key's value, or nil if it has expired, and the size of the entry that a write would replace.
func (s *shelf) find(key string, hash uint64, now time.Time, limits component.CacheLimits) (value []byte, size int64) {
	at, indexed := s.index[hash]
	if !indexed {
		return nil, 0
	}
	c := s.chunks[at.chunk-s.dropped]
	e, _ := c.entryAt(at.offset)
	if string(e.key) != key || c.hasExpired(now, limits) {
		return nil, e.size()
	}
	return e.value, e.size()
}

func (s *shelf) get(keys []string, limits component.CacheLimits) ([][]byte, error) {
	if err := s.load(); err != nil {
		return nil, err
	}
	// A commit hands its FlowFiles on a moment before its changes are shown, and they must find them.
	if shown := s.shown.Load(); shown != nil {
		<-*shown
	}
	values, now := make([][]byte, len(keys)), s.engine.clock()
	s.mu.RLock()
	defer s.mu.RUnlock()
	for i, key := range keys {
		values[i], _ = s.find(key, maphash.String(s.seed, key), now, limits)
	}
	return values, nil
}
