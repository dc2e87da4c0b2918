package cluster

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/weir/weir/raftstate"
)

// Member is a node of the cluster, as this node sees it.
type Member struct {
	Name string `json:"name"`
	// Address is that of its cluster port.
	Address    string `json:"address"`
	APIAddress string `json:"api_address,omitempty"`
	// StoreID is its Options.StoreID.
	StoreID     string `json:"store_id"`
	Coordinator bool   `json:"coordinator"`
	// Healthy says that the coordinator has heard from it in the last two seconds or so, and that
	// it was up to date. A node that has lost the coordinator knows that of no node but itself.
	Healthy bool `json:"healthy"`
	Voter   bool `json:"voter"`
	// Draining is set by SetDraining and Remove.
	Draining bool `json:"draining"`
	// Leaving says that it has called Leave, and not started again.
	Leaving bool `json:"leaving,omitempty"`
}

// view is the coordinator's word on the nodes. It lists the exceptions, by id.
type view struct {
	Unhealthy []string `json:"unhealthy,omitempty"`
	Leaving   []string `json:"leaving,omitempty"`
	// until is when it is too old to go by.
	until time.Time
}

func (v view) known() bool { return time.Now().Before(v.until) }

func (v view) healthy(id string) bool { return v.known() && !slices.Contains(v.Unhealthy, id) }

func (n *Node) currentView() view {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.view
}

// Members returns the nodes of the cluster, sorted by name. It asks nobody, and needs no quorum.
func (n *Node) Members() []Member {
	coordinator, _ := n.state.Leader()
	v, voters, nodes := n.currentView(), n.state.Servers(), n.state.Nodes()
	members := make([]Member, len(nodes))
	for i, node := range nodes {
		_, enlisted := voters[node.ID]
		members[i] = Member{
			Name: node.Name, Address: node.Address, APIAddress: node.APIAddress, StoreID: node.StoreID,
			Coordinator: node.ID == coordinator, Voter: voters[node.ID], Draining: node.Draining || node.Retiring,
			Healthy: enlisted && v.healthy(node.ID) || !v.known() && node.ID == n.state.ID(),
			Leaving: slices.Contains(v.Leaving, node.ID),
		}
	}
	return members
}

// SetDraining marks a node as draining, or clears the mark, which outlasts restarts. A draining
// node is asked for its leases, and gives up coordinating and its vote where another can take
// them. Moving its FlowFiles is the caller's job. It fails with raftstate.ErrNoNode.
func (n *Node) SetDraining(ctx context.Context, name string, draining bool) error {
	return n.state.SetDraining(ctx, name, draining)
}

// Remove takes a node out of the cluster, whether it runs or not, and returns once it is out:
// its certificate is refused and its name is free. If ctx ends first, the removal may go on.
// It does not look at the node's data, and waits for no release: leases that the node still has
// move as after a crash. So drain it first. It fails with raftstate.ErrNoNode.
func (n *Node) Remove(ctx context.Context, name string) error {
	if err := n.state.Sync(ctx); err != nil {
		return err
	}
	node, err := n.state.NodeNamed(name)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(n.Members(), func(m Member) bool { return m.Name != name && m.Healthy && !m.Draining }) {
		return fmt.Errorf("cannot remove %q: no healthy node that is not draining would be left", name)
	}
	gone := func() bool { return n.state.Removed(node.ID) || closed(n.removed) && node.ID == n.state.ID() }
	ctx, cancel := raftstate.Until(ctx, n.removed) // a node that is shut out hears no more
	defer cancel()
	if err = n.state.RetireNode(ctx, name); err == nil {
		err = n.await(ctx, gone)
	}
	if gone() {
		return nil
	}
	return err
}

// Removed returns a channel that is closed when this node learns that it has been removed.
// It should then stop; the next Open fails with ErrRemoved unless it is told to join.
func (n *Node) Removed() <-chan struct{} { return n.removed }

func (n *Node) checkRemoval(callErr error) {
	if statusOf(callErr) == http.StatusGone {
		n.noteRemoval()
	}
}

func (n *Node) noteRemoval() {
	n.markRemoved.Do(func() {
		kept, err := n.readNote()
		if kept.Removed = true; err == nil {
			err = n.writeNote(kept)
		}
		n.log.Warn().Err(err).Msg(ErrRemoved.Error())
		close(n.removed)
	})
}
