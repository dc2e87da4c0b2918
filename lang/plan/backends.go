package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
)

// Backlog is what backends keep for one processor.
type Backlog struct {
	// Messages counts those that no node has finished, and Taken those of them that nodes have fetched.
	Messages int64 `json:"messages"`
	Taken    int64 `json:"taken"`
	// Former is about the backends that the processor no longer uses.
	Former Emptiness `json:"former,omitempty"`
}

// Emptiness is what a node knows of some queues. The greater value counts.
type Emptiness byte

// The values of Emptiness. Data directories store these numbers.
const (
	NotAsked Emptiness = iota
	Empty
	NotEmpty // or not reached
)

// Waiting counts the messages that are in no node's own queues.
func (b Backlog) Waiting() int64 { return max(0, b.Messages-b.Taken) }

// Plus joins the views of two nodes, each of which sees all the messages.
func (b Backlog) Plus(o Backlog) Backlog {
	return Backlog{max(b.Messages, o.Messages), b.Taken + o.Taken, max(b.Former, o.Former)}
}

// withBacklog counts what waits in a backend as queued.
func (h Holding) withBacklog() Holding {
	h.Queued.Count += h.Backlog.Waiting()
	return h
}

// followBackends names the backed queues, and keeps those that lose their processor or backend.
func (m *planner) followBackends() {
	queues := slices.Clone(m.old.Former)
	for _, p := range m.old.Processors {
		if p.Queue.Backend != "" {
			queues = append(queues, &graph.FormerQueue{ID: p.ID(), Name: m.old.QueueName(p), Backend: p.Queue.Backend, Services: m.withNeeds(p.Queue.Backend)})
		}
	}
	m.nameQueues(queues)
	for i, q := range queues {
		h, wasFormer := m.byID[q.ID], i < len(m.old.Former)
		switch removal := m.removals[q.Backend]; {
		case h == nil:
		case h.successor != nil && m.keepsQueue(h, q):
		case removal != nil && removal.Fate == graph.Discard:
			m.warnf(h.address, "Its queue in %s is no longer read. Whatever waits there stays there.", q.Backend)
			if release := (Change{Address: q.Backend, Kind: schema.KindService, Type: graph.BackendType, Action: Release}); wasFormer &&
				!slices.ContainsFunc(m.plan.Changes, func(c Change) bool { return c.Address == q.Backend }) {
				m.plan.Changes = append(m.plan.Changes, release)
			}
		case wasFormer && h.holding.Backlog.Former == Empty && len(m.running.Silent) == 0:
		default:
			h.hasFormerQueue, m.next.Former = true, append(m.next.Former, q)
			if !wasFormer && h.successor != nil {
				m.warnf(h.successor.Address, "Its queue in %s is still read, with that service's present settings, until it is empty.", q.Backend)
			}
		}
	}
}

// nameQueues prefers the address to the id, so that a project finds its queues again after its
// data directory has been deleted.
func (m *planner) nameQueues(earlier []*graph.FormerQueue) {
	names, taken := map[graph.ID]graph.QueueName{}, map[string]bool{}
	for _, q := range earlier {
		names[q.ID], taken[q.Name.Name] = q.Name, true
	}
	for _, p := range m.next.Processors {
		p.BackedAs = graph.QueueName{}
		if p.Queue.Backend == "" {
			continue
		}
		name := m.next.QueueName(p)
		for name.Space = cmp.Or(m.running.Space, m.running.Cluster); taken[name.Name]; {
			name.Name += fmt.Sprintf("#%d", m.running.Revision+1)
		}
		p.BackedAs = cmp.Or(names[p.ID()], name)
	}
}

// keepsQueue follows a service that is renamed. Of one that is edited it can only warn, as other
// brokers may be other ways to the same topic.
func (m *planner) keepsQueue(h *holder, q *graph.FormerQueue) bool {
	next := m.describeService(m.next.services[h.successor.Queue.Backend])
	if next.spec == nil {
		return false
	}
	changed := staleState(ownEdits(m.describeService(q.Services[len(q.Services)-1]), next), next.spec)
	if len(changed) > 0 && next.address == q.Backend {
		m.warnf(h.successor.Address, "With a change to %s of %s, its queue may become another topic, and what waits in the old one would stay unread. "+
			"To move a queue, name a new service as its backend.", series(changed), q.Backend)
	}
	return len(changed) == 0 || next.address == q.Backend
}

func (m *planner) checkBackends() {
	moving := graph.MovedFromBackend(m.next.Processors)
	for _, p := range m.next.Processors {
		if origin := moving[p.Address]; origin != "" {
			m.errorf(p.Address, "Its balance or run_on would move the FlowFiles of the backed queue of %s to another node.", origin)
		}
		if s := m.next.services[p.Queue.Backend]; p.Queue.Backend != "" && (s == nil || s.Type != graph.BackendType || m.isSource(p)) {
			m.errorf(p.Address, "Its backend is not valid.")
		}
	}
}
