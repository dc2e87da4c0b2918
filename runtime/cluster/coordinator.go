package cluster

import (
	"context"
	"maps"
	"time"

	"github.com/weir/weir/raftstate"
)

// Coordinating says whether this node is the coordinator. For a moment two nodes can think so:
// what must happen on one node only takes a lease.
func (n *Node) Coordinating() bool {
	id, _ := n.state.Leader()
	return id == n.state.ID()
}

func (n *Node) coordinateWhenLeader() {
	for n.life.Err() == nil {
		changed := n.state.LeaderChanged()
		var retry <-chan time.Time
		if n.Coordinating() {
			if term, err := n.state.Lead(n.life); err == nil {
				n.coordinate(term)
				continue
			}
			retry = time.After(n.timing.pulse())
		}
		select {
		case <-changed:
		case <-retry:
		case <-n.life.Done():
		}
	}
}

// coordinator decides for one term.
type coordinator struct {
	*Node
	// office hides the Node's, which is the same while this term lasts.
	*office
	// wanted holds the keys that should have a lease. It and leases are as of the last change.
	wanted map[string]bool
	leases map[string]raftstate.Lease
}

func (n *Node) coordinate(term uint64) {
	c := &coordinator{Node: n, office: &office{
		timing: n.timing, self: n.state.ID(), term: term, since: time.Now(), inherited: n.currentView(),
		electors: n.state.Servers(), reconfigured: n.state.Reconfigured(),
		nodes: n.state.Nodes(), presences: map[string]*presence{},
	}}
	n.setOffice(c.office)
	defer n.setOffice(nil)
	if !n.state.Alone() {
		n.log.Info().Uint64("term", term).Msg("this node is now the coordinator")
	}
	var changed <-chan struct{}
	var keys *func() []string
	for stale := true; ; {
		leaderChanged, review := n.state.LeaderChanged(), n.review.Wait()
		if !n.state.Leads(term) {
			return
		}
		if latest := n.leaseKeys.Load(); stale || latest != keys {
			changed, keys = n.state.Changed(), latest
			c.reread(keys)
		}
		acted, err := c.decide(n.life)
		var next <-chan time.Time
		if err != nil {
			n.log.Debug().Err(err).Msg("the coordinator will try again")
		} else if acted {
			next = time.After(0)
		}
		if next == nil && (err != nil || !n.state.Alone() || c.othersHoldLeases()) {
			next = time.After(n.timing.pulse() / 2)
		}
		select {
		case <-changed:
		case <-next:
		case <-review:
		case <-leaderChanged:
		case <-n.life.Done():
			return
		}
		stale = closed(changed)
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (n *Node) setOffice(o *office) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.office = o
	n.poke.Notify()
}

func (c *coordinator) reread(keys *func() []string) {
	c.leases, c.wanted = c.state.Leases(), map[string]bool{}
	if keys == nil {
		for key := range c.leases {
			c.wanted[key] = true
		}
	} else {
		for _, key := range (*keys)() {
			c.wanted[key] = true
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.nodes = c.state.Nodes()
}

func (c *coordinator) othersHoldLeases() bool {
	for lease := range maps.Values(c.leases) {
		if lease.Holder != c.state.ID() {
			return true
		}
	}
	return false
}

// decide takes at most one step, and says whether it took one.
func (c *coordinator) decide(ctx context.Context) (acted bool, err error) {
	if c.state.Alone() { // and so sends no pulses
		_ = c.sendPulse(ctx) // fails only if the term is over
	}
	c.mu.Lock()
	now := time.Now()
	standings, settled := c.standings(now), c.settled(now)
	c.revoking = map[string]bool{}
	for _, lease := range c.leases {
		if _, known := c.revoking[lease.Holder]; !known {
			c.revoking[lease.Holder] = c.silence(lease.Holder, now) > c.office.timing.lapse()
		}
	}
	var moves map[string]raftstate.Move
	if settled {
		moves = planLeases(c.wanted, c.leases, standings, c.revoking)
	}
	if len(moves) == 0 {
		c.revoking = nil
	}
	moved, hasMoved := c.movedNode()
	c.mu.Unlock()

	switch {
	case len(moves) > 0:
		return true, c.moveLeases(ctx, moves)
	case hasMoved:
		return true, c.state.AnnounceNode(ctx, moved.ID, moved.Contact)
	}
	if step, needed := nextStep(c.state.ID(), standings, c.state.Servers(), settled); needed {
		return true, c.take(ctx, step)
	}
	return false, nil
}

// moveLeases withholds permits from the nodes in revoking until the outcome is certain.
func (c *coordinator) moveLeases(ctx context.Context, moves map[string]raftstate.Move) error {
	err := c.state.MoveLeases(ctx, c.term, moves)
	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() == nil {
		c.revoking = nil
	}
	return err
}

// movedNode returns a node whose pulses differ from the table.
func (c *coordinator) movedNode() (raftstate.Node, bool) {
	for _, node := range c.nodes {
		if p, known := c.presences[node.ID]; known && p.Contact != node.Contact && p.Contact.Name == node.Name {
			node.Contact = p.Contact
			return node, true
		}
	}
	return raftstate.Node{}, false
}

func (c *coordinator) take(ctx context.Context, s step) error {
	event := c.log.Info()
	if node, listed := c.state.Node(s.id); listed {
		event.Str("node", node.Name)
	}
	var err error
	switch s.action {
	case enlist:
		err = c.state.SetRole(ctx, s.id, raftstate.Follower)
	case promote:
		err = c.state.SetRole(ctx, s.id, raftstate.Voter)
	case demote:
		err = c.state.SetRole(ctx, s.id, raftstate.Follower)
	case handOver:
		err = c.state.HandOver(ctx, s.id)
	case remove:
		err = c.state.DeleteNode(ctx, c.term, s.id)
	case forget:
		return c.state.SetRole(ctx, s.id, raftstate.Absent)
	}
	if err == nil {
		event.Msg(string(s.action))
	}
	return err
}
