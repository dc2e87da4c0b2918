package flowtest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/weir/weir/lang/config"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
)

// recordsOf returns a FlowFile's records. Bytes are read with the block's reader, or else the
// processor's, or else the format that the flow last used on them.
func (r *rig) recordsOf(e config.Expect, f *flowFile) ([]*value.Object, error) {
	if f.isRecords {
		return objectsOf(f.batches...)
	}
	format := e.Reader
	if p := r.processors[e.Processor]; p != nil {
		format = cmp.Or(format, p.Reader)
	}
	if format == "" && f.on.Relationship == schema.Failure {
		// A record that was changed before it failed is JSON, whatever it was read from.
		if objects, err := read(r.formats[jsonLines], f.content); err == nil {
			return objects, nil
		}
	}
	if format = cmp.Or(format, r.formatBehind(f.on)); format == "" {
		return nil, errors.New(`it holds bytes of no known format; add one, as in reader = "csv", or check content`)
	}
	objects, err := read(r.formats[format], f.content)
	if err != nil {
		return nil, fmt.Errorf("%s cannot read it: %w; check content instead", format, err)
	}
	return objects, nil
}

func read(format record.Format, content []byte) (all []*value.Object, err error) {
	reader := format.NewReader(bytes.NewReader(content))
	defer reader.Close()
	for {
		batch, unreadable, err := reader.Read()
		switch {
		case err == io.EOF: //nolint:errorlint // a failure that wraps EOF is not the end
			return all, nil
		case err != nil:
			return nil, err
		case len(unreadable) > 0:
			return nil, fmt.Errorf("line %d: %w", unreadable[0].Line, unreadable[0].Err)
		}
		objects, err := objectsOf(batch)
		if all = append(all, objects...); err != nil {
			return nil, err
		}
	}
}

func objectsOf(batches ...record.Batch) (all []*value.Object, err error) {
	for _, batch := range batches {
		for r := range batch.All() {
			object, err := r.Object()
			if err != nil {
				return nil, err
			}
			all = append(all, object)
		}
	}
	return all, nil
}

// contentOf returns a FlowFile's bytes. Records go through the processor's writer, or else become JSON lines.
func (r *rig) contentOf(processor graph.Address, f *flowFile) (string, error) {
	if !f.isRecords {
		return string(f.content), nil
	}
	format := jsonLines
	if p := r.processors[processor]; p != nil {
		format = cmp.Or(p.Writer, format)
	}
	encoder, err := r.formats[format].NewEncoder(record.Target{Records: f.eachRecord})
	if err != nil {
		return "", err
	}
	var content []byte
	for _, batch := range f.batches {
		for each := range batch.All() {
			content, _ = encoder.Encode(content, each) // the flow has sent such a record to failure
		}
	}
	content, err = encoder.Finish(content)
	return string(content), err
}

func (f *flowFile) eachRecord(yield func(*record.Record) bool) {
	for _, batch := range f.batches {
		for r := range batch.All() {
			if !yield(r) {
				return
			}
		}
	}
}
