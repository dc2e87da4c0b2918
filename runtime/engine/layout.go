package engine

import (
	"slices"

	"github.com/weir/weir/repos/flowfile"
)

// layout is a target as it runs. It is never changed; the next one shares the chains and
// the parts that are the same.
type layout struct {
	Target
	// stages come in the order in which data reaches them.
	stages []*stage
	of     map[*resident]*stage
	parts  []*part
	// routers has an entry for each stage that is routed.
	routers map[*resident]*router
	// keptTogether has the processors whose FlowFiles a drain gives to one node.
	keptTogether map[*resident]bool
	// backings do the work of the backed queues.
	backings map[*resident][]*backing
	// producers lists the runners that a queue can hold back.
	producers map[*flowfile.Queue][]*runner
}

func newLayout(target Target, stages []*stage, parts []*part) *layout {
	l := &layout{Target: target, stages: stages, of: map[*resident]*stage{}, parts: parts}
	for _, s := range stages {
		l.of[s.resident] = s
	}
	return l
}

func (l *layout) heads() []*stage {
	return slices.DeleteFunc(slices.Clone(l.stages), func(s *stage) bool { return s.fused })
}

// twinOf returns the head of the layout's chain that does the same as another's, or nil.
func (l *layout) twinOf(head *stage) *stage {
	if twin := l.of[head.resident]; twin != nil && slices.EqualFunc(twin.chain, head.chain, (*stage).worksLike) {
		return twin
	}
	return nil
}

// watchQueues makes a change to a queue wake its consumer, and the producers that wait for room.
func (l *layout) watchQueues(before *layout) {
	for _, s := range before.stages {
		if l.of[s.resident] == nil {
			for _, q := range s.inbound.watched() {
				q.Watch(nil)
			}
		}
	}
	l.producers = map[*flowfile.Queue][]*runner{}
	producers := l.backingRunners()
	for _, head := range l.heads() {
		producers = append(producers, head.runner)
	}
	for _, producer := range producers {
		for _, limit := range producer.gate.Load().limits {
			for _, q := range limit.queues() {
				l.producers[q] = append(l.producers[q], producer)
			}
		}
	}
	for _, s := range l.stages {
		for _, q := range s.inbound.watched() {
			waiting := l.producers[q]
			q.Watch(func() {
				if q == s.inbound.arrived || q == s.inbound.delayed {
					s.arrived()
				}
				if q == s.inbound.outbound {
					l.wakeOutbound(s)
				}
				if s.elsewhere {
					s.engine.wakeOffloader()
				}
				for _, r := range waiting {
					r.wakeIfHeldBack()
				}
			})
		}
	}
}

// arrived wakes a stage's consumer. A fused stage gets one: another node or a retry has queued something.
func (s *stage) arrived() {
	if s.fused {
		go s.engine.keepUp()
	} else {
		s.runner.wake()
	}
}

func (s *stage) needsConsumer() bool {
	waiting, _ := s.inbound.staying()
	return s.fused && waiting.Pages > 0
}

func (l *layout) wakeHeldBack() {
	for _, s := range l.stages {
		if s.runner != nil {
			s.runner.wakeIfHeldBack()
		}
	}
}
