package engine

import (
	"context"
	"io"
	"slices"

	"github.com/weir/weir/lang/graph"
)

// Placement is a node's place in its cluster.
type Placement struct {
	Self string
	// Draining makes the node give all its FlowFiles to the others, and take no new ones.
	Draining bool
	// Nodes lists every member, this one too.
	Nodes []Peer
	// Holders names the node of each processor that runs on one. Leases has those that are this node's.
	Holders map[graph.ID]string
	Leases  map[graph.ID]Lease
}

// Peer is a member of the cluster.
type Peer struct {
	Name              string
	Healthy, Draining bool
}

func (p *Placement) peer(name string) (peer Peer, isMember bool) {
	if p == nil {
		return Peer{}, false
	}
	if at := slices.IndexFunc(p.Nodes, func(n Peer) bool { return n.Name == name }); at >= 0 {
		return p.Nodes[at], true
	}
	return Peer{}, false
}

// Lease is the right to run one processor, with the cluster's copy of its state. Values
// that stand for the same lease and fence are equal.
type Lease interface {
	// Fence is greater than that of every earlier holder.
	Fence() uint64
	// Valid reports whether no other node can have the lease right now.
	Valid() bool
	// Read returns the copy, and the fence under which it was last written.
	Read() (state map[string][]byte, writer uint64)
	// Write changes the copy, unless the lease has moved on. A nil value deletes a key.
	Write(ctx context.Context, changes map[string][]byte) error
}

// Transport calls Engine.Ask and Engine.Receive on another node.
type Transport interface {
	Ask(ctx context.Context, node string, c Consignment) (Welcome, error)
	Send(ctx context.Context, node string, c Consignment, write func(io.Writer) error) error
}

// Consignment says what one lane of an outlet carries, and from where.
type Consignment struct {
	Project string   `json:"project"`
	ID      graph.ID `json:"id"`
	Dead    bool     `json:"dead,omitempty"`
	// Node and Store are the sender's, and Outlet is unique in that store.
	Node   string `json:"node"`
	Store  uint64 `json:"store"`
	Outlet uint64 `json:"outlet"`
}

// Welcome is a receiver's answer to a sender that has something for it.
type Welcome struct {
	// Received is the sequence of the last page of the consignment that it has committed.
	Received uint64 `json:"received"`
	HasRoom  bool   `json:"has_room"`
	DiskFull bool   `json:"disk_full,omitempty"`
}
