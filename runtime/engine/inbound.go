package engine

import (
	"slices"
	"sync/atomic"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/flowfile"
)

// The lanes of an owner. Data directories store these numbers.
const (
	laneArrived flowfile.Lane = iota
	laneDead
	laneDamaged // pages that could not be read
	laneOldest
	laneNewest
	lanePriority
	laneDelayed  // see penalty.go
	laneOutbound // see backing.go
	laneCopies
	laneBinned // see bins.go
	laneReturned
)

var sortedLanes = map[graph.Order]flowfile.Lane{
	graph.OldestFirst: laneOldest, graph.NewestFirst: laneNewest, graph.ByPriority: lanePriority,
}

// inbound is everything that waits at one processor.
//
// Producers always add to arrived, in whole pages. Under any other order than first in,
// first out, the consumer moves those to a sorted lane before it takes its next batch.
type inbound struct {
	arrived, delayed, dead, damaged *flowfile.Queue
	// binned is what a Holder keeps, outside the queue's limits, and returned what an earlier definition kept.
	binned, returned *flowfile.Queue
	// waiting lists returned, the sorted lanes and then arrived, which is the order in which their pages came.
	waiting []*flowfile.Queue
	// held is waiting and delayed.
	held []*flowfile.Queue
	// outbound is on its way to the processor's backend.
	outbound *flowfile.Queue
	// outlets hold what is on its way to the same processor on other nodes.
	outlets atomic.Pointer[[]*outlet]
}

func (in *inbound) allOutlets() []*outlet {
	if outlets := in.outlets.Load(); outlets != nil {
		return *outlets
	}
	return nil
}

func (in *inbound) addOutlet(o *outlet) {
	in.outlets.Store(new(append(slices.Clone(in.allOutlets()), o)))
}

func newInbound(store *repos.Store, owner flowfile.Owner) *inbound {
	lane := func(l flowfile.Lane) *flowfile.Queue { return store.Queue(flowfile.QueueID{Owner: owner, Lane: l}) }
	held := []*flowfile.Queue{lane(laneDelayed), lane(laneReturned), lane(laneOldest), lane(laneNewest), lane(lanePriority), lane(laneArrived)}
	return &inbound{
		arrived: lane(laneArrived), delayed: lane(laneDelayed), dead: lane(laneDead), damaged: lane(laneDamaged),
		binned: lane(laneBinned), returned: lane(laneReturned), waiting: held[1:], held: held, outbound: lane(laneOutbound),
	}
}

// totals returns what is queued or binned, and how much of that is being worked on.
func (in *inbound) totals() (all, taken flowfile.Totals) {
	all, taken = in.queued()
	binned, inHand := in.binned.Totals()
	return all.Add(binned), taken.Add(inHand)
}

// queued is totals without the bins.
func (in *inbound) queued() (all, taken flowfile.Totals) {
	all, taken = in.staying()
	a, t := in.outbound.Totals()
	all, taken = all.Add(a), taken.Add(t)
	for _, o := range in.allOutlets() {
		a, t := o.queued.Totals()
		all, taken = all.Add(a), taken.Add(t)
	}
	return all, taken
}

func (in *inbound) deadLetters() flowfile.Totals {
	dead, _ := in.dead.Totals()
	for _, o := range in.allOutlets() {
		leaving, _ := o.dead.Totals()
		dead = dead.Add(leaving)
	}
	return dead
}

// staying is queued without the outlets.
func (in *inbound) staying() (all, taken flowfile.Totals) {
	for _, q := range in.held {
		a, t := q.Totals()
		all, taken = all.Add(a), taken.Add(t)
	}
	return all, taken
}

// ready returns what could be taken now.
func (in *inbound) ready() (free flowfile.Totals) {
	for _, q := range in.waiting {
		all, taken := q.Totals()
		free = free.Add(flowfile.Totals{Pages: all.Pages - taken.Pages, Count: all.Count - taken.Count, Size: all.Size - taken.Size})
	}
	return free
}

// watched lists the lanes whose changes somebody may be waiting for.
func (in *inbound) watched() []*flowfile.Queue {
	return append([]*flowfile.Queue{in.dead, in.outbound}, in.held...)
}

// limit is a queue that can hold producers back.
type limit struct {
	address graph.Address
	inbound *inbound
	queue   graph.Queue
	dead    bool
}

func (l *limit) queues() []*flowfile.Queue {
	if l.dead {
		return []*flowfile.Queue{l.inbound.dead}
	}
	if l.queue.Backend != "" {
		return []*flowfile.Queue{l.inbound.outbound}
	}
	return append(slices.Clip(l.inbound.held), l.inbound.outbound)
}

func (l *limit) reached() bool {
	q := &l.queue
	if l.dead {
		held, _ := l.inbound.dead.Totals()
		return q.DeadLetterSize > 0 && held.Size >= q.DeadLetterSize
	}
	held, _ := l.inbound.queued()
	if q.Backend != "" {
		held, _ = l.inbound.outbound.Totals()
	}
	return fills(held, q, 1)
}

// fills reports whether FlowFiles take up one of so many equal shares of a queue.
func fills(held flowfile.Totals, q *graph.Queue, shares int64) bool {
	return q.MaxCount > 0 && held.Count*shares >= q.MaxCount || q.MaxSize > 0 && held.Size*shares >= q.MaxSize
}

func (l *limit) String() string {
	if l.dead {
		return "the dead letters of " + string(l.address)
	}
	return "the queue of " + string(l.address)
}

// gate is what a chain must be clear of before it starts a transaction.
type gate struct {
	limits []limit
	// disk is set for a source, which is the first to stop as the disk fills.
	disk *repos.Store
}

// closedBy names what has no room, or returns "".
func (g *gate) closedBy() string {
	if g.disk != nil && g.disk.IntakePaused() {
		return "the disk of the data directory"
	}
	for i := range g.limits {
		if l := &g.limits[i]; l.reached() {
			return l.String()
		}
	}
	return ""
}
