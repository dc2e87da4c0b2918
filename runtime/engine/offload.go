package engine

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/repos/flowfile"
)

// startTransfers starts what moves FlowFiles to other nodes.
func (e *Engine) startTransfers() {
	if e.options.Transport == nil || e.options.Still {
		return
	}
	e.offloader = e.newErrand(nil)
	e.offloader.runErrand(func() time.Time {
		if err := e.offload(); err != nil && e.working.Err() == nil {
			e.logTrouble(err)
			return time.Now().Add(upkeepPeriod)
		}
		return time.Time{}
	})
	for _, res := range e.residents {
		for _, o := range res.inbound.allOutlets() {
			e.startShipper(res, o)
		}
	}
}

// newErrand returns a runner that belongs to no chain, and lives as long as the engine.
func (e *Engine) newErrand(s *stage) *runner {
	return &runner{
		engine: e, stage: s, wakeUp: make(chan struct{}, 1), ended: make(chan struct{}),
		working: e.working, patience: newPhase(e.patience),
	}
}

// runErrand calls work after each wake-up, and at the time that it returns unless that is zero.
// The first wake-up comes with the first layout.
func (r *runner) runErrand(work func() time.Time) {
	r.engine.activity.begin()
	r.engine.running.Go(func() {
		defer r.end()
		for r.idle(r.working, time.Time{}); r.working.Err() == nil; {
			r.idle(r.working, work())
		}
	})
}

// wakeTransfers follows a change of layout.
func (e *Engine) wakeTransfers() {
	if e.offloader == nil {
		return
	}
	e.offloader.wake()
	at := e.layout.Load().Placement
	for _, res := range e.allResidents() {
		for _, o := range res.inbound.allOutlets() {
			o.shipper.Load().reconsider(at)
		}
	}
}

func (e *Engine) wakeOffloader() {
	if e.offloader != nil {
		e.offloader.wake()
	}
}

// offload gives away the queues of the processors whose work is elsewhere and, on a
// draining node, all else that it holds. What is under an intent has to stay.
func (e *Engine) offload() (err error) {
	for _, res := range e.allResidents() {
		err = errors.Join(err, e.offloadOne(res))
	}
	return err
}

func (e *Engine) offloadOne(res *resident) error {
	res.offloading.Lock()
	defer res.offloading.Unlock()
	l := e.layout.Load()
	if s := l.of[res]; l.Placement == nil || !l.Placement.Draining && (s == nil || !s.elsewhere) {
		return nil
	}
	queued, _ := res.inbound.totals()
	if dead, _ := res.inbound.dead.Totals(); queued.Pages+dead.Pages == 0 {
		return nil
	}
	h := e.newHandler(res, l.Graph.AddressOf(res.id))
	inDoubt, err := h.pagesUnderIntent()
	if err != nil {
		return err
	}
	// The next layout wakes it again, and may want the rest to stay.
	spare := func(page *flowfile.Page) bool { return inDoubt[page.Key] || e.layout.Load() != l }
	for _, q := range append([]*flowfile.Queue{res.inbound.binned}, res.inbound.held...) {
		err = errors.Join(err, h.redeal(q, false, spare))
	}
	if l.of[res] == nil { // which has no publisher, nor a consumer to take this back
		err = errors.Join(err, h.redeal(res.inbound.outbound, false, spare))
	}
	return errors.Join(err, h.redeal(res.inbound.dead, true, spare))
}

// awaitOffload lets a chain that has its work back count its bins only once none is leaving.
func (r *resident) awaitOffload() {
	r.offloading.Lock()
	defer r.offloading.Unlock()
}

// KnowsOfDrain reports whether the engine has switched to a placement in which a node drains.
func (e *Engine) KnowsOfDrain(node string) bool {
	peer, _ := e.layout.Load().Placement.peer(node)
	return peer.Draining
}

// Remainder is what a processor holds on this node.
type Remainder struct {
	Address graph.Address
	Amount
	Problem string
}

// Remainders lists all that is here, for a drain.
func (e *Engine) Remainders() (left []Remainder) {
	l := e.layout.Load()
	for id, held := range e.Holdings() {
		if amount := held.Queued.Plus(held.DeadLetters); amount.Count > 0 {
			left = append(left, Remainder{l.Graph.AddressOf(id), amount, e.whatKeeps(l, e.resident(id))})
		}
	}
	slices.SortFunc(left, func(a, b Remainder) int { return cmp.Compare(a.Address, b.Address) })
	return left
}

// whatKeeps says why a processor's FlowFiles do not leave, if that is known.
func (e *Engine) whatKeeps(l *layout, res *resident) string {
	if damaged, _ := res.inbound.damaged.Totals(); damaged.Pages > 0 {
		return "damaged pages cannot be moved; save them with weir repo check --export"
	}
	s := l.of[res]
	if s == nil || !s.isWanted() {
		if inDoubt, _ := e.newHandler(res, "").pagesUnderIntent(); len(inDoubt) > 0 {
			return "only this node can finish a delivery that it has begun; let the processor run, or purge its queue"
		}
	}
	if s == nil {
		return ""
	}
	return s.status().Problem
}

// Outgoing returns what waits on this node for each of the others.
func (e *Engine) Outgoing() map[string]Amount {
	outgoing := map[string]Amount{}
	for _, res := range e.allResidents() {
		for _, o := range res.inbound.allOutlets() {
			queued, _ := o.queued.Totals()
			dead, _ := o.dead.Totals()
			outgoing[o.node] = outgoing[o.node].Plus(amountOf(queued.Add(dead)))
		}
	}
	return outgoing
}
