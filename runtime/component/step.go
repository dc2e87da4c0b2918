package component

import (
	"context"
	"iter"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/runtime/record"
)

// RejectWindow is how far a bulk write may reject records out of their order.
const RejectWindow = 1 << 16

// Input is how every processor that is fed looks at its FlowFiles.
type Input interface {
	// Context ends when a stop or a deploy can wait no longer. An error after that fails no FlowFile.
	Context() context.Context
	// Env returns the environment for expressions over f and r, which may be nil.
	// It is valid until the next call on the session.
	Env(f *FlowFile, r *record.Record) *expression.Env
	// Records yields f's records, through the reader if f is bytes. The batches may be
	// kept. Records that cannot be read go to failure by themselves. Return an error as it is.
	Records(f *FlowFile) iter.Seq2[record.Batch, error]
	// Reject sends one of f's records to failure, once f is dealt with. A new pass over
	// f's records starts its rejections afresh. They come in the records' order, give or
	// take RejectWindow places.
	Reject(f *FlowFile, r *record.Record, cause error)
}

// Step works on one FlowFile at a time, with no effect outside weir.
type Step interface {
	// Process passes f on, or makes children of it. If it returns an error, all that it
	// did for f is undone, and f goes to failure.
	Process(s StepSession, f *FlowFile) error
}

// StepSession is a Step's view of the transaction. Its methods concern the FlowFile
// that is being processed.
type StepSession interface {
	Input
	NewContent() ContentWriter
	// Send passes the FlowFile on with the given attributes. A second Send makes a clone.
	Send(relationship string, attrs Attrs)
	// Replace is Send with other content. The FlowFile keeps its id and its lineage.
	Replace(relationship string, attrs Attrs, content Content)
	// Fork makes a child. There may be millions; an error ends the transaction.
	Fork(relationship string, attrs Attrs, content Content) error
}

// RecordStep works on one record at a time, with no effect outside weir. Records
// stream through a chain of them, and those of one relationship leave as one FlowFile.
type RecordStep interface {
	// ProcessRecord adds what becomes of r to the outputs; env sees r and its FlowFile.
	// If it returns an error it must have added nothing, and r goes to failure.
	ProcessRecord(env *expression.Env, r *record.Record, out RecordOutputs) error
	// Expressions lists what it evaluates, for the engine to see what they depend on.
	Expressions() []*expression.Expr
}

// RecordOutputs collects the records that leave a RecordStep.
type RecordOutputs interface {
	To(relationship string) *record.Builder
}
