package flowfile

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weir/weir/repos/content"
	"github.com/weir/weir/repos/disk"
	"github.com/weir/weir/repos/wire"
)

const (
	formatVersion = 1
	// Most pages are deleted before a memtable of this size is flushed, and never reach a table.
	memTableBytes = 8 << 20
	cacheBytes    = 32 << 20 // memtables are charged to it too
)

// DB is the flowfile repository. Reading is safe for concurrent use; one goroutine commits.
type DB struct {
	pebble *pebble.DB
	lock   io.Closer
	id     uint64

	lastFlowFile atomic.Uint64
	// These two belong to the committing goroutine.
	lastPage uint64
	live     map[uint64]int64

	mu     sync.Mutex
	queues map[QueueID]*Queue
	owners map[string]Owner
}

// Open opens or makes the repository.
func Open(files vfs.FS, dir string, log pebble.Logger, events *pebble.EventListener) (*DB, error) {
	lock, err := disk.Claim(files, dir, formatVersion)
	if err != nil {
		return nil, err
	}
	store, err := pebble.Open(dir, &pebble.Options{
		FS: files, Logger: log, EventListener: events,
		FormatMajorVersion: pebble.FormatColumnarBlocks,
		MemTableSize:       memTableBytes, CacheSize: cacheBytes,
	})
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	db := &DB{pebble: store, lock: lock, live: map[uint64]int64{}, queues: map[QueueID]*Queue{}, owners: map[string]Owner{}}
	if err := db.load(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func (db *DB) load() error {
	var err error
	read := func(prefix []byte, visit func(key []byte, in *wire.Reader)) {
		err = errors.Join(err, db.scan(prefix, func(key, value []byte) error {
			in := wire.Reader{Rest: value}
			visit(key, &in)
			return in.Err("the flowfile repository's index")
		}))
	}
	read([]byte(keyStoreID), func(_ []byte, in *wire.Reader) { db.id = in.Uint() })
	read([]byte(keyCounters), func(_ []byte, in *wire.Reader) {
		db.lastPage = in.Uint()
		db.lastFlowFile.Store(in.Uint())
	})
	read([]byte{prefixOwner}, func(name []byte, in *wire.Reader) { db.owners[string(name)] = Owner(in.Uint()) })
	read([]byte{prefixLive}, func(segment []byte, in *wire.Reader) {
		db.live[binary.BigEndian.Uint64(segment)] = int64(in.Uint())
	})
	read([]byte{prefixTotals}, func(id []byte, in *wire.Reader) {
		q := db.Queue(QueueID{Owner(binary.BigEndian.Uint64(id)), Lane(id[numberBytes])})
		q.totals, q.visible = Totals{int64(in.Uint()), int64(in.Uint()), int64(in.Uint())}, db.lastPage
	})
	if err != nil || db.id != 0 {
		return err
	}
	var random [numberBytes]byte
	_, _ = rand.Read(random[:]) // never fails
	db.id = binary.BigEndian.Uint64(random[:]) | 1
	return db.pebble.Set([]byte(keyStoreID), wire.AppendUint(nil, db.id), pebble.Sync)
}

// scan visits the keys under a prefix, which it cuts off.
func (db *DB) scan(prefix []byte, visit func(key, value []byte) error) error {
	iter, err := db.pebble.NewIter(&pebble.IterOptions{LowerBound: prefix, UpperBound: prefixEnd(prefix)})
	if err != nil {
		return err
	}
	for iter.First(); iter.Valid() && err == nil; iter.Next() {
		err = visit(iter.Key()[len(prefix):], iter.Value())
	}
	return errors.Join(err, iter.Close())
}

// ID is random, and was minted with the directory.
func (db *DB) ID() uint64 { return db.id }

// NewFlowFileIDs returns the first of n new ids. Every commit stores the counter, so
// an id that was ever committed is not given out again.
func (db *DB) NewFlowFileIDs(n uint64) uint64 { return db.lastFlowFile.Add(n) - n + 1 }

// Live returns the live bytes of each content segment. Call it before the first commit.
func (db *DB) Live() map[uint64]int64 { return maps.Clone(db.live) }

// Queue returns a queue, which is empty if it was never used.
func (db *DB) Queue(id QueueID) *Queue {
	db.mu.Lock()
	defer db.mu.Unlock()
	q := db.queues[id]
	if q == nil {
		q = &Queue{ID: id, db: db, taken: map[string]bool{}, head: string(id.key(prefixPage))}
		db.queues[id] = q
	}
	return q
}

// Queues returns the queues that hold anything, in order.
func (db *DB) Queues() []*Queue {
	db.mu.Lock()
	queues := slices.Collect(maps.Values(db.queues))
	db.mu.Unlock()
	slices.SortFunc(queues, func(a, b *Queue) int { return bytes.Compare(a.ID.key(prefixPage), b.ID.key(prefixPage)) })
	return slices.DeleteFunc(queues, func(q *Queue) bool {
		all, _ := q.Totals()
		return all.Pages == 0
	})
}

// Extents returns the extents of a segment that pages need, with repeats. It may already
// leave out those of a commit that is not yet synced.
func (db *DB) Extents(segment uint64) (all []content.Extent, err error) {
	err = db.scan(numberKey(prefixReference, segment), func(_, value []byte) error {
		in := wire.Reader{Rest: value}
		all = append(all, content.ReadExtents(&in)...)
		return in.Err("a list of extents")
	})
	return all, err
}

// Owners gives each of the names an id that it keeps for ever, and returns the ids of
// all names that ever had one. No name has the id 0.
func (db *DB) Owners(names ...string) (map[string]Owner, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	owners := maps.Clone(db.owners)
	batch := db.pebble.NewBatch()
	defer func() { _ = batch.Close() }()
	for _, name := range names {
		if _, ok := owners[name]; !ok {
			owners[name] = Owner(len(owners) + 1)
			_ = batch.Set(append([]byte{prefixOwner}, name...), wire.AppendUint(nil, owners[name]), nil)
		}
	}
	if err := batch.Commit(pebble.Sync); err != nil {
		return nil, err
	}
	db.owners = owners
	return maps.Clone(owners), nil
}

// State returns a value of an owner's state, or nil.
func (db *DB) State(owner Owner, key string) ([]byte, error) {
	value, closer, err := db.pebble.Get(stateKey(owner, key))
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return append([]byte{}, value...), closer.Close()
}

// ScanState visits an owner's keys that start with prefix, in order.
func (db *DB) ScanState(owner Owner, prefix string, visit func(key string, value []byte) error) error {
	return db.scan(stateKey(owner, prefix), func(rest, value []byte) error {
		return visit(prefix+string(rest), bytes.Clone(value))
	})
}

// Close releases the directory.
func (db *DB) Close() error { return errors.Join(db.pebble.Close(), db.lock.Close()) }
