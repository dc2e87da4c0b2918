package input

import (
	"errors"
	"fmt"

	"github.com/weir/weir/runtime/record"
)

// Batcher gathers what a reader finds into the results of record.Reader's Read.
type Batcher struct {
	record.Builder
	unreadable      []record.Unreadable
	unreadableBytes int
	err             error
}

// Restart makes the Batcher ready for another text.
func (b *Batcher) Restart() { b.err = nil }

// Fill calls next, which reads one record, until a batch is full or next fails.
func (b *Batcher) Fill(next func() error) (record.Batch, []record.Unreadable, error) {
	b.Reset()
	b.unreadable, b.unreadableBytes = nil, 0
	for b.err == nil && !b.Full() && b.unreadableBytes < record.BatchBytes {
		b.err = next()
	}
	if b.err == nil || Ended(b.err) && b.Len()+len(b.unreadable) > 0 {
		return b.Batch(), b.unreadable, nil
	}
	return record.Batch{}, nil, b.err
}

// Refuse notes a record that cannot be read.
func (b *Batcher) Refuse(line int, header string, text []byte, err error) {
	source := make([]byte, 0, len(header)+len(text)+1)
	source = append(append(append(source, header...), text...), '\n')
	b.RefuseFile(line, source, err)
}

// AtLine says where a text failed as a whole.
func AtLine(line int, err error) error { return fmt.Errorf("line %d: %w", line, err) }

// Locate gives ErrTooLong the line that the record starts on. Other errors pass.
func (in *Input) Locate(err error) error {
	if errors.Is(err, ErrTooLong) {
		return AtLine(in.line, err)
	}
	return err
}

// RefuseFile notes a record that cannot be read, given as a whole file.
func (b *Batcher) RefuseFile(number int, file []byte, err error) {
	b.unreadable = append(b.unreadable, record.Unreadable{Line: number, Source: file, Err: err})
	const overhead = 128 // of the entry and its error
	b.unreadableBytes += len(file) + overhead
}
