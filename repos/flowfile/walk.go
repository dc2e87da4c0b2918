package flowfile

import (
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/weir/weir/repos/wire"
)

// Walk shows visit every page of a queue, also the taken ones; a page is valid during its
// visit. After a damaged table it goes on from the queue's end, backwards, and then
// returns the damage.
func (q *Queue) Walk(visit func(*Page) error) error {
	prefix := q.ID.key(prefixPage)
	bounds := pebble.IterOptions{LowerBound: prefix, UpperBound: prefixEnd(prefix)}
	walk := func(start, step func(*pebble.Iterator) bool) (lastKey string, err error) {
		iter, err := q.db.pebble.NewIter(&bounds)
		if err != nil {
			return "", err
		}
		for more := start(iter); more && err == nil; more = step(iter) {
			page := decodePage(iter.Key(), iter.Value())
			lastKey, err = page.Key, visit(page)
		}
		return lastKey, errors.Join(err, q.db.checked(iter.Close()))
	}
	lastKey, damage := walk((*pebble.Iterator).First, (*pebble.Iterator).Next)
	if !errors.Is(damage, wire.ErrDamaged) {
		return damage
	}
	if lastKey != "" {
		bounds.LowerBound = []byte(lastKey + "\x00")
	}
	if _, err := walk((*pebble.Iterator).Last, (*pebble.Iterator).Prev); err != nil && !errors.Is(err, wire.ErrDamaged) {
		return err
	}
	return damage
}

// VerifyReferences reads the lists of extents, which nothing but a compaction needs.
func (db *DB) VerifyReferences() error {
	return db.scan([]byte{prefixReference}, func(_, _ []byte) error { return nil })
}
