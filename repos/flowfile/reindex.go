package flowfile

import (
	"encoding/binary"
	"fmt"

	"github.com/weir/weir/repos/wire"
)

const (
	// lostNumbers is more pages and FlowFiles than lost commits can have numbered.
	lostNumbers       = 1 << 36
	reindexBatchBytes = 1 << 20
)

// reindex rebuilds the totals, live bytes and references from the pages, after commits
// were lost from among others. Until it has finished, it can be run again.
func (db *DB) reindex() error {
	db.lastPage += lostNumbers
	db.lastFlowFile.Add(lostNumbers)
	clear(db.live)
	clear(db.queues)
	b := db.NewBatch()
	commit := func() error {
		full := b
		b = db.NewBatch()
		return full.Commit(func(map[uint64]int64) {})
	}
	commitIfFull := func() error {
		if b.pebble.Len() < reindexBatchBytes {
			return nil
		}
		return commit()
	}
	// Key by key, as the salvage of a table would not keep a deleted range.
	for _, prefix := range []byte{prefixTotals, prefixLive, prefixReference} {
		err := db.scan([]byte{prefix}, func(key, _ []byte) error {
			_ = b.pebble.Delete(append([]byte{prefix}, key...), nil)
			return commitIfFull()
		})
		if err != nil {
			return err
		}
	}
	err := db.scan([]byte{prefixPage}, func(key, value []byte) error {
		if len(key) < queueIDBytes+numberBytes {
			return fmt.Errorf("%w: the key of a page is malformed", wire.ErrDamaged)
		}
		page, id := decodePage(key, value), readQueueID(key)
		change := b.change(db.Queue(id))
		change.totals = change.totals.Add(page.totals(1))
		db.nameLostOwner(b, id.Owner)
		db.lastPage = max(db.lastPage, page.Sequence())
		b.refer(page)
		return commitIfFull()
	})
	if err != nil {
		return err
	}
	err = db.scan([]byte{prefixState}, func(key, _ []byte) error {
		if len(key) >= numberBytes {
			db.nameLostOwner(b, Owner(binary.BigEndian.Uint64(key)))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return commit()
}

// nameLostOwner names an owner whose name was in a lost commit, so
// that its data is listed as parked and never goes to another processor.
func (db *DB) nameLostOwner(b *Batch, owner Owner) {
	if owner > db.lastOwner {
		name := fmt.Sprintf("lost/%d", owner)
		db.owners[name], db.lastOwner = owner, owner
		_ = b.pebble.Set(ownerKey(name), wire.AppendUint(nil, owner), nil)
	}
}
