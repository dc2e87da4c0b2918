package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/weir/weir/raftstate"
)

// permit is this node's leave to act on the leases that the table gives it.
type permit struct {
	until  time.Time
	expiry *time.Timer
	// released holds, by key, the fences that were given up and may still be in the table.
	released map[string]uint64
}

// SetLeaseKeys says which leases should exist. Every node sets it; the coordinator calls keys,
// on a goroutine of its own, after each State().Changed(), so keys should be quick and derive
// from State(). Call SetLeaseKeys again to have it read at once. Until the first call, the
// leases that exist are kept. Keys are arbitrary bytes.
//
// A lease stays with its holder while that is healthy, also across a restart of less than 4 s.
// New and free ones go to the node that has the fewest; when one has had two fewer than another
// for some seconds, leases are asked back to even that out.
func (n *Node) SetLeaseKeys(keys func() []string) {
	n.leaseKeys.Store(&keys)
	n.review.Notify()
}

// Held returns the leases that this node may act on right now, with their fences, by key. No
// other node's Held has any of these keys at the same moment.
//
// Without a coordinator that has a quorum, it turns empty within 3.6 s, by this node's own
// clock; another node gets the leases 0.45 s later at the earliest, so stop at once. A lease
// that returns with the same fence has had no other holder. With another fence, others may have
// run, or its state was reset: start from State().ReadLeased, unless that names the fence
// under which the local state was written. A cluster of one needs no coordinator's word.
func (n *Node) Held() map[string]uint64 {
	return n.leases(func(raftstate.Lease) bool { return true })
}

// Holds says whether Held has a key with that fence. It is cheap enough to call before each commit.
func (n *Node) Holds(key string, fence uint64) bool {
	if !n.permitted() { // first, as a permit vouches only for the table that follows it
		return false
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	lease := n.state.Lease(key)
	return lease.Holder == n.state.ID() && lease.Fence == fence && n.permit.released[key] != fence
}

// Asked returns the part of Held that the coordinator wants back: this node drains or leaves,
// has too many, or the key is no longer wanted. For each one, stop what it runs, write its
// state with State().WriteLeased, and call Release. Until then the lease does not move.
func (n *Node) Asked() map[string]uint64 {
	return n.leases(func(lease raftstate.Lease) bool { return lease.Asked })
}

// HeldChanged returns a channel that is closed when Held or Asked may have changed. Take it
// before reading them.
func (n *Node) HeldChanged() <-chan struct{} { return n.heldChanged.Wait() }

// Release gives a lease up, asked for or not. It leaves Held at once and for good, even if
// the error says that the cluster could not be told yet; the node then keeps trying. Releasing
// a lease that has moved on does nothing.
func (n *Node) Release(ctx context.Context, key string, fence uint64) error {
	if lease := n.state.Lease(key); lease.Holder != n.state.ID() || lease.Fence != fence {
		return nil
	}
	n.mu.Lock()
	if n.permit.released == nil {
		n.permit.released = map[string]uint64{}
	}
	n.permit.released[key] = max(fence, n.permit.released[key])
	n.mu.Unlock()
	n.heldChanged.Notify()
	n.released.Notify()
	return n.state.EndLease(ctx, key, fence)
}

func (n *Node) leases(include func(raftstate.Lease) bool) map[string]uint64 {
	fences := map[string]uint64{}
	if !n.permitted() {
		return fences
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for key, lease := range n.state.Leases() {
		if lease.Holder == n.state.ID() && lease.Fence != n.permit.released[key] && include(lease) {
			fences[key] = lease.Fence
		}
	}
	return fences
}

func (n *Node) hasAllLeases() bool {
	keys, held := n.leaseKeys.Load(), n.Held()
	return keys != nil && !slices.ContainsFunc((*keys)(), func(key string) bool { return held[key] == 0 })
}

func (n *Node) permitted() bool {
	return n.life.Err() == nil && (n.state.Alone() || n.permitLeft() > 0)
}

func (n *Node) permitLeft() time.Duration {
	n.mu.Lock()
	defer n.mu.Unlock()
	return time.Until(n.permit.until)
}

// extendPermit is called with mu held.
func (n *Node) extendPermit(until time.Time) {
	p := &n.permit
	if !until.After(p.until) {
		return
	}
	if time.Until(p.until) <= 0 {
		n.heldChanged.Notify()
	}
	if p.expiry != nil {
		p.expiry.Stop()
	}
	p.until, p.expiry = until, time.AfterFunc(time.Until(until), n.heldChanged.Notify)
}

// syncOnce commits a first command, after which those of earlier runs are refused.
func (n *Node) syncOnce() {
	for !n.synced.Load() {
		if n.state.Sync(n.life) == nil {
			n.synced.Store(true)
			n.poke.Notify()
			return
		}
		select {
		case <-time.After(n.timing.pulse()):
		case <-n.removed:
			return
		case <-n.life.Done():
			return
		}
	}
}

// followLeases passes on changes of the table.
func (n *Node) followLeases() {
	for {
		changed := n.state.Changed()
		n.heldChanged.Notify()
		if n.state.Removed(n.state.ID()) {
			n.noteRemoval()
		}
		select {
		case <-changed:
		case <-n.life.Done():
			return
		}
	}
}

// repeatReleases ends the leases whose Release has failed, and forgets those that have ended.
func (n *Node) repeatReleases() {
	for {
		released := n.released.Wait()
		n.mu.Lock()
		maps.DeleteFunc(n.permit.released, func(key string, fence uint64) bool { return n.state.Lease(key).Fence != fence })
		pending := maps.Clone(n.permit.released)
		n.mu.Unlock()
		var retry <-chan time.Time
		if len(pending) > 0 {
			released, retry = nil, time.After(n.timing.timeout())
		}
		select {
		case <-released:
		case <-retry:
		case <-n.life.Done():
			return
		}
		for key, fence := range pending {
			if n.state.Lease(key).Fence == fence && n.state.EndLease(n.life, key, fence) != nil {
				break
			}
		}
	}
}
