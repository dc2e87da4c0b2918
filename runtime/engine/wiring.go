package engine

import (
	"slices"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

// wiring cuts blueprints into chains. No chain that it makes points into another, so that
// one can be replaced while the rest run.
type wiring struct {
	stages []*stage
	of     map[*resident]*stage
	inputs map[*resident]int
	cycles map[*stage]*cycle
}

// wire gives a queue to those that keepsQueue names, and to those that cannot do without.
func (e *Engine) wire(blueprints []*blueprint, keepsQueue map[*resident]bool) []*stage {
	w := wiring{of: map[*resident]*stage{}, inputs: map[*resident]int{}}
	for _, b := range blueprints {
		s := newStage(e, b)
		w.stages, w.of[b.resident] = append(w.stages, s), s
		for _, readers := range b.readers {
			for _, reader := range readers {
				w.inputs[reader]++
			}
		}
	}
	for _, s := range w.stages {
		s.fused = !e.options.NoFusion && !keepsQueue[s.resident] && w.inputs[s.resident] == 1 && s.canFuse()
	}
	w.markCycles()
	for _, ring := range []bool{false, true} { // a ring of fused stages that nothing enters needs a head too
		for _, s := range w.stages {
			if s.head == nil && (ring || !s.fused) {
				s.fused = false
				w.join(s, s)
			}
		}
	}
	for _, s := range w.stages {
		if !s.fused {
			s.firstGate = w.findGate(s)
		}
	}
	return w.stages
}

// canFuse reports whether nothing asks for the stage's queue. What already waits there
// does, as newer data must not overtake it.
func (s *stage) canFuse() bool {
	waiting, _ := s.inbound.totals()
	queue := s.Queue
	queue.DeadLetterSize = graph.DefaultQueue.DeadLetterSize
	return s.spec.Role == schema.Transform && !s.callsOut() && !s.holds() && s.runs() && s.fate == "" && !s.routed && waiting.Pages == 0 &&
		s.Schedule == graph.Schedule{} && s.Concurrency == 0 && queue == graph.DefaultQueue
}

// successors leaves out the readers that are parked, which have no stage.
func (w *wiring) successors(s *stage, ports ...*port) (all []*stage) {
	for _, p := range ports {
		for _, reader := range s.readers[p.Name] {
			if next := w.of[reader]; next != nil {
				all = append(all, next)
			}
		}
	}
	return all
}

func (w *wiring) markCycles() {
	w.cycles = findCycles(w.stages, func(s *stage) []*stage { return w.successors(s, s.ports...) })
	for _, s := range w.stages {
		members := w.cycles[s].members
		s.inCycle = len(members) > 1 || slices.Contains(w.successors(s, s.ports...), s)
		for _, next := range w.successors(s, s.failed) {
			if w.cycles[next] == w.cycles[s] {
				s.loop, next.fused = w.cycles[s].addresses(), false
				next.patience = max(next.patience, s.loopPatience())
			}
		}
	}
}

// join adds a stage, and those fused to it, to a head's chain.
func (w *wiring) join(s, head *stage) {
	s.head, s.slot = head, len(head.chain)
	head.chain = append(head.chain, s)
	_, givesStream := s.instance.(component.RecordStep)
	for _, p := range s.ports {
		for _, reader := range s.readers[p.Name] {
			next := w.of[reader]
			l := link{inbound: reader.inbound, looping: p == s.failed && w.cycles[next] == w.cycles[s]}
			l.backed = next != nil && next.Queue.Backend != ""
			if next != nil && next.routed {
				l.routed = reader
			}
			if next != nil && next.fused {
				step, takesStream := next.instance.(component.RecordStep)
				// The size of a stream is not known until its end.
				next.streamed = givesStream && takesStream && p != s.failed &&
					!slices.ContainsFunc(step.Expressions(), (*expression.Expr).ReadsSize)
				w.join(next, head)
				l.fused, l.streamed, l.slot = true, next.streamed, next.slot
			}
			p.targets = append(p.targets, l)
		}
	}
}

// findGate lists the queues that hold a head's chain back. Inside a cycle none does, or
// a retry loop could deadlock; instead, all its queues hold back whatever enters it.
func (w *wiring) findGate(head *stage) *gate {
	g := &gate{}
	if head.spec.Role == schema.Source {
		g.disk = head.engine.store
	}
	seen := map[*cycle]bool{w.cycles[head]: true}
	for _, member := range head.chain {
		if member.keepsDeadLetters() {
			g.limits = append(g.limits, limit{member.Address, member.inbound, member.Queue, true})
		}
		for _, next := range w.successors(member, member.ports...) {
			if c := w.cycles[next]; !seen[c] {
				seen[c] = true
				for _, inside := range c.members {
					if !inside.fused {
						g.limits = append(g.limits, limit{inside.Address, inside.inbound, inside.Queue, false})
					}
				}
			}
		}
	}
	return g
}

// cycle is stages that can all reach each other. A stage on no cycle has one to itself.
type cycle struct {
	members []*stage
	sorted  []graph.Address
}

func (c *cycle) addresses() []graph.Address {
	if c.sorted == nil {
		for _, member := range c.members {
			c.sorted = append(c.sorted, member.Address)
		}
		slices.Sort(c.sorted)
	}
	return c.sorted
}

// findCycles is Tarjan's algorithm for strongly connected components.
func findCycles(stages []*stage, successors func(*stage) []*stage) map[*stage]*cycle {
	cycles := map[*stage]*cycle{}
	order := map[*stage]int{}
	var path []*stage
	var visit func(*stage) int
	visit = func(s *stage) int {
		order[s] = len(order) + 1
		earliest, start := order[s], len(path)
		path = append(path, s)
		for _, next := range successors(s) {
			if order[next] == 0 {
				earliest = min(earliest, visit(next))
			} else if cycles[next] == nil {
				earliest = min(earliest, order[next])
			}
		}
		if earliest == order[s] {
			c := &cycle{members: slices.Clone(path[start:])}
			for _, member := range c.members {
				cycles[member] = c
			}
			path = path[:start]
		}
		return earliest
	}
	for _, s := range stages {
		if order[s] == 0 {
			visit(s)
		}
	}
	return cycles
}
