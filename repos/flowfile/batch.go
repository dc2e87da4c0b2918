package flowfile

import (
	"encoding/binary"

	"github.com/cockroachdb/pebble/v2"

	"github.com/weir/weir/repos/content"
	"github.com/weir/weir/repos/wire"
)

// Batch is changes that commit together. Only one may be open at a time.
//
// Pebble's own batch fails a write only when it is indexed, which this one is not.
type Batch struct {
	db      *DB
	pebble  *pebble.Batch
	queues  map[*Queue]*queueChange
	live    map[uint64]int64
	scratch []byte
}

// NewBatch starts an empty batch.
func (db *DB) NewBatch() *Batch {
	return &Batch{db: db, pebble: db.pebble.NewBatch(), queues: map[*Queue]*queueChange{}, live: map[uint64]int64{}}
}

func (b *Batch) change(q *Queue) *queueChange {
	change := b.queues[q]
	if change == nil {
		change = &queueChange{}
		change.totals, _ = q.Totals()
		b.queues[q] = change
	}
	return change
}

// Add puts a page behind those of the same rank. No rank may be a prefix of another.
func (b *Batch) Add(q *Queue, rank []byte, page *Page) {
	b.db.lastPage++
	page.Key = string(binary.BigEndian.AppendUint64(append(q.ID.key(prefixPage), rank...), b.db.lastPage))
	if change := b.change(q); change.firstKey == "" || page.Key < change.firstKey {
		change.firstKey = page.Key
	}
	b.write(q, page)
}

// Remove deletes a taken page, or puts another in its place if rest is not nil.
func (b *Batch) Remove(page, rest *Page) {
	change := b.change(page.queue)
	change.totals = change.totals.Add(page.totals(-1))
	if change.totals.Pages == 0 {
		change.totals = Totals{} // a damaged page could not say what it held
	}
	change.settled = append(change.settled, page)
	for segment, extents := range page.extentsBySegment() {
		b.addLive(segment, extents, -1)
		_ = b.pebble.Delete(referenceKey(segment, page.Sequence()), nil)
	}
	for _, hold := range page.Holds {
		_ = b.pebble.Delete(holdKey(hold, page.Sequence()), nil)
	}
	if rest == nil {
		_ = b.pebble.Delete([]byte(page.Key), nil)
		return
	}
	rest.Key = page.Key
	b.write(page.queue, rest)
}

func (b *Batch) write(q *Queue, page *Page) {
	change := b.change(q)
	change.totals = change.totals.Add(page.totals(1))
	b.scratch = page.encode(b.scratch[:0])
	_ = b.pebble.Set([]byte(page.Key), b.scratch, nil)
	b.refer(page)
	for _, hold := range page.Holds {
		_ = b.pebble.Set(holdKey(hold, page.Sequence()), []byte(page.Key), nil)
	}
}

// refer records which content a page needs.
func (b *Batch) refer(page *Page) {
	for segment, extents := range page.extentsBySegment() {
		b.addLive(segment, extents, 1)
		b.scratch = content.AppendExtents(b.scratch[:0], extents)
		_ = b.pebble.Set(referenceKey(segment, page.Sequence()), b.scratch, nil)
	}
}

func (b *Batch) addLive(segment uint64, extents []content.Extent, sign int64) {
	bytes, ok := b.live[segment]
	if !ok {
		bytes = b.db.live[segment]
	}
	for _, e := range extents {
		bytes += sign * e.Length
	}
	b.live[segment] = bytes
}

// SetState stores a value of an owner's state, or deletes it if value is nil.
func (b *Batch) SetState(owner Owner, key string, value []byte) {
	b.setOrDelete(stateKey(owner, key), value, value != nil)
}

func (b *Batch) setOrDelete(key, value []byte, set bool) {
	if set {
		_ = b.pebble.Set(key, value, nil)
	} else {
		_ = b.pebble.Delete(key, nil)
	}
}

// Commit syncs the batch. It tells synced the new live bytes of the segments that
// changed, and only then shows readers the new pages.
func (b *Batch) Commit(synced func(live map[uint64]int64)) error {
	for q, change := range b.queues {
		t := change.totals
		value := wire.AppendUint(wire.AppendUint(wire.AppendUint(b.scratch[:0], t.Pages), t.Count), t.Size)
		b.setOrDelete(q.ID.key(prefixTotals), value, t.Pages > 0)
	}
	for segment, bytes := range b.live {
		b.setOrDelete(numberKey(prefixLive, segment), wire.AppendUint(b.scratch[:0], bytes), bytes > 0)
	}
	counters := wire.AppendUint(wire.AppendUint(b.scratch[:0], b.db.lastPage), b.db.lastFlowFile.Load())
	_ = b.pebble.Set([]byte(keyCounters), counters, nil)
	if err := b.db.commit(b.pebble); err != nil {
		return err
	}
	for segment, bytes := range b.live {
		if b.db.live[segment] = bytes; bytes == 0 {
			delete(b.db.live, segment)
		}
	}
	synced(b.live)
	b.db.showing.Lock()
	defer b.db.showing.Unlock()
	for q, change := range b.queues {
		q.apply(change, b.db.lastPage)
	}
	return b.pebble.Close()
}

// BetweenCommits lets read see the totals of all queues at one moment. It must be brief.
func (db *DB) BetweenCommits(read func()) {
	db.showing.RLock()
	defer db.showing.RUnlock()
	read()
}
