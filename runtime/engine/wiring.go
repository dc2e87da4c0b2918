package engine

import (
	"slices"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/runtime/component"
)

// wire connects the stages, cuts them into chains, and gives each chain its gate.
func (e *Engine) wire() {
	byAddress := map[graph.Address]*stage{}
	for _, s := range e.stages {
		byAddress[s.Address] = s
	}
	for _, s := range e.stages {
		for _, from := range s.From {
			p := byAddress[from.Processor].port(from.Relationship)
			p.targets = append(p.targets, s)
		}
		s.fused = !e.options.NoFusion && s.canFuse()
	}
	cycles := findCycles(e.stages)
	for _, s := range e.stages {
		for _, target := range s.failure.targets {
			if cycles[target] == cycles[s] {
				s.failure.looping, target.fused = append(s.failure.looping, target), false
				target.patience = max(target.patience, s.loopPatience())
			}
		}
		s.cycle = cycles[s]
	}
	for _, s := range e.stages {
		if !s.fused {
			s.join(s)
		}
	}
	for _, s := range e.stages {
		if s.head == nil { // a ring of stages that nothing enters
			s.fused = false
			s.join(s)
		}
	}
	for _, s := range e.stages {
		if !s.fused {
			s.gate = s.findGate()
			s.runner = newRunner(e, s)
		}
	}
	e.watchQueues()
}

// canFuse reports whether nothing asks for the stage's queue. What already waits there
// does, as newer data must not overtake it.
func (s *stage) canFuse() bool {
	waiting, _ := s.inbound.totals()
	queue := s.Queue
	queue.DeadLetterSize = graph.DefaultQueue.DeadLetterSize
	return s.spec.Role == schema.Transform && len(s.From) == 1 && s.Enabled && waiting.Pages == 0 &&
		s.Schedule == graph.Schedule{} && s.Concurrency == 0 && queue == graph.DefaultQueue
}

// join adds the stage, and those fused to it, to a head's chain.
func (s *stage) join(head *stage) {
	s.head, s.slot = head, len(head.chain)
	head.chain = append(head.chain, s)
	_, givesStream := s.instance.(component.RecordStep)
	for _, p := range s.ports {
		for _, next := range p.targets {
			if next.fused {
				step, takesStream := next.instance.(component.RecordStep)
				// The size of a stream is not known until its end.
				next.streamed = givesStream && takesStream && p != s.failure &&
					!slices.ContainsFunc(step.Expressions(), (*expression.Expr).ReadsSize)
				next.join(head)
			}
		}
	}
}

// findGate lists the queues that hold a head's chain back. Inside a cycle none does, or
// a retry loop could deadlock; instead, all its queues hold back whatever enters it.
func (s *stage) findGate() (g gate) {
	if s.spec.Role == schema.Source {
		g.disk = s.engine.store
	}
	seen := map[*cycle]bool{s.cycle: true}
	for _, member := range s.chain {
		if member.keepsDeadLetters() {
			g.limits = append(g.limits, limit{member, true})
		}
		for _, next := range member.successors() {
			if c := next.cycle; !seen[c] {
				seen[c] = true
				for _, inside := range c.members {
					if !inside.fused {
						g.limits = append(g.limits, limit{inside, false})
					}
				}
			}
		}
	}
	return g
}

func (s *stage) isInCycle() bool {
	return len(s.cycle.members) > 1 || slices.Contains(s.successors(), s)
}

func (s *stage) successors() (all []*stage) {
	for _, p := range s.ports {
		all = append(all, p.targets...)
	}
	return all
}

// watchQueues makes a change to a queue wake its consumer, and the producers that wait for room.
func (e *Engine) watchQueues() {
	e.store.WatchSpace(func() {
		if e.store.IntakePaused() {
			e.options.Log.Warn().Msg("the disk of the data directory is nearly full; sources pause until there is room")
		}
		for _, s := range e.stages {
			if s.gate.disk != nil {
				s.runner.wake()
			}
		}
	})
	producers := map[*flowfile.Queue][]*runner{}
	for _, s := range e.stages {
		for _, l := range s.gate.limits {
			for _, q := range l.queues() {
				producers[q] = append(producers[q], s.runner)
			}
		}
	}
	for _, s := range e.stages {
		for _, q := range append([]*flowfile.Queue{s.inbound.dead}, s.inbound.held...) {
			waiting := producers[q]
			q.Watch(func() {
				if (q == s.inbound.arrived || q == s.inbound.delayed) && s.runner != nil {
					s.runner.wake()
				}
				for _, r := range waiting {
					if r.wantsRoom.Load() {
						r.wake()
					}
				}
			})
		}
	}
}

// cycle is stages that can all reach each other. A stage on no cycle has one to itself.
type cycle struct{ members []*stage }

// findCycles is Tarjan's algorithm for strongly connected components.
func findCycles(stages []*stage) map[*stage]*cycle {
	cycles := map[*stage]*cycle{}
	order := map[*stage]int{}
	var path []*stage
	var visit func(*stage) int
	visit = func(s *stage) int {
		order[s] = len(order) + 1
		earliest, start := order[s], len(path)
		path = append(path, s)
		for _, next := range s.successors() {
			if order[next] == 0 {
				earliest = min(earliest, visit(next))
			} else if cycles[next] == nil {
				earliest = min(earliest, order[next])
			}
		}
		if earliest == order[s] {
			c := &cycle{slices.Clone(path[start:])}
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
