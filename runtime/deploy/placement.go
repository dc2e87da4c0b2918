package deploy

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/runtime/cluster"
	"github.com/weir/weir/runtime/control"
	"github.com/weir/weir/runtime/engine"
)

// electionPatience is how long a write waits for there to be a coordinator.
const electionPatience = 4 * time.Second

// self returns this node's name, which is empty under weir run.
func (h *Host) self() string {
	if h.node == nil {
		return ""
	}
	return h.node.Name()
}

func (h *Host) nodeNames() []string {
	if h.isAlone() {
		return []string{h.self()}
	}
	var names []string
	for _, m := range h.node.Members() {
		names = append(names, m.Name)
	}
	return names
}

func (h *Host) isAlone() bool { return h.node == nil || h.member.Alone() }

// usesLeases stays true for what is left of a cluster, whose copies of state may be newer than its own.
func (h *Host) usesLeases() bool {
	return h.node != nil && (!h.member.Alone() || len(h.member.LeasedKeys()) > 0)
}

// coordinator returns the name of the node that makes changes, so that they come one at a time.
func (h *Host) coordinator(ctx context.Context) (string, error) {
	for deadline := time.Now().Add(electionPatience); !h.isAlone(); {
		changed := h.member.LeaderChanged()
		id, _ := h.member.Leader()
		if leader, known := h.member.Node(id); known {
			return leader.Name, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(time.Until(deadline)):
			return "", control.Errorf(control.Unavailable, "the cluster has no quorum, so nothing can be changed; see weir cluster members")
		}
	}
	return h.self(), nil
}

// catchUpWithRaft makes the reads that follow see every change that was made before.
func (h *Host) catchUpWithRaft(ctx context.Context) error {
	if h.isAlone() {
		return nil
	}
	return explain(h.member.Sync(ctx))
}

func leaseKey(project string, id graph.ID) string { return project + "/" + string(id) }

// leaseKeys includes the processors that are stopped, so that their state stays where it is.
func (h *Host) leaseKeys() (keys []string) {
	for _, project := range h.member.Projects() {
		r, err := h.latest(project)
		if err != nil { // this node cannot read it, so it keeps what there is
			for key := range h.member.Leases() {
				if strings.HasPrefix(key, leaseKey(project, "")) {
					keys = append(keys, key)
				}
			}
			continue
		}
		for _, p := range r.graph.Processors {
			if p.RunsOnOne() {
				keys = append(keys, leaseKey(project, p.ID()))
			}
		}
	}
	return keys
}

// holderOf returns the name of the node that has a processor's lease, or "".
func (h *Host) holderOf(project string, id graph.ID) string {
	node, _ := h.member.Node(h.member.Lease(leaseKey(project, id)).Holder)
	return node.Name
}

// holdersIn returns holderOf for each processor that runs under a lease. The graph may be nil.
func (h *Host) holdersIn(g *graph.Graph) map[graph.ID]string {
	holders := map[graph.ID]string{}
	if g != nil && h.usesLeases() {
		for _, p := range g.Processors {
			if p.RunsOnOne() {
				holders[p.ID()] = h.holderOf(g.Project, p.ID())
			}
		}
	}
	return holders
}

// placement leaves out the leases that the coordinator has asked for.
func (h *Host) placement(g *graph.Graph) *engine.Placement {
	if !h.usesLeases() {
		return nil
	}
	at := &engine.Placement{Self: h.self(), Holders: h.holdersIn(g), Leases: map[graph.ID]engine.Lease{}}
	members := h.node.Members()
	for _, m := range members {
		at.Nodes = append(at.Nodes, engine.Peer{Name: m.Name, Healthy: m.Name == at.Self || m.Healthy && !m.Leaving, Draining: m.Draining})
	}
	at.Draining = slices.ContainsFunc(members, func(m cluster.Member) bool { return m.Name == at.Self && m.Draining })
	held, asked := h.node.Held(), h.node.Asked()
	for id := range at.Holders {
		key := leaseKey(g.Project, id)
		if fence, holds := held[key]; holds && asked[key] != fence {
			at.Leases[id] = lease{h.node, key, fence}
		}
	}
	return at
}

// lease is an engine.Lease.
type lease struct {
	node  *cluster.Node
	key   string
	fence uint64
}

func (l lease) Fence() uint64 { return l.fence }
func (l lease) Valid() bool   { return l.node.Holds(l.key, l.fence) }

func (l lease) Read() (map[string][]byte, uint64) { return l.node.State().ReadLeased(l.key) }

func (l lease) Write(ctx context.Context, changes map[string][]byte) error {
	return l.node.State().WriteLeased(ctx, l.key, l.fence, changes, false)
}
