package simulation

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/runtime/component"
)

type ledgerConfig struct {
	Picky bool `weir:"picky" default:"false" doc:"Whether it has trouble with some keys."`
}

// ledger is an exactly-once destination in the manner of put_sql: each effect commits
// outside together with a marker, which the intent names.
type ledger struct {
	link
	name  string
	picky bool
}

func (l ledger) troubledBy(f *component.FlowFile, key string) bool {
	value, _ := f.Attrs.Get("key")
	return l.picky && value == key
}

func (l ledger) Deliver(_ context.Context, d component.Delivery, batch []*component.FlowFile) error {
	if slices.ContainsFunc(batch, func(f *component.FlowFile) bool { return l.troubledBy(f, keyCrashes) }) {
		panic("the ledger chokes")
	}
	note, err := l.intend(d, batch)
	if err != nil {
		return err
	}
	done := locked(l.outside, func() int { return l.progress[note] })
	for i, f := range batch {
		switch {
		case l.troubledBy(f, keyRejected):
			d.Fail(f, errors.New("rejected"))
			continue
		case i < done:
			d.Done(f, l.name)
			continue
		case l.troubledBy(f, keyTimesOut):
			d.Fail(f, component.Transient(errors.New("timed out")))
			return nil
		}
		mishap := l.nextMishap(f, len(batch))
		switch mishap {
		case stopsEarly:
			return nil
		case isDown:
			d.Fail(f, component.Unavailable(errors.New("down")))
			return nil
		case timesOutOnce:
			d.Fail(f, component.Transient(errors.New("timed out")))
			return nil
		case none, losesAnswer:
		}
		if err := l.enter(d, f, note, i); err != nil {
			return err
		}
		if mishap == losesAnswer {
			return errors.New("the connection broke after the effect")
		}
		d.Done(f, l.name)
	}
	return nil
}

// intend returns the note of the batch, and checks that a batch which comes again is the same.
func (l ledger) intend(d component.Delivery, batch []*component.FlowFile) (string, error) {
	var ids uint64
	for _, f := range batch {
		ids = ids*1_000_003 + f.ID.Sequence
	}
	suffix := fmt.Sprintf(" for %d FlowFiles %x", len(batch), ids)
	if note := string(d.Intent()); note != "" {
		if !strings.HasSuffix(note, suffix) {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.violations = append(l.violations, fmt.Errorf("%s got the intent %q%s", l.name, note, suffix))
		}
		return note, nil
	}
	note := fmt.Sprint(locked(l.outside, l.random.Uint64), suffix)
	return note, d.Intend([]byte(note))
}

func (l ledger) enter(d component.Delivery, f *component.FlowFile, note string, position int) error {
	var text bytes.Buffer
	if err := d.Write(&text, nil, f); err != nil {
		return err
	}
	entry := delivered{sight(l.name, f.Attrs, text.Bytes()), l.name, f.ID.Sequence}
	return l.change(func() { l.deliveries, l.progress[note] = append(l.deliveries, entry), position+1 })
}

type mishap int

const (
	stopsEarly mishap = iota
	isDown
	timesOutOnce
	losesAnswer
	none
)

// nextMishap spoils about one delivery in four. A FlowFile times out only once, so that
// it never uses up its attempts.
func (l ledger) nextMishap(f *component.FlowFile, batchSize int) mishap {
	return locked(l.outside, func() mishap {
		m := min(none, mishap(l.random.IntN(16*batchSize)))
		if !l.unreliable || m == timesOutOnce && l.timedOut[f.ID] {
			return none
		}
		if m == timesOutOnce {
			l.timedOut[f.ID] = true
		}
		return m
	})
}
