package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/runtime/component"
)

const (
	// After a start or a stall, nothing that was already held expires for this long, or for its patience if that is shorter.
	expiryGrace = time.Minute
	// An alarm that is answered this late shows a stall.
	stallThreshold = time.Second
)

// depot is what a consumer has in order to run a component.Holder. But for the atomic fields,
// it belongs to the transaction while there is one, and otherwise to the consumer.
type depot struct {
	holder     component.Holder
	definition uint64
	// bins is nil until a transaction has loaded it, and after one has failed.
	bins *bins
	// own is the cache that is kept in the processor's state.
	own     *shelf
	watcher watcher

	started     bool
	workingFrom time.Time
	holdsBack   bool

	// alarm is in Unix nanoseconds, or 0. Pacing says that a single run waits for it.
	alarm  atomic.Int64
	pacing atomic.Bool
	// called asks for a transaction, and flushing for one in which no more is expected.
	called, flushing atomic.Bool
	// passed counts the FlowFiles that have left.
	passed atomic.Int64
}

func (b *blueprint) holds() bool {
	_, isHolder := b.instance.(component.Holder)
	return isHolder
}

// newDepot returns nil for a stage that is no Holder.
func newDepot(r *runner) *depot {
	holder, holds := r.stage.instance.(component.Holder)
	if !holds {
		return nil
	}
	d := &depot{holder: holder, definition: r.stage.recipe.hash(), own: newShelf(r.engine, r.stage.owner, stateOwn, r.stage.log)}
	d.watcher.notify = func() {
		d.called.Store(true)
		r.wake()
	}
	r.depot.Store(d)
	return d
}

// advanceHolder starts a transaction if there is a batch, or another reason.
func (c *consumer) advanceHolder(ctx context.Context) (err error) {
	d := c.depot
	if c.inFlight > 0 || !c.mayWork() || ctx.Err() != nil {
		return nil
	}
	alarm := d.alarm.Load()
	takes := c.hasWork() && (d.started && !d.holdsBack || len(c.held) > 0)
	wanted := d.bins == nil || d.called.Load() || alarm != 0 && alarm <= c.engine.clock().UnixNano()
	if !takes && !wanted || !c.hasRoom() {
		return nil
	}
	var b *batch
	if takes {
		if b, err = c.nextBatch(); err != nil || b == nil && !wanted {
			return err
		}
	}
	if b == nil {
		b = &batch{}
	}
	d.called.Store(false)
	c.due -= b.count()
	c.inFlight++
	t := c.begin()
	c.launch(func() { c.results <- c.hold(t, b) })
	return nil
}

// holderAlarm returns when the consumer has to look again, and whether a single run waits for that.
func (c *consumer) holderAlarm() (at time.Time, pacing bool) {
	d := c.depot
	if d == nil || c.inFlight > 0 || d.alarm.Load() == 0 || c.engine.options.SkipWaits {
		return time.Time{}, false
	}
	// An alarm that is due has been looked at. Whatever is in its way wakes the consumer when it has gone.
	if at = time.Unix(0, d.alarm.Load()); !at.After(c.lookedAt) {
		return time.Time{}, false
	}
	return at, d.pacing.Load()
}

func (c *consumer) hold(t *txn, b *batch) outcome {
	s := c.newHolderSession(t, b)
	if t.check(s.load()) && t.check(s.work(s.admitBatch())) {
		s.finish()
	}
	err := t.commit(nil)
	s.end(err == nil)
	if err == nil {
		return outcome{settled: b.count(), worked: true}
	}
	if b.intent == nil {
		b.release()
	}
	return outcome{batch: b, kept: b.count(), setback: err, again: b.intent != nil}
}

// clock is what Holders and caches go by.
func (e *Engine) clock() time.Time {
	if e.options.SkipWaits {
		return time.Unix(0, e.skippedTo.Load())
	}
	return time.Now()
}

// finishHolders ends a single run: each time that nothing can move, it lets one Holder give up what it has.
func (e *Engine) finishHolders(ctx context.Context) {
	for ctx.Err() == nil && !e.options.MoreToCome && (e.skipToAlarm(ctx, true) || e.flushFirstHolder(ctx) || e.skipToAlarm(ctx, false)) {
	}
}

func (l *layout) depots(yield func(*stage, *depot) bool) {
	for _, s := range l.heads() {
		if d := s.runner.depot.Load(); d != nil && !yield(s, d) {
			return
		}
	}
}

// flushFirstHolder goes in the order of the flow, so that a merge has all that those before it held.
func (e *Engine) flushFirstHolder(ctx context.Context) (moved bool) {
	for s, d := range e.layout.Load().depots {
		if binned, _ := s.inbound.binned.Totals(); binned.Pages == 0 {
			continue
		}
		before := d.passed.Load()
		d.flushing.Store(true)
		d.watcher.notify()
		e.activity.awaitQuiet(ctx)
		if d.flushing.Store(false); d.passed.Load() != before {
			return true
		}
	}
	return false
}

// skipToAlarm sets the clock to the next alarm, and returns whether there was one.
func (e *Engine) skipToAlarm(ctx context.Context, onlyWhilePacing bool) bool {
	if !e.options.SkipWaits {
		return false
	}
	l, next, wanted := e.layout.Load(), int64(0), !onlyWhilePacing
	for _, d := range l.depots {
		if alarm := d.alarm.Load(); alarm > e.skippedTo.Load() {
			if wanted = wanted || d.pacing.Load(); next == 0 || alarm < next {
				next = alarm
			}
		}
	}
	if next == 0 || !wanted {
		return false
	}
	e.skippedTo.Store(next)
	for s := range l.depots {
		s.runner.wake()
	}
	e.activity.awaitQuiet(ctx)
	return true
}

// Now and the rest of this file are component.Timer.
func (s *holderSession) Now() time.Time { return s.now }

func (s *holderSession) Starting() bool { return s.starting }

func (s *holderSession) Flushing() bool {
	return s.depot.flushing.Load() || s.stage.fate == graph.Drain && s.stage.inbound.ready().Pages == 0
}

func (s *holderSession) Reached(when time.Time) bool {
	if !when.After(s.now) {
		return true
	}
	s.alarm = earliest(s.alarm, when)
	return false
}

func (s *holderSession) Expired(since time.Time, patience time.Duration) bool {
	deadline, from := since.Add(patience), s.depot.workingFrom
	if since.Before(from) && !s.depot.flushing.Load() {
		if s.t.engine.options.Once && !s.t.engine.options.SkipWaits {
			return false // until the run's end
		}
		if grace := from.Add(min(patience, expiryGrace)); grace.After(deadline) {
			deadline = grace
		}
	}
	return s.Reached(deadline)
}

func (s *holderSession) ResumeAt(when time.Time) { s.alarm, s.pacing = earliest(s.alarm, when), true }
