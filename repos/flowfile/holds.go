package flowfile

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/cockroachdb/pebble/v2"
)

// A hold is a number that FlowFiles pass on to all that is made from them. Its keys change
// in the same commit as the pages, so one seek tells whether any of those is left.

// ErrHolderLost says that a page went missing from a damaged store while it had a hold.
var ErrHolderLost = errors.New("a page has been lost")

func holdKey(hold, sequence uint64) []byte {
	return binary.BigEndian.AppendUint64(numberKey(prefixHold, hold), sequence)
}

// Holder returns the queue of the earliest page with a hold, if there is any.
func (db *DB) Holder(hold uint64) (queue QueueID, held bool, err error) {
	prefix := numberKey(prefixHold, hold)
	iter, err := db.pebble.NewIter(&pebble.IterOptions{LowerBound: prefix, UpperBound: prefixEnd(prefix)})
	if err != nil {
		return queue, false, err
	}
	if held = iter.First(); held {
		page := bytes.Clone(iter.Value())
		queue = readQueueID(page[1:])
		if iter.SetBounds(page, prefixEnd(page)); !iter.First() && iter.Error() == nil {
			err = ErrHolderLost
		}
	}
	return queue, held, errors.Join(err, db.checked(iter.Close()))
}
