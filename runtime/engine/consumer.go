package engine

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/runtime/component"
)

// consumer feeds a chain from the queue at its head. Its fields belong to its goroutine.
type consumer struct {
	*runner
	line     line
	results  chan outcome
	inFlight int
	// held is the batches that must come again exactly as they were. Their pages stay taken.
	held      []*batch
	recovered bool
	replaying bool
	attempts  attempts

	// After a setback nothing starts before resume, nor while earlier transactions run.
	resume   time.Time
	setbacks int
	gaveUp   bool
	// narrow limits the next deliveries, to find the FlowFile that a destination chokes on.
	narrow int

	// Under a schedule, due is how many FlowFiles the last tick let through.
	ticker *ticker
	due    int64

	nextSweep, nextDue time.Time
	warnedOfGrowth     bool

	// depot is set for a Holder, and lookedAt is then when the consumer last began to look for work.
	depot    *depot
	lookedAt time.Time
}

// outcome is what became of a batch.
type outcome struct {
	batch *batch
	// settled and kept count the FlowFiles that have left the queue, and those that have not.
	settled, kept int64
	// worked marks a success that may have settled nothing.
	worked bool
	// setback is why the consumer should pause.
	setback error
	// tries counts the failed attempts at a FlowFile that is being retried.
	tries int
	// again asks for the very same batch; narrow for one with at most so many FlowFiles.
	again  bool
	narrow int
}

// width is how many of the stage's transactions may run at once.
func (s *stage) width() int {
	switch {
	case s.Concurrency > 0:
		return s.Concurrency
	case s.spec.Role == schema.Destination || s.callsOut():
		return 1
	}
	return runtime.GOMAXPROCS(0) + 1 // one more than the cores, as one is waiting for its fsync
}

func newConsumer(r *runner) *consumer {
	c := &consumer{runner: r, results: make(chan outcome, r.stage.width()), depot: newDepot(r)}
	if r.stage.Schedule != (graph.Schedule{}) && !r.engine.options.Once && !r.stage.elsewhere {
		c.ticker = newTicker(r)
	}
	return c
}

func (c *consumer) run(ctx context.Context) {
	for ctx.Err() == nil {
		for range len(c.results) {
			c.absorb(<-c.results)
		}
		if err := c.advance(ctx); err != nil {
			c.setBack(err, 0)
		}
		c.wait(ctx)
	}
	for c.inFlight > 0 {
		c.absorb(<-c.results)
	}
	for _, b := range c.held {
		b.release()
	}
	if c.depot != nil {
		c.depot.watcher.forget()
	}
	if c.ticker != nil {
		c.ticker.leave(c.due > 0)
	}
}

func (c *consumer) wait(ctx context.Context) {
	retry := c.nextDue
	if !c.resume.IsZero() && c.inFlight == 0 {
		retry = earliest(retry, c.resume)
	}
	until := c.nextSweep
	if c.ticker != nil {
		until = earliest(until, c.ticker.wakeAt())
	}
	if alarm, pacing := c.holderAlarm(); pacing {
		retry = earliest(retry, alarm)
	} else {
		until = earliest(until, alarm)
	}
	if retry.IsZero() || c.gaveUp {
		c.idle(ctx, until)
	} else {
		c.pause(ctx, earliest(until, retry))
	}
}

// earliest returns the earlier time, where zero is never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// advance starts all the work that can start now.
func (c *consumer) advance(ctx context.Context) error {
	if c.depot != nil {
		c.lookedAt = time.Now()
	}
	if !c.recovered {
		if !c.stage.elsewhere {
			c.stage.awaitOffload()
		}
		if err := c.returnBinned(); err != nil {
			return err
		}
		if err := c.recover(); err != nil {
			return err
		}
	}
	if err := errors.Join(c.reclaim(), c.promote(), c.sweep()); err != nil {
		return err
	}
	c.watchGrowth()
	if c.ticker != nil && c.ticker.fire(ctx) {
		c.due = c.stage.inbound.ready().Count
		if err := c.ticker.save(); err != nil {
			return err
		}
	}
	if !c.resume.IsZero() {
		if c.gaveUp || c.inFlight > 0 || time.Now().Before(c.resume) {
			return nil
		}
		c.resume = time.Time{}
	}
	if c.depot != nil {
		return c.advanceHolder(ctx)
	}
	for c.mayWork() && c.hasFreeTask() && c.hasWork() && c.hasRoom() && ctx.Err() == nil {
		b, err := c.nextBatch()
		if b == nil {
			return err
		}
		c.start(b)
	}
	return nil
}

// runaway is how far over its limit a queue in a cycle may be before the user hears of it.
const runaway = 1_000_000

func (c *consumer) watchGrowth() {
	if limit := c.stage.Queue.MaxCount; !c.warnedOfGrowth && limit > 0 {
		if held, _ := c.stage.inbound.queued(); held.Count > limit+runaway && c.stage.inCycle {
			c.warnedOfGrowth = true
			c.stage.log.Warn().Msg("the queue is far over its limit, and nothing is held back inside a cycle; does each round make more FlowFiles?")
		}
	}
}

func (c *consumer) hasFreeTask() bool {
	switch {
	case c.inFlight == 0:
		c.line = line{} // which an aborted transaction may have broken
		return true
	// A batch that is in doubt runs alone, so that nothing is appended behind half of it.
	case c.replaying || len(c.held) > 0:
		return false
	}
	return c.inFlight < c.stage.width()
}

// mayWork lets a stage whose work is elsewhere settle its intents, as nobody else can.
func (c *consumer) mayWork() bool {
	if c.stage.elsewhere {
		return c.stage.isWanted() && len(c.held) > 0
	}
	if lease := c.stage.lease; lease != nil && !lease.Valid() {
		c.nextDue = earliest(c.nextDue, time.Now().Add(mirrorRetry)) // it may come back unannounced
		return false
	}
	return c.stage.runs()
}

func (c *consumer) hasWork() bool {
	return len(c.held) > 0 || c.stage.inbound.ready().Pages > 0 && (c.ticker == nil || c.due > 0)
}

func (c *consumer) start(b *batch) {
	destination, delivers := c.stage.instance.(component.Destination)
	caller, calls := c.stage.instance.(component.Caller)
	var turn *turn
	if c.stage.Concurrency == 0 && !delivers && !calls {
		turn = c.line.next()
	}
	c.due -= b.count()
	c.inFlight++
	c.replaying = b.intent != nil
	t := c.begin()
	c.launch(func() {
		switch {
		case delivers:
			c.results <- c.deliver(t, destination, b)
		case calls:
			c.results <- c.call(t, caller, b)
		default:
			c.results <- c.transform(t, b, turn)
		}
	})
}

func (c *consumer) transform(t *txn, b *batch, turn *turn) outcome {
	for _, page := range b.pages {
		if files := t.readPage(page); files != nil {
			t.tx.Remove(page) // first, so that a step which grows nothing can run on a full disk
			t.frames[0].run(files)
		}
	}
	if err := t.commit(turn); err != nil {
		b.release()
		return outcome{kept: b.count(), setback: err}
	}
	return outcome{settled: b.count()}
}

func (c *consumer) absorb(o outcome) {
	c.inFlight--
	c.due += o.kept
	if o.again {
		c.held = append(c.held, o.batch)
		slices.SortFunc(c.held, func(a, b *batch) int { return strings.Compare(a.pages[0].Key, b.pages[0].Key) })
	}
	if o.narrow > 0 || o.settled > 0 {
		c.narrow = o.narrow
	}
	if o.worked = o.worked || o.settled > 0; o.worked {
		c.setbacks = 0
	}
	switch {
	case o.setback == nil && o.worked && c.resume.IsZero():
		c.stage.report(nil)
	case o.setback != nil && !errors.Is(o.setback, errOutOfTurn) && !c.isHalted():
		c.setBack(o.setback, o.tries)
	}
}

// setBack pauses the consumer. A single run gives up on a destination after its attempts.
func (c *consumer) setBack(cause error, tries int) {
	c.stage.report(cause)
	if tries == 0 {
		c.setbacks++
		tries = c.setbacks
		c.gaveUp = c.engine.options.Once && tries >= c.stage.Retry.Attempts
	}
	_, asked := component.Classify(cause)
	c.resume = time.Now().Add(max(asked, c.stage.backoff(tries)))
}

// queues returns the lanes in the order in which they are to be taken.
func (c *consumer) queues() []*flowfile.Queue {
	if lane, sorted := sortedLanes[c.stage.Queue.Order]; sorted {
		return []*flowfile.Queue{c.engine.store.Queue(flowfile.QueueID{Owner: c.stage.owner, Lane: lane})}
	}
	return c.stage.inbound.waiting
}
