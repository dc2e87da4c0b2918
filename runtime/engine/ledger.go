package engine

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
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
//	"receipt/" hold -> owner partition from to generation
type receipt struct {
	hold       uint64
	owner      flowfile.Owner
	generation string
	partition  int32
	from, to   int64
}

const receiptPrefix = "receipt/"

func receiptKey(hold uint64) string {
	return string(binary.BigEndian.AppendUint64([]byte(receiptPrefix), hold))
}

func (r receipt) put(tx *repos.Tx) {
	value := wire.AppendUint(wire.AppendUint(nil, r.owner), int(r.partition))
	tx.SetState(0, receiptKey(r.hold), append(wire.AppendUint(wire.AppendUint(value, r.from), r.to), r.generation...))
}

func (r receipt) remove(tx *repos.Tx) { tx.SetState(0, receiptKey(r.hold), nil) }

func decodeReceipt(key string, value []byte) (receipt, error) {
	in := wire.Reader{Rest: value}
	r := receipt{hold: binary.BigEndian.Uint64([]byte(key[len(receiptPrefix):])), owner: flowfile.Owner(in.Uint())}
	r.partition, r.from, r.to = int32(in.Uint()), in.Size(), in.Size()
	r.generation = string(in.Rest)
	return r, in.Err("a receipt")
}

// ledger is a component.Ledger.
type ledger struct {
	*backing
	generation string
}

// receipts come by partition, and then by offset.
func (l ledger) receipts() (all []receipt, err error) {
	err = l.engine.store.ScanState(0, receiptPrefix, func(key string, value []byte) error {
		r, err := decodeReceipt(key, value)
		if r.owner == l.resident.owner && r.generation == l.generation {
			all = append(all, r)
		}
		return err
	})
	slices.SortFunc(all, func(a, b receipt) int {
		return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.from, b.from))
	})
	return all, err
}

// advance takes an offset past a receipt, unless there is a gap before that.
func advance(offsets component.Offsets, r receipt) (by int64) {
	if at, known := offsets[r.partition]; known && r.from <= at && at < r.to {
		offsets[r.partition], by = r.to, r.to-at
	}
	return by
}

// taken counts the messages that the node has stored, from the committed offsets on.
func (l ledger) taken(committed component.Offsets) (count int64, err error) {
	receipts, err := l.receipts()
	for _, r := range receipts {
		count += advance(committed, r)
	}
	return count, err
}

// Progress also deletes the receipts that are committed, and joins finished neighbours. So
// their number follows what the queues hold, however long one FlowFile holds an offset.
func (l ledger) Progress(committed component.Offsets) (finished, stored component.Offsets, err error) {
	l.resident.receiving.Lock()
	defer l.resident.receiving.Unlock()
	receipts, err := l.receipts()
	if err != nil {
		return nil, nil, err
	}
	tx := l.engine.store.Begin()
	finished, stored = maps.Clone(committed), maps.Clone(committed)
	var lastFinished *receipt
	for _, r := range receipts {
		held, lost, err := l.follow(tx, r)
		switch {
		case err != nil:
			tx.Abort()
			return nil, nil, err
		case lost || r.to <= committed[r.partition]:
			r.remove(tx)
			continue
		case held:
		case lastFinished != nil && lastFinished.partition == r.partition && r.from <= lastFinished.to:
			lastFinished.to = max(lastFinished.to, r.to)
			lastFinished.put(tx)
			r.remove(tx)
		default:
			lastFinished = &r
		}
		if advance(stored, r); !held {
			advance(finished, r)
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

func (l ledger) Forget(partition int32) error {
	_, err := l.forget(func(r receipt) bool { return r.partition == partition })
	return err
}

func (l ledger) forget(wanted func(receipt) bool) (found bool, err error) {
	l.resident.receiving.Lock()
	defer l.resident.receiving.Unlock()
	receipts, err := l.receipts()
	tx := l.engine.store.Begin()
	for _, r := range receipts {
		if wanted(r) {
			found = true
			r.remove(tx)
		}
	}
	return found, errors.Join(err, tx.Commit())
}

// noteGeneration tells of a queue that is not the one which the node has read before.
func (l ledger) noteGeneration() error {
	store, key := l.engine.store, stateGeneration+l.service.recipe.Name+" "+l.queue.URL()
	before, err := store.State(l.resident.owner, key)
	if err != nil || string(before) == l.generation {
		return err
	}
	if before != nil && l.job != restoring {
		const change = "the queue has been deleted and made again, or is on other brokers"
		if unfinished, err := (ledger{l.backing, string(before)}).forget(func(receipt) bool { return true }); err != nil {
			return err
		} else if unfinished {
			l.Lost(errors.New(change + ", and had unfinished messages; those that no node had fetched are gone"))
		} else {
			l.stage.log.Warn().Msg(l.queue.URL() + ": " + change)
		}
	}
	tx := store.Begin()
	tx.SetState(l.resident.owner, key, []byte(l.generation))
	return tx.Commit()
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
	// What comes round a cycle may have been merged with other data.
	if s := t.engine.layout.Load().of[t.head.resident]; f.Hold == 0 || s == nil || s.inCycle {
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
