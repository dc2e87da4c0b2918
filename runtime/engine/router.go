package engine

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/runtime/component"
)

// router says which nodes take a processor's FlowFiles. If there is none, they stay here.
type router struct {
	nodes []string
	// key chooses among the nodes. Without one they take turns.
	key    *expression.Expr
	limits graph.Queue
}

func (l *layout) withRouters() *layout {
	l.routers = map[*resident]*router{}
	if l.Placement != nil && l.Placement.Draining {
		l.keptTogether = l.leadingToHolders()
	}
	for _, s := range l.stages {
		if !s.routed {
			continue
		}
		r := &router{limits: s.Queue}
		r.key, _ = schema.BalanceKey(s.Processor) // the plan has checked it
		for _, n := range l.Placement.Nodes {
			// A key's FlowFiles wait for their node, as another would part them from the earlier ones.
			if holder := l.Placement.Holders[s.id]; !n.Draining && (n.Healthy || r.key != nil) && (!s.RunsOnOne() || n.Name == holder) {
				r.nodes = append(r.nodes, n.Name)
			}
		}
		l.routers[s.resident] = r
	}
	return l
}

// leadingToHolders returns the Holders, and all processors before them. A drain gives what those
// have to one node, or a set of fragments would be parted from the rest of it that is still on the way.
func (l *layout) leadingToHolders() map[*resident]bool {
	producers, found := map[*resident][]*resident{}, map[*resident]bool{}
	for _, s := range l.stages {
		for _, readers := range s.readers {
			for _, reader := range readers {
				producers[reader] = append(producers[reader], s.resident)
			}
		}
	}
	var add func(*resident)
	add = func(res *resident) {
		if !found[res] {
			found[res] = true
			for _, producer := range producers[res] {
				add(producer)
			}
		}
	}
	for _, s := range l.stages {
		if s.holds() {
			add(s.resident)
		}
	}
	return found
}

// routerOf also serves a queue that is not balanced, and dead letters. Those leave only a draining node.
func (l *layout) routerOf(res *resident, dead bool) *router {
	if r := l.routers[res]; r != nil && !dead {
		return r
	}
	r := &router{}
	if l.Placement != nil && l.Placement.Draining {
		for _, n := range l.Placement.Nodes {
			if n.Healthy && !n.Draining {
				r.nodes = append(r.nodes, n.Name)
			}
		}
	}
	if l.keptTogether[res] {
		r.nodes = r.nodes[:min(1, len(r.nodes))]
	}
	return r
}

// route is a router's choice for one transaction.
type route struct {
	resident *resident
	key      *expression.Expr
	queues   []*flowfile.Queue
	// seeds has a number for each of the queues, which all nodes agree on.
	seeds []uint64
}

func (e *Engine) newRoute(res *resident, dead bool) (*route, error) {
	l := e.layout.Load()
	r := l.routerOf(res, dead)
	chosen, here := &route{resident: res, key: r.key}, res.inbound.arrived
	if dead {
		here = res.inbound.dead
	}
	var uncongested []*flowfile.Queue
	for _, node := range r.nodes {
		q, full := here, false
		held, _ := res.inbound.staying()
		if node != l.Placement.Self {
			o, err := e.outlet(res, node)
			if err != nil {
				return nil, err
			}
			q, full = o.lane(dead), o.leadsToFullDisk()
			held, _ = q.Totals()
		}
		chosen.queues, chosen.seeds = append(chosen.queues, q), append(chosen.seeds, xxhash.Sum64String(node))
		if !full && !fills(held, &r.limits, int64(len(r.nodes))) {
			uncongested = append(uncongested, q)
		}
	}
	if r.key == nil && len(uncongested) > 0 { // so that one slow node does not hold up all
		chosen.queues = uncongested
	}
	if len(chosen.queues) == 0 {
		chosen.queues = []*flowfile.Queue{here}
	}
	return chosen, nil
}

// pick uses rendezvous hashing for a key, so that a node which comes or goes moves few keys.
// FlowFiles for which the key is nil or fails all go to one node.
func (r *route) pick(fr *frame, f *component.FlowFile) *flowfile.Queue {
	switch {
	case len(r.queues) == 1:
		return r.queues[0]
	case r.key == nil:
		return r.queues[r.resident.turns.Add(1)%uint64(len(r.queues))]
	}
	var text string
	if key, err := r.key.Eval(fr.Env(f, nil)); err == nil {
		text, _ = value.Text(key)
	}
	hash, best, highest := xxhash.Sum64String(text), 0, uint64(0)
	for i, seed := range r.seeds {
		if score := mix(hash ^ seed); score >= highest {
			best, highest = i, score
		}
	}
	return r.queues[best]
}

// mix is the finaliser of SplitMix64. Nodes of different versions must agree on it.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (r *route) leadsTo(q *flowfile.Queue) bool { return slices.Contains(r.queues, q) }

// route queues f for a processor on this node or another.
func (fr *frame) route(reader *resident, f *component.FlowFile) {
	t := fr.t
	r := t.routes[reader]
	if r == nil {
		var err error
		if r, err = t.engine.newRoute(reader, false); !t.check(err) {
			return
		}
		t.routes[reader] = r
	}
	t.enqueue(pageTarget{queue: r.pick(fr, f)}, f)
}

// redeal moves the pages of a queue that spare does not name to where they belong now,
// unless that may be the same queue.
func (h handler) redeal(q *flowfile.Queue, dead bool, spare func(*flowfile.Page) bool) error {
	if all, taken := q.Totals(); all.Pages == taken.Pages {
		return nil
	}
	r, err := h.engine.newRoute(h.stage.resident, dead)
	if err != nil || r.leadsTo(q) || q.ID.Owner == h.stage.owner && r.leadsTo(h.stage.inbound.arrived) {
		return err
	}
	return h.eachBatch(q, spare, func(t *txn, page *flowfile.Page) {
		if files := t.readPage(page); files != nil {
			t.tx.Remove(page)
			for _, f := range files {
				if !t.leaveToBackend(f) {
					t.enqueue(pageTarget{queue: r.pick(&t.frames[0], f)}, f)
				}
			}
		}
	})
}
