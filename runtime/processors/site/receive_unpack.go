package site

import (
	"fmt"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
)

// unpacker reads the FlowFiles of one batch, and trusts none of it.
type unpacker struct {
	from    *link
	into    component.ContentWriter
	terms   terms
	fields  map[string]value.Type
	host    string
	fromURI string

	headers headerReader
	records record.Unpacker
	load    load

	// current is nil between FlowFiles.
	current  *incoming
	arrivals []component.Arrival
	refused  map[int]string
}

type incoming struct {
	header
	size    int64
	refusal error
}

// unpack reads up to the end of the batch.
func (u *unpacker) unpack() error {
	u.refused = map[int]string{}
	for u.from.allow(stallTimeout); ; {
		k, body, err := u.from.read()
		switch {
		case err != nil:
		case k == kindEnd:
			return u.finish()
		case k == kindFile:
			err = u.begin(body)
		case k == kindContent && u.current != nil:
			err = u.content(body)
		case k == kindVoid && u.current != nil:
			u.current = nil
			_, err = u.into.Finish()
			err = notStored(err)
		default:
			err = malformed(fmt.Sprintf("message %d has no place in a batch", k))
		}
		if err != nil {
			return err
		}
	}
}

func (u *unpacker) begin(body []byte) error {
	if err := u.finish(); err != nil {
		return err
	}
	if u.load.full() {
		return malformed("a batch is too large")
	}
	h, added, err := u.headers.read(body)
	if err != nil {
		return err
	}
	u.load.addHeader(body, added)
	u.current = &incoming{header: h, refusal: u.terms.check(h.isRecords, 0)}
	if h.isRecords {
		return notStored(u.into.WriteRecords(record.Batch{})) // so that a FlowFile without any is records too
	}
	return nil
}

func (u *unpacker) content(body []byte) (err error) {
	u.load.addContent(body)
	f, size := u.current, len(body)
	var batch record.Batch
	if f.isRecords { // also when it is refused, as the next may count on its shapes
		batch, err = u.records.ReadForeign(body)
		size = batch.Size()
	}
	if f.size += int64(size); f.refusal != nil {
		return nil
	}
	if err == nil {
		err = u.terms.check(f.isRecords, f.size)
	}
	if err == nil {
		err = u.checkFields(batch)
	}
	switch f.refusal = err; {
	case f.refusal != nil:
		return nil
	case f.isRecords:
		err = u.into.WriteRecords(batch)
	default:
		_, err = u.into.Write(body)
	}
	return notStored(err)
}

// checkFields holds the records to what the compiler has told the processors downstream.
func (u *unpacker) checkFields(batch record.Batch) error {
	if len(u.fields) == 0 {
		return nil
	}
	for r := range batch.All() {
		cells := r.Cells()
		for _, field := range r.Shape.Fields {
			cell := cells.Next()
			if declared, isDeclared := u.fields[field.Name]; isDeclared && !cell.IsNil() && cell.Type != declared {
				return fmt.Errorf("the field %.100q is of type %s, and the receiver's fields declare %s", field.Name, cell.Type, declared)
			}
		}
	}
	return nil
}

func (u *unpacker) finish() error {
	f := u.current
	if f == nil {
		return nil
	}
	u.current = nil
	content, err := u.into.Finish()
	if f.refusal != nil {
		u.refused[int(u.load.files)-1] = f.refusal.Error()
		return notStored(err)
	}
	from := u.fromURI + f.id.String()
	u.arrivals = append(u.arrivals, component.Arrival{
		Attrs:   f.attrs.With(attrSenderHost, u.host).With(attrSenderFlowFile, from[len(u.fromURI):]),
		Content: content, From: from, Created: f.created,
	})
	return notStored(err)
}

// storageError is trouble on this node, as opposed to the sender's or the network's.
type storageError struct{ error }

func (e storageError) Unwrap() error { return e.error }

func notStored(err error) error {
	if err == nil {
		return nil
	}
	return storageError{err}
}
