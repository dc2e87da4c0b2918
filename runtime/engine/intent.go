package engine

import (
	"slices"

	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/repos/wire"
)

// An intent is kept in the stage's state, under its batch's first page, until the
// transaction that settles the batch:
//
//	intent = processor-type:text limit:uvarint pages:uvarint key:text... note

type intent struct {
	processorType string
	limit         int
	pageKeys      []string
	note          []byte
}

func decodeIntent(value []byte) (intent, error) {
	in := wire.Reader{Rest: value}
	stored := intent{processorType: string(in.Text()), limit: int(in.Uint())}
	stored.pageKeys = make([]string, in.Count())
	for i := range stored.pageKeys {
		stored.pageKeys[i] = string(in.Text())
	}
	stored.note = append([]byte{}, in.Rest...)
	return stored, in.Err("an intent")
}

func (b *batch) intentKey() string { return stateIntent + b.pages[0].Key }

func (r *runner) saveIntent(b *batch, note []byte) error {
	value := wire.AppendUint(wire.AppendUint(wire.AppendText(nil, r.stage.Type), b.limit), len(b.pages))
	for _, page := range b.pages {
		value = wire.AppendText(value, page.Key)
	}
	tx := r.engine.store.Begin()
	tx.SetState(r.stage.owner, b.intentKey(), append(value, note...))
	if err := tx.Commit(); err != nil {
		return err
	}
	b.intent = append([]byte{}, note...)
	return nil
}

// recover takes the batches that were being delivered when the chain last stopped.
func (c *consumer) recover() error {
	held, err := c.loadIntents()
	if err != nil {
		for _, b := range held {
			b.release()
		}
		return err
	}
	c.held, c.recovered = held, true
	return nil
}

func (r *runner) loadIntents() (held []*batch, err error) {
	err = r.engine.store.ScanState(r.stage.owner, stateIntent, func(stateKey string, value []byte) error {
		stored, err := decodeIntent(value)
		if err != nil {
			return err
		}
		b := &batch{limit: stored.limit, intent: stored.note}
		if stored.processorType == r.stage.Type { // another type could make nothing of the note
			if b.pages, err = r.takeKeys(stored.pageKeys); err != nil {
				return err
			}
		}
		if len(b.pages) == len(stored.pageKeys) {
			held = append(held, b)
			return nil
		}
		b.release()
		tx := r.engine.store.Begin()
		tx.SetState(r.stage.owner, stateKey, nil)
		return tx.Commit()
	})
	return held, err
}

// takeKeys takes the pages with the given keys, which are in order and of one lane.
func (r *runner) takeKeys(keys []string) ([]*flowfile.Page, error) {
	for _, q := range r.stage.inbound.waiting {
		pages, err := q.Take(func(page *flowfile.Page) flowfile.Choice {
			switch at, found := slices.BinarySearch(keys, page.Key); {
			case found:
				return flowfile.Take
			case at == len(keys):
				return flowfile.Stop
			}
			return flowfile.Skip
		})
		if err != nil || len(pages) > 0 {
			return pages, err
		}
	}
	return nil, nil
}
