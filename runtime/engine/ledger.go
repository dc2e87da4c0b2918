package engine

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/repos/provenance"
	"github.com/weir/weir/repos/wire"
	"github.com/weir/weir/runtime/component"
)

// receipt says that a node has stored some messages of a partition. They are finished once no page
// has its hold. An offset is committed only over receipts that follow each other without a gap, so
// whoever cannot answer for a hold any more deletes its receipt, and the messages are read again.
//
// Receipts are in the state of owner 0, where a hold alone finds them:
//
//	"receipt/" hold -> owner from to partition
type receipt struct {
	hold      uint64
	owner     flowfile.Owner
	partition string
	from, to  int64
}

const receiptPrefix = "receipt/"

func receiptKey(hold uint64) string {
	return string(binary.BigEndian.AppendUint64([]byte(receiptPrefix), hold))
}

func (r receipt) put(tx *repos.Tx) {
	tx.SetState(0, receiptKey(r.hold), append(wire.AppendUint(wire.AppendUint(wire.AppendUint(nil, r.owner), r.from), r.to), r.partition...))
}

func (r receipt) remove(tx *repos.Tx) { tx.SetState(0, receiptKey(r.hold), nil) }

func decodeReceipt(key string, value []byte) (receipt, error) {
	in := wire.Reader{Rest: value}
	r := receipt{hold: binary.BigEndian.Uint64([]byte(key[len(receiptPrefix):])), owner: flowfile.Owner(in.Uint()), from: in.Size(), to: in.Size()}
	r.partition = string(in.Rest)
	return r, in.Err("a receipt")
}

// ledger is a component.Ledger.
type ledger struct{ *backing }

func (l ledger) receipts(partition string) (all []receipt, err error) {
	err = l.engine.store.ScanState(0, receiptPrefix, func(key string, value []byte) error {
		r, err := decodeReceipt(key, value)
		if r.owner == l.resident.owner && r.partition == partition {
			all = append(all, r)
		}
		return err
	})
	slices.SortFunc(all, func(a, b receipt) int { return cmp.Compare(a.from, b.from) })
	return all, err
}

// Progress also deletes the receipts that are committed, and joins finished neighbours. So
// there are no more of them than the queues hold, however long one FlowFile holds the offset.
func (l ledger) Progress(partition string, committed int64) (finished, stored int64, err error) {
	l.resident.receiving.Lock()
	defer l.resident.receiving.Unlock()
	receipts, err := l.receipts(partition)
	if err != nil {
		return 0, 0, err
	}
	tx := l.engine.store.Begin()
	finished, stored = committed, committed
	var lastFinished *receipt
	for _, r := range receipts {
		held, lost, err := l.follow(tx, r)
		switch {
		case err != nil:
			tx.Abort()
			return 0, 0, err
		case lost || r.to <= committed:
			r.remove(tx)
			continue
		case held:
		case lastFinished != nil && r.from <= lastFinished.to:
			lastFinished.to = max(lastFinished.to, r.to)
			lastFinished.put(tx)
			r.remove(tx)
		default:
			lastFinished = &r
		}
		if r.from <= stored {
			stored = max(stored, r.to)
		}
		if r.from <= finished && !held {
			finished = max(finished, r.to)
		}
	}
	return finished, stored, tx.Commit()
}

// follow looks at the hold before the receipt, as a forfeit ends both in one commit.
func (l ledger) follow(tx *repos.Tx, r receipt) (held, lost bool, err error) {
	if held, lost, err = followHold(tx, r.hold); held || lost || err != nil {
		return held, lost, err
	}
	value, err := l.engine.store.State(0, receiptKey(r.hold))
	return false, value == nil, err
}

func (l ledger) Forget(partition string) error {
	l.resident.receiving.Lock()
	defer l.resident.receiving.Unlock()
	receipts, err := l.receipts(partition)
	tx := l.engine.store.Begin()
	for _, r := range receipts {
		r.remove(tx)
	}
	return errors.Join(err, tx.Commit())
}

// Lost stays in the status until the node restarts.
func (l ledger) Lost(what error) {
	problem := l.engine.describe(fmt.Errorf("DATA LOST at %s: %w", l.queue.URL(), what))
	l.resident.meter.setTransferProblem("lost messages", problem)
	l.stage.log.Error().Msg(problem)
}

// forfeit gives up holds whose FlowFiles leave the node undelivered.
func (t *txn) forfeit(holds ...uint64) {
	for _, hold := range holds {
		receipt{hold: hold}.remove(t.tx)
		t.forfeitParts(hold)
	}
}

// backingOf returns what does a job at the queue that a hold comes from. It is nil if
// the hold no longer counts.
func (t *txn) backingOf(hold uint64, wanted job) *backing {
	l := t.engine.layout.Load()
	origin, known := t.origins[hold]
	if !known {
		value, err := t.engine.store.State(0, receiptKey(t.firstPart(hold)))
		t.check(err)
		r, _ := decodeReceipt(receiptKey(hold), value) // none has no owner
		for res := range l.backings {
			if res.owner == r.owner {
				origin = res
			}
		}
		if t.origins == nil {
			t.origins = map[uint64]*resident{}
		}
		t.origins[hold] = origin
	}
	return l.backingFor(origin, wanted)
}

// leaveToBackend drops a FlowFile that still waits where it was fetched to, instead of sending
// it to another node. That node is about to fetch it anyway.
func (t *txn) leaveToBackend(f *component.FlowFile) bool {
	if f.Hold == 0 {
		return false
	}
	b := t.backingOf(f.Hold, counting)
	if b == nil || b.resident != t.head.resident {
		return false
	}
	t.forfeit(f.Hold)
	t.frames[0].note(provenance.Drop, f, "", "left in the backend for another node")
	return true
}
