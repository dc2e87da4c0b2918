package flowtest

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
)

// A loop is endless once one of its relationships has carried loopAllowance FlowFiles and loopRounds
// more for each one outside, or loopBytes more than that; or when one FlowFile has failed loopRounds times.
const (
	loopAllowance = 1000
	loopRounds    = 100
	loopBytes     = 256 << 20
)

// tapQueue is short, so that a tap which stops taking data soon stops the loop that it reads.
var tapQueue = graph.Queue{MaxCount: 100, MaxSize: 16 << 20, Order: graph.FirstInFirstOut}

// flowFile is a FlowFile as a tap saw it.
type flowFile struct {
	component.FlowFile // without its content, which lies in the store
	size               int64
	on                 graph.Connection
	isRecords          bool
	content            []byte
	batches            []record.Batch
}

// Size is what flowfile.size reads.
func (f *flowFile) Size() int64 { return f.size }

func (f *flowFile) recordCount() (count int) {
	for _, batch := range f.batches {
		count += batch.Len()
	}
	return count
}

// tap keeps a copy of all that one relationship carries.
type tap struct {
	*rig
	on    graph.Connection
	files []*flowFile
	size  int64
	// Once data has come, inLoop says whether it can come again, and beforeLoops that it has been round none.
	inLoop, beforeLoops bool
}

func (t *tap) Deliver(_ context.Context, d component.Delivery, batch []*component.FlowFile) error {
	for _, f := range batch {
		seen, err := t.copyOf(d, f)
		if err != nil {
			t.abort(fmt.Errorf("%s: %w", nameOf(t.on), err))
		}
		if err := t.keep(seen); err != nil {
			d.Fail(f, component.Unavailable(err))
			return nil
		}
		d.Done(f, "")
	}
	return nil
}

func (t *tap) copyOf(in component.Input, f *component.FlowFile) (seen *flowFile, err error) {
	seen = &flowFile{FlowFile: *f, size: f.Size(), on: t.on, isRecords: f.Content.IsRecords()}
	seen.Content = component.Content{}
	if !seen.isRecords {
		seen.content = make([]byte, seen.size)
		_, err = io.ReadFull(f.Content.Open(), seen.content)
		return seen, err
	}
	for batch, err := range in.Records(f) {
		if err != nil {
			return nil, err
		}
		seen.batches = append(seen.batches, batch.Clone())
	}
	return seen, nil
}

// keep returns an error once the run has to end.
func (t *tap) keep(f *flowFile) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := context.Cause(t.aborted); err != nil {
		return err
	}
	if len(t.files) == 0 {
		t.inLoop, t.beforeLoops = t.locate(t.on)
	}
	t.files, t.size = append(t.files, f), t.size+f.size
	if t.moves++; !t.inLoop {
		if t.beforeLoops {
			t.entered, t.enteredSize = t.entered+1, t.enteredSize+f.size
		}
		return nil
	}
	count, _ := f.Attribute(component.AttrErrorCount)
	if failures, _ := strconv.Atoi(count); failures > loopRounds && len(t.files) > loopRounds {
		message, _ := f.Attribute(component.AttrErrorMessage)
		t.abort(fmt.Errorf("the flow loops without end: a FlowFile has come round %s more than %d times, each time with: %s", nameOf(t.on), loopRounds, message))
	} else if len(t.files) > loopAllowance+loopRounds*t.entered || t.size > loopBytes+loopRounds*t.enteredSize {
		t.abort(fmt.Errorf("the flow loops without end: data keeps coming round %s", nameOf(t.on)))
	}
	return nil
}
