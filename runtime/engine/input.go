package engine

import (
	"errors"
	"io"
	"iter"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine/stored"
	"github.com/weir/weir/runtime/record"
)

// These can happen to data that was queued under an earlier definition of the flow.
var (
	errNeedsReader = errors.New("the FlowFile holds bytes, and the processor has no reader")
	errNeedsWriter = errors.New("the FlowFile holds records, and the processor has no writer")
)

// Env is part of component.Input.
func (fr *frame) Env(f *component.FlowFile, r *record.Record) *expression.Env {
	env := &fr.t.env
	env.FlowFile, env.Record = nil, nil
	if f != nil {
		env.FlowFile = f
	}
	if r != nil {
		env.Record = r
	}
	return env
}

// Records is part of component.Input.
func (fr *frame) Records(f *component.FlowFile) iter.Seq2[record.Batch, error] {
	return func(yield func(record.Batch, error) bool) {
		inMemory := f.Content.IsRecords() && stored.MemoryBytes(&f.Content) > 0
		for batch, err := range fr.readRecords(f) {
			if !inMemory {
				batch = batch.Clone()
			}
			if fr.tally.records += int64(batch.Len()); !yield(batch, err) {
				return
			}
		}
	}
}

// readRecords starts a new pass over f's records. A batch is valid for one turn of the loop.
func (fr *frame) readRecords(f *component.FlowFile) iter.Seq2[record.Batch, error] {
	delete(fr.rejections, f)
	return func(yield func(record.Batch, error) bool) {
		fr.decode(f, func(bad record.Unreadable) { fr.rejectUnreadable(f, bad) }, yield)
	}
}

func (fr *frame) decode(f *component.FlowFile, unreadable func(record.Unreadable), yield func(record.Batch, error) bool) {
	give := func(batch record.Batch, err error) bool {
		if !fr.t.alive() {
			batch, err = record.Batch{}, fr.t.err
		}
		return batch.Len() == 0 && err == nil || yield(batch, err) && err == nil
	}
	if f.Content.IsRecords() {
		stored.Batches(&f.Content)(give)
		return
	}
	if fr.stage.reader == nil {
		yield(record.Batch{}, errNeedsReader)
		return
	}
	reader := fr.stage.reader.NewReader(f.Content.Open())
	defer reader.Close()
	for {
		batch, bad, err := fr.readBatch(reader)
		if err == io.EOF { //nolint:errorlint // a failure that wraps EOF is not the end
			return
		}
		for _, b := range bad {
			unreadable(b)
		}
		if !give(batch, err) {
			return
		}
	}
}

func (fr *frame) readBatch(reader record.Reader) (batch record.Batch, bad []record.Unreadable, err error) {
	defer fr.stage.recoverInto(&err)
	return reader.Read()
}
