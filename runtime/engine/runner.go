package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// activity counts what can still make progress, so that the engine knows when nothing
// can: the runners that are not waiting, the transactions under way, and the wake-ups
// that nobody has received yet. Whoever wakes another is counted until it has done so.
type activity struct {
	busy  atomic.Int64
	quiet chan struct{}
}

func (a *activity) begin() { a.busy.Add(1) }

func (a *activity) end() {
	if a.busy.Add(-1) == 0 {
		select {
		case a.quiet <- struct{}{}:
		default:
		}
	}
}

// awaitQuiet returns when nothing is busy, or when ctx ends.
func (a *activity) awaitQuiet(ctx context.Context) {
	for a.busy.Load() > 0 && ctx.Err() == nil {
		select {
		case <-a.quiet:
		case <-ctx.Done():
		}
	}
}

// runner is what the goroutine at the head of a chain waits with.
type runner struct {
	engine *Engine
	stage  *stage
	// gate is replaced when the limits downstream change, which needs no new chain.
	gate atomic.Pointer[gate]
	// wakeUp holds at most one signal. It is sent after the change that it announces, so
	// a runner that looks and then waits misses nothing.
	wakeUp    chan struct{}
	wantsRoom atomic.Bool
	spare     sync.Pool // of *txn

	// The phases end with the engine's, or earlier when the chain is halted.
	intake, working, patience phase
	halted, ended             chan struct{}
	transactions              sync.WaitGroup
	// mirror is nil unless the chain runs under a lease.
	mirror *mirror
	// depot is set once the consumer of a Holder has started.
	depot atomic.Pointer[depot]
}

func newRunner(e *Engine, s *stage) *runner {
	r := &runner{
		engine: e, stage: s, wakeUp: make(chan struct{}, 1), halted: make(chan struct{}), ended: make(chan struct{}),
		intake: newPhase(e.intake), working: newPhase(e.working), patience: newPhase(e.patience),
	}
	r.gate.Store(s.firstGate)
	if s.lease != nil {
		r.mirror = newMirror(e, s.resident, s.lease)
	}
	return r
}

// halt lets the chain start no more transactions.
func (r *runner) halt() {
	close(r.halted)
	r.intake.end()
	r.working.end()
}

// end is the last that the chain's goroutine does.
func (r *runner) end() {
	r.transactions.Wait()
	r.patience.end()
	close(r.ended)
	r.dropWakeUp()
	r.engine.activity.end()
}

func (r *runner) isHalted() bool { return isClosed(r.halted) }
func (r *runner) hasEnded() bool { return isClosed(r.ended) }

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (r *runner) wake() {
	r.engine.activity.begin()
	select {
	case r.wakeUp <- struct{}{}:
		if r.hasEnded() {
			r.dropWakeUp()
		}
	default:
		r.engine.activity.end()
	}
}

func (r *runner) wakeIfHeldBack() {
	if r.wantsRoom.Load() {
		r.wake()
	}
}

func (r *runner) dropWakeUp() {
	select {
	case <-r.wakeUp:
		r.engine.activity.end()
	default:
	}
}

// idle waits for a wake-up, or until a time unless that is zero. The engine may end meanwhile.
func (r *runner) idle(ctx context.Context, until time.Time) {
	var alarm <-chan time.Time
	if !until.IsZero() {
		alarm = time.After(time.Until(until))
	}
	r.engine.activity.end()
	select {
	case <-r.wakeUp: // which was counted
		return
	case <-alarm:
	case <-ctx.Done():
	}
	r.engine.activity.begin()
}

// pause is idle for a runner that has work to go back to, which keeps a single run going.
func (r *runner) pause(ctx context.Context, until time.Time) {
	if e := r.engine; e.options.Once && r.intake.Err() == nil {
		e.activity.begin()
		defer e.activity.end()
		ctx = r.intake
	}
	r.idle(ctx, until)
}

// rest absorbs wake-ups until ctx ends, for a runner that has no more to do.
func (r *runner) rest(ctx context.Context) {
	for ctx.Err() == nil {
		r.idle(ctx, time.Time{})
	}
}

// hasRoom reports whether the chain may start a transaction. If not, the runner will be woken.
func (r *runner) hasRoom() bool {
	r.wantsRoom.Store(true)
	open := r.gate.Load().closedBy() == ""
	r.wantsRoom.Store(!open)
	return open
}

// launch runs a transaction on a goroutine of its own, and wakes the runner afterwards.
func (r *runner) launch(work func()) {
	r.engine.activity.begin()
	r.transactions.Go(func() {
		work()
		r.wake()
		r.engine.activity.end()
	})
}
