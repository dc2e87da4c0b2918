package cluster

import (
	"context"
	"slices"
	"time"
)

// Leave prepares a graceful stop. The coordinator asks for this node's leases, so the caller
// must go on releasing what Asked lists. Leave returns once the leases, the coordination and a
// vote that the others depend on have moved, or at once if no healthy node could take them.
// If ctx ends first, it is still safe to Close: the others then take over as after a crash.
func (n *Node) Leave(ctx context.Context) error {
	n.leaving.Store(true)
	n.poke.Notify()
	asked := time.Now()
	return n.await(ctx, func() bool {
		members := n.Members()
		heirs := slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return m.Name == n.Name() || !m.Healthy || m.Draining || m.Leaving })
		if len(heirs) == 0 || closed(n.removed) || !n.needed(members) {
			return true
		} else if time.Since(asked) < n.timing.pulse() {
			return false
		}
		// When all nodes stop at once, the view goes on showing those that have gone.
		asked = time.Now()
		return !slices.ContainsFunc(heirs, func(m Member) bool { return n.mayStay(ctx, m.Name) })
	})
}

// needed says whether this node still has something that another could take over.
func (n *Node) needed(members []Member) bool {
	for _, lease := range n.state.Leases() {
		if lease.Holder == n.state.ID() {
			return true
		}
	}
	voters, self := 0, Member{}
	for _, m := range members {
		if m.Voter {
			voters++
		}
		if m.Name == n.Name() {
			self = m
		}
	}
	// Until the coordinator knows that this node leaves, it could give it more.
	return !self.Leaving || self.Coordinator || self.Voter && voters < 3
}

// mayStay is false for a node that leaves too, or has gone. One that is slow to answer may stay.
func (n *Node) mayStay(ctx context.Context, name string) (stays bool) {
	ctx, cancel := context.WithTimeout(ctx, n.timing.timeout())
	defer cancel()
	err := call(ctx, byName{n}, name, staysPath, nil, &stays)
	return stays || err != nil && ctx.Err() != nil
}

func (n *Node) stays(context.Context, peer, any) (bool, error) { return !n.leaving.Load(), nil }
