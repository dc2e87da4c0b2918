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

// loadIntents takes the batches that were being delivered when the node last stopped.
func (r *runner) loadIntents() (held []*batch, err error) {
	err = r.engine.store.ScanState(r.stage.owner, stateIntent, func(stateKey string, value []byte) error {
		in := wire.Reader{Rest: value}
		processorType, b := string(in.Text()), &batch{limit: int(in.Uint())}
		keys := make([]string, in.Count())
		for i := range keys {
			keys[i] = string(in.Text())
		}
		if err := in.Err("an intent"); err != nil {
			return err
		}
		if processorType == r.stage.Type { // another type could make nothing of the note
			if b.pages, err = r.takeKeys(keys); err != nil {
				return err
			}
		}
		if b.intent = append([]byte{}, in.Rest...); len(b.pages) == len(keys) {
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
