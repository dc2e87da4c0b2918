package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

// A chain that is replaced gets haltGrace to finish its transactions. Then they are
// aborted, which gives their FlowFiles back. One that hangs even so is left behind after
// haltPatience, and only the chains that take over from it wait for it.
const (
	haltGrace    = 2 * time.Second
	haltPatience = 5 * time.Second
)

func (c *Change) commit() error {
	e := c.engine
	c.takePorts()
	before := e.layout.Load()
	leaving := without(before.parts, c.parts)
	shutDoors(leaving) // first, as their chains must commit the calls that they have begun
	next := c.haltWhatDiffers(before)

	var starting []*stage
	for _, head := range next.heads() {
		if head.runner == nil {
			head.runner = newRunner(e, head)
			starting = append(starting, head)
		}
	}
	for _, b := range c.blueprints {
		b.logAddress.Store(new(b.Address))
	}
	for _, b := range c.fresh {
		b.noteStart()
	}
	startBackings := c.switchBackings(next, before)
	next.watchQueues(before)
	e.layout.Store(next)
	startBackings()
	e.wakeTransfers()
	for _, s := range next.stages {
		if s.needsConsumer() { // something came between the wiring and the watching
			s.arrived()
		}
	}
	next.wakeHeldBack() // a limit may have risen
	for _, head := range starting {
		head.runner.start(e.hangingIn(head.chain))
	}

	// The switch is made, so a component that closes badly is no failure of the change.
	if hanging := slices.Clone(e.hanging); len(hanging) > 0 {
		e.running.Go(func() {
			awaitAll(context.Background(), hanging)
			e.logTrouble(closeParts(leaving))
		})
	} else {
		e.logTrouble(closeParts(leaving))
	}
	return c.settleRetired()
}

// haltWhatDiffers returns the next layout, with the running chains that it can keep.
//
// Whether a stage can be fused depends on its queue, which is certain only once its
// producer has halted. So it wires again after each round of halting.
func (c *Change) haltWhatDiffers(before *layout) *layout {
	c.keepUntouchedQueues(before)
	for e := c.engine; ; {
		e.hanging = slices.DeleteFunc(e.hanging, (*runner).hasEnded)
		for _, r := range e.hanging { // it may yet commit
			for _, s := range r.stage.chain {
				c.keepQueuesOfReaders(s.blueprint)
			}
		}
		stages := e.wire(c.blueprints, c.keepsQueue)
		next := newLayout(c.target, stages, c.parts)
		for _, head := range next.heads() {
			c.keepsQueue[head.resident] = true
		}
		var differing []*runner
		for _, head := range before.heads() {
			if !head.runner.isHalted() && next.twinOf(head) == nil {
				differing = append(differing, head.runner)
			}
		}
		if len(differing) == 0 {
			return adoptChains(next, before).withRouters()
		}
		e.halt(differing)
	}
}

// keepUntouchedQueues leaves a stage unfused, although its backlog has gone, until it or
// its producer changes. Otherwise any change could halt chains that it does not concern.
func (c *Change) keepUntouchedQueues(before *layout) {
	untouched := map[*resident]bool{}
	for _, b := range c.blueprints {
		old := before.of[b.resident]
		untouched[b.resident] = old != nil && old.isDefinedLike(b) && slices.Equal(old.From, b.From)
	}
	for _, b := range c.blueprints {
		for _, readers := range b.readers {
			for _, r := range readers {
				if untouched[b.resident] && untouched[r] && !before.of[r].fused {
					c.keepsQueue[r] = true
				}
			}
		}
	}
}

func (c *Change) keepQueuesOfReaders(b *blueprint) {
	for _, readers := range b.readers {
		for _, r := range readers {
			c.keepsQueue[r] = true
		}
	}
}

// adoptChains puts the chains that still run in the place of their twins.
func adoptChains(next, before *layout) *layout {
	stages := slices.Clone(next.stages)
	twins := map[*stage]*stage{}
	for _, head := range next.heads() {
		if twin := before.twinOf(head); twin != nil && !twin.runner.isHalted() {
			twin.runner.gate.Store(head.firstGate)
			twins[head] = twin
		}
	}
	for i, s := range stages {
		if twin := twins[s.head]; twin != nil {
			stages[i] = twin.chain[s.slot]
		}
	}
	return newLayout(next.Target, stages, next.parts)
}

// halt stops chains. Listeners go last, as their callers wait meanwhile, and their
// transactions are never aborted, as that would refuse a call.
func (e *Engine) halt(runners []*runner) {
	listens := func(r *runner) bool { return r.stage.door != nil }
	others := slices.DeleteFunc(slices.Clone(runners), listens)
	for _, r := range others {
		r.halt()
	}
	if !awaitFor(haltGrace, others) {
		for _, r := range others {
			r.patience.end()
		}
		awaitFor(haltPatience, others)
	}
	listeners := slices.DeleteFunc(slices.Clone(runners), func(r *runner) bool { return !listens(r) })
	for _, r := range listeners {
		r.halt()
	}
	awaitFor(haltPatience, listeners)
	e.hanging = append(e.hanging, slices.DeleteFunc(runners, (*runner).hasEnded)...)
}

func awaitFor(limit time.Duration, runners []*runner) bool {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return awaitAll(ctx, runners)
}

func awaitAll(ctx context.Context, runners []*runner) bool {
	for _, r := range runners {
		select {
		case <-r.ended:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// hangingIn lists the hanging runners that work for a processor of the chain.
func (e *Engine) hangingIn(chain []*stage) []*runner {
	return slices.DeleteFunc(slices.Clone(e.hanging), func(r *runner) bool {
		return r.hasEnded() || !slices.ContainsFunc(r.stage.chain, func(old *stage) bool {
			return slices.ContainsFunc(chain, func(s *stage) bool { return s.id == old.id })
		})
	})
}

func shutDoors(parts []*part) {
	var shutting sync.WaitGroup
	for _, p := range parts {
		if p.door != nil {
			shutting.Go(p.door.shut)
		}
	}
	shutting.Wait()
}

// noteStart replaces the trouble of a processor's last component with its new one's.
func (b *blueprint) noteStart() {
	problem := ""
	if b.failure != nil {
		problem = "cannot start: " + b.failure.Reason
		if b.failure.Address != b.Address {
			problem = "cannot start: " + b.failure.Error()
		}
	}
	if b.meter.setProblem(problem) != problem && problem != "" {
		b.log.Error().Msg(problem)
	}
}

var errPredecessor = errors.New("it waits for its earlier definition, which hangs in a call")

// start runs the chain, once the runners that it takes over from have ended.
func (r *runner) start(after []*runner) {
	e, s := r.engine, r.stage
	if s.door != nil {
		s.door.open(r)
	}
	e.activity.begin()
	e.running.Go(func() {
		defer r.end()
		if len(after) > 0 {
			s.report(errPredecessor)
			awaitAll(context.Background(), after)
			s.report(nil)
		}
		if stop, ready := r.startMirror(); ready {
			defer stop()
			r.work()
		}
		r.rest(r.working)
	})
}

func (r *runner) work() {
	switch s := r.stage; {
	case r.engine.options.Still:
	case s.spec.Role != schema.Source:
		newConsumer(r).run(r.working)
	case !s.runs():
	case s.door != nil:
		r.commitOffers(s.door)
	case s.spec.Listens:
		s.log.Info().Msg("a single run does not listen")
	default:
		r.runPoller(r.intake, s.instance.(component.Poller))
	}
}
