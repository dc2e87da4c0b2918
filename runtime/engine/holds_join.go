package engine

import (
	"encoding/binary"
	"errors"

	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/flowfile"
)

// A FlowFile has one hold, and one that is joined stands for those of all its parts. If they
// differ it gets a new one, which is linked to each of theirs in the state of owner 0:
//
//	"joined/" part joined
//	"parts/" joined part
const (
	joinedPrefix = "joined/"
	partsPrefix  = "parts/"
)

func linkKey(prefix string, holds ...uint64) string {
	key := []byte(prefix)
	for _, hold := range holds {
		key = binary.BigEndian.AppendUint64(key, hold)
	}
	return string(key)
}

// setLink deletes the link if the value is nil.
func setLink(tx *repos.Tx, part, joined uint64, value []byte) {
	tx.SetState(0, linkKey(joinedPrefix, part, joined), value)
	tx.SetState(0, linkKey(partsPrefix, joined, part), value)
}

func linked(store *repos.Store, prefix string, hold uint64) (others []uint64, err error) {
	err = store.ScanState(0, linkKey(prefix, hold), func(key string, _ []byte) error {
		others = append(others, binary.BigEndian.Uint64([]byte(key[len(key)-8:])))
		return nil
	})
	return others, err
}

// joinHolds returns the hold for a FlowFile whose parts had the given ones.
func (t *txn) joinHolds(parts map[uint64]bool) (joined uint64) {
	if len(parts) > 1 {
		joined = t.newID().Sequence
	}
	for part := range parts {
		if len(parts) == 1 {
			return part
		}
		setLink(t.tx, part, joined, []byte{})
		t.backingOf(part, copying) // which notes its origin, as the links are not in the store yet
		t.origins[joined] = t.origins[part]
	}
	return joined
}

// firstPart follows a joined hold back to one that has a receipt. Any other is returned as it is.
func (t *txn) firstPart(hold uint64) uint64 {
	parts, err := linked(t.engine.store, partsPrefix, hold)
	if !t.check(err) || len(parts) == 0 {
		return hold
	}
	return t.firstPart(parts[0])
}

func (t *txn) forfeitParts(joined uint64) {
	parts, err := linked(t.engine.store, partsPrefix, joined)
	t.check(err)
	for _, part := range parts {
		setLink(t.tx, part, joined, nil)
		t.forfeit(part)
	}
}

// followHold says whether a page has the hold or one that it was joined into, and deletes
// the links that lead to none. A join moves a hold forward in one commit, so it looks in that order.
func followHold(tx *repos.Tx, hold uint64) (held, lost bool, err error) {
	holder, held, err := tx.Store().Holder(hold)
	if errors.Is(err, flowfile.ErrHolderLost) || held && holder.Lane == laneDamaged {
		return false, true, nil
	} else if err != nil || held {
		return held, false, err
	}
	links, err := linked(tx.Store(), joinedPrefix, hold)
	for _, joined := range links {
		if held, lost, err = followHold(tx, joined); held || lost || err != nil {
			break
		}
		setLink(tx, hold, joined, nil)
	}
	return held, lost, err
}
