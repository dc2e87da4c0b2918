package control

import (
	"context"
	"io"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/plan"
)

// Cluster is what can be asked about the nodes. Any node answers.
type Cluster interface {
	// Members needs no quorum.
	Members(ctx context.Context) ([]Member, error)
	// SetDraining begins a drain, or calls it off. A drain outlasts restarts.
	SetDraining(ctx context.Context, node string, draining bool) error
	Drain(ctx context.Context, node string) (*Drain, error)
	// Remove needs a finished drain, unless it is forced. It returns what was known to be left.
	Remove(ctx context.Context, node string, force bool) (*Drain, error)
	// Snapshot writes the revisions, cursors and tokens, and no FlowFile.
	Snapshot(ctx context.Context, to io.Writer) error
	Restore(ctx context.Context, from io.Reader) error
}

// Member is a node of the cluster.
type Member struct {
	Name string `json:"name"`
	// Address is that of its cluster port.
	Address     string `json:"address"`
	API         string `json:"api,omitempty"`
	Coordinator bool   `json:"coordinator"`
	Healthy     bool   `json:"healthy"`
	Voter       bool   `json:"voter"`
	Draining    bool   `json:"draining"`
	// Leases counts the processors that run on one node, and on this one.
	Leases int `json:"leases"`
}

// Drain is what still ties a node to its cluster.
type Drain struct {
	Node     string `json:"node"`
	Draining bool   `json:"draining"`
	// Done says that the node has shown itself empty, and that it will get nothing more.
	Done bool `json:"done"`
	// Left is unknown if the node itself is among Silent.
	Left []Remainder `json:"left"`
	// Incoming waits on other nodes, and may have arrived here in part.
	Incoming plan.Amount `json:"incoming"`
	Leases   int         `json:"leases"`
	Silent   []string    `json:"silent,omitempty"`
}

// AllowsRemoval also needs every node's answer. One that is silent may have a batch that the
// drained node has received, and would give it to another once that node is gone.
func (d *Drain) AllowsRemoval() bool { return d.Done && len(d.Silent) == 0 }

// Remainder is what one processor still holds on a node.
type Remainder struct {
	Project string        `json:"project"`
	Address graph.Address `json:"address"`
	plan.Amount
	// Problem is what keeps it there, if that is known.
	Problem string `json:"problem,omitempty"`
}
