// Package provenance records what happened to each FlowFile.
//
// The events of a transaction are written as compressed blocks. A block commits with
// its transaction, in an outbox, and is moved to this package's Log later, so recording
// costs no fsync of its own. The log is bounded by size and age.
package provenance

import (
	"time"

	"github.com/weir/weir/repos/attribute"
)

// Type is a kind of event, named as in NiFi. Blocks store these numbers.
type Type byte

// The types.
const (
	Create Type = iota + 1
	Receive
	Fork
	Clone
	AttributesModified
	ContentModified
	Route
	Send
	Drop
	Expire
	Replay
	// Transfer is the arrival from another node of the cluster, and is shown as a Receive.
	Transfer
	// Join makes one FlowFile of several. Each part has an event, in which it is the parent;
	// the first has the attributes.
	Join
)

var typeNames = [...]string{
	"", "CREATE", "RECEIVE", "FORK", "CLONE", "ATTRIBUTES_MODIFIED", "CONTENT_MODIFIED", "ROUTE", "SEND", "DROP", "EXPIRE", "REPLAY", "RECEIVE",
	"JOIN",
}

func (t Type) String() string { return typeNames[t] }

// HasAllAttributes reports whether events of this type hold every attribute, as those at
// the two ends of a lineage do. The others hold what changed.
func (t Type) HasAllAttributes() bool { return t <= Receive || t >= Send && t != Join }

// Event is one thing that happened to one FlowFile.
type Event struct {
	Type      Type
	Processor string
	FlowFile  uint64
	// Parent is set for Fork, Clone and Join, and for Transfer, where it is of the sender's store.
	Parent       uint64
	Relationship string
	// Detail is a URI for Receive and Send, and otherwise a reason.
	Detail string
	Size   int64
	// Attrs is written whole or against Before, the FlowFile's or its parent's earlier
	// attributes. It is read back as what was written, with Removed beside it.
	Attrs, Before attribute.Set
	Removed       []string
	// Time is that of the event's block. It is set on reading.
	Time time.Time
}
