package component

import (
	"iter"
	"time"
)

// Holder works on FlowFiles together: it keeps some for later, remembers earlier ones, or
// acts on a timer. It always has its own queue, and one transaction at a time.
type Holder interface {
	// Work is called with each batch, and without one at the start, when an alarm is due and
	// when a cache that it watches has changed. It must send, fail or hold each FlowFile.
	// An error undoes the whole transaction, and the batch comes again after a pause.
	Work(s HolderSession, batch []*FlowFile) error
}

// HolderSession is a Holder's view of the transaction. A FlowFile that has been sent,
// failed or held is no longer the Holder's to read.
type HolderSession interface {
	Input
	Timer
	Bins
	CacheSession

	NewContent() ContentWriter
	// RecordCount counts a FlowFile's records without reading them.
	RecordCount(f *FlowFile) int64
	// Send passes a FlowFile on with the given attributes, and Replace with other content too.
	Send(f *FlowFile, relationship string, attrs Attrs)
	Replace(f *FlowFile, relationship string, attrs Attrs, content Content)
	// Fail sends a FlowFile to failure. A cause that is Unavailable ends the transaction instead.
	Fail(f *FlowFile, cause error)
	// Create makes a FlowFile that has no parent.
	Create(relationship string, attrs Attrs, content Content)
	// HoldBack leaves new FlowFiles in the queue until a later call of Work that does not ask for it.
	HoldBack()
}

// Timer is a Holder's clock. An alarm lasts until the next call of Work, which sets it again if it is still wanted.
type Timer interface {
	// Now is the same throughout a transaction. In a flow's test it jumps from alarm to alarm.
	Now() time.Time
	// Starting reports whether this is the first transaction since a restart, a change to the
	// processor's chain, or one that failed. What the Holder has in memory may then be wrong.
	Starting() bool
	// Flushing reports whether nothing more is expected: a single run is at its end, or the
	// processor was removed and its queue is empty.
	Flushing() bool
	// Reached reports whether a time has come, and otherwise sets an alarm for it.
	Reached(time.Time) bool
	// Expired is Reached for giving up on something that has not come. After a time in which
	// the processor could not work, it first gives what is on its way a chance.
	Expired(since time.Time, patience time.Duration) bool
	// ResumeAt sets an alarm that a single run waits for.
	ResumeAt(time.Time)
}

// Bin describes the FlowFiles that are held under one key. It is valid until the bin is empty.
type Bin struct {
	Key string
	// Since is when the FlowFile that has been there longest came.
	Since time.Time
	// Count and Size are the FlowFiles and the bytes of their content.
	Count, Size int64
	// Records counts their records. A part that has been released or purged may still be in it.
	Records int64
	// Wanted is the greatest that they were held with.
	Wanted int64
}

// Place says where a FlowFile is to be held.
type Place struct {
	// Key has at most MaxKeyBytes.
	Key string
	// Index orders a bin's FlowFiles, before their arrival does.
	Index int64
	// Wanted is the Holder's own number, such as the size of a complete set.
	Wanted int64
}

// Bins holds FlowFiles on disk, outside the limits of the queue. Each bin takes a little
// memory, so a Holder must bound their number. When the processor's properties change, its
// FlowFiles come to Work again, ahead of the queue and with the time at which they first came.
type Bins interface {
	Hold(f *FlowFile, at Place) *Bin
	// Bin and Oldest return nil if there is none.
	Bin(key string) *Bin
	Oldest() *Bin
	// AllBins lists the bins, oldest first.
	AllBins() []*Bin
	// Held counts the bins and their FlowFiles.
	Held() (bins int, flowFiles int64)
	// Release shows a bin's FlowFiles in order, until one stays. Visit sends or fails each other one.
	Release(b *Bin, visit func(f *FlowFile, since time.Time) (stays bool))
	// Join makes one FlowFile of all in a bin and sends it to success, and the parts to
	// original. A part that is damaged fails alone, and build is called again without it.
	// After any other error all the parts fail.
	Join(b *Bin, build JoinFunc)
}

// JoinFunc writes the content of a joined FlowFile, and returns its attributes.
type JoinFunc func(w ContentWriter, parts iter.Seq2[*FlowFile, error]) (Attrs, error)
